package flinksql.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.logging.FileHandler;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Stream;

/**
 * Takes standard error, where Flink is told to log, into files of bounded size. It masks secrets by
 * itself, as the rest of this jar must stay off the cluster's class path.
 */
final class ClusterLog extends OutputStream {
  private static final int FILE_BYTES = 16 << 20;
  private static final int FILES = 3;
  private static final int SHORTEST_MASKED = 4;
  private static final Set<String> HIDDEN =
      new ConcurrentSkipListSet<>(
          Comparator.comparingInt(String::length)
              .reversed()
              .thenComparing(Comparator.naturalOrder()));

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final FileHandler files;

  private ClusterLog(FileHandler files) {
    this.files = files;
  }

  /** Gives the file that is being written. */
  static Path start(Path folder) throws IOException {
    String pattern = Files.createDirectories(folder).toString().replace("%", "%%");
    FileHandler files = new FileHandler(pattern + "/flink-%g.log", FILE_BYTES, FILES, true);
    files.setEncoding(UTF_8.name());
    files.setFormatter(
        new Formatter() {
          @Override
          public String format(LogRecord record) {
            return record.getMessage();
          }
        });
    System.setErr(new PrintStream(new ClusterLog(files), true, UTF_8));
    return folder.resolve("flink-0.log");
  }

  /** The log is masked line by line, and so is a secret of several lines. */
  static void hide(String secret) {
    Stream.concat(secret.lines().map(String::strip), Stream.of(URLEncoder.encode(secret, UTF_8)))
        .filter(spelling -> spelling.length() >= SHORTEST_MASKED)
        .forEach(HIDDEN::add);
  }

  @Override
  public void write(int oneByte) {
    line.write(oneByte);
    if (oneByte == '\n') {
      String text = line.toString(UTF_8);
      line.reset();
      for (String secret : HIDDEN) {
        text = text.replace(secret, "******");
      }
      files.publish(new LogRecord(Level.INFO, text));
    }
  }
}
