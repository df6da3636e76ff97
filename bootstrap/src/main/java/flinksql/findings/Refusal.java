package flinksql.findings;

/** Carries an error out of the work that it ends, also through Flink's own code. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Finding finding;

  public Refusal(Finding finding) {
    super(finding.toString(), null, false, false);
    this.finding = finding;
  }

  public Refusal(String code, String message, Position position) {
    this(Finding.error(code, message, position));
  }

  public Finding finding() {
    return finding;
  }
}
