package chains;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes the place of standard output, and files each line under the job that it starts with. */
final class Printed extends PrintStream {
  private final Map<String, List<String>> byJob = new HashMap<>();

  Printed() {
    super(System.err);
  }

  @Override
  public synchronized void println(String line) {
    String[] parts = line.split("/", 2);
    byJob.computeIfAbsent(parts[0], job -> new ArrayList<>()).add(parts[parts.length - 1]);
  }

  /** The lines since the last call. */
  synchronized List<String> take(String job) {
    List<String> lines = byJob.remove(job);
    return lines == null ? List.of() : lines;
  }
}
