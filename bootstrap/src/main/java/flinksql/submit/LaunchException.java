package flinksql.submit;

import flinksql.findings.Finding;
import flinksql.findings.Findings;
import java.util.stream.Collectors;

/** Why no job was started. Its prefix lets a reader find it in one of Flink's stack traces. */
public final class LaunchException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public LaunchException(String message) {
    super(
        message.lines().map(line -> "flinksql: " + line).collect(Collectors.joining("\n")),
        null,
        false,
        false);
  }

  public static LaunchException of(Findings findings) {
    return new LaunchException(
        findings.list().stream()
            .filter(Finding::isError)
            .map(Finding::toString)
            .collect(Collectors.joining("\n")));
  }
}
