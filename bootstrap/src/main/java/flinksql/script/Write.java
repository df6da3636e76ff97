package flinksql.script;

import flinksql.findings.Position;
import org.apache.flink.table.operations.ModifyOperation;

/** One {@code INSERT} of the job. */
public final class Write {
  private final ModifyOperation operation;
  private final Position position;

  Write(ModifyOperation operation, Position position) {
    this.operation = operation;
    this.position = position;
  }

  public ModifyOperation operation() {
    return operation;
  }

  public Position position() {
    return position;
  }
}
