package flinksql.restore;

import flinksql.submit.LaunchException;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/** A migration does not fit the state. Its text never holds a stored value. */
final class Misfit extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Misfit(String reason) {
    super(reason);
  }

  String describe(OperatorMigration migration) {
    return "The state of " + migration.name + " cannot be migrated: " + getMessage() + ".";
  }

  /** Another try would meet the same bytes, so the job fails at once. */
  RuntimeException failingJob(OperatorMigration migration) {
    return new SuppressRestartsException(new LaunchException(describe(migration)));
  }
}
