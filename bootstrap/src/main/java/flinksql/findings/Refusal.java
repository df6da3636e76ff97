package flinksql.findings;

import java.util.List;

/**
 * Carries findings out of the work that they end, also through Flink's own code. If none is an
 * error, the work cannot be checked yet.
 */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient List<Finding> findings;

  public Refusal(List<Finding> findings) {
    super(findings.get(0).toString(), null, false, false);
    this.findings = findings;
  }

  public Refusal(Finding finding) {
    this(List.of(finding));
  }

  public Refusal(String code, String message, Position position) {
    this(Finding.error(code, message, position));
  }

  /** The first of {@link #findings}. */
  public Finding finding() {
    return findings.get(0);
  }

  public List<Finding> findings() {
    return findings;
  }
}
