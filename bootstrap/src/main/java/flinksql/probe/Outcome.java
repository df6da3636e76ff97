package flinksql.probe;

import java.util.List;

/** What a real system says of one table. */
final class Outcome {
  /** {@code fits}, {@code misfit}, {@code unreachable} or {@code unchecked}. */
  final String status;

  final List<String> messages;

  private Outcome(String status, List<String> messages) {
    this.status = status;
    this.messages = messages;
  }

  static Outcome of(List<String> misfits) {
    return new Outcome(misfits.isEmpty() ? "fits" : "misfit", misfits);
  }

  static Outcome misfit(String message) {
    return of(List.of(message));
  }

  static Outcome unreachable(String message) {
    return new Outcome("unreachable", List.of(message));
  }

  static Outcome unchecked(String reason) {
    return new Outcome("unchecked", List.of(reason));
  }
}
