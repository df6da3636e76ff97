package flinksql.script;

import flinksql.findings.Position;
import java.util.Set;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.SinkModifyOperation;

/** One {@code INSERT} of the job. */
public final class Write {
  final Statement statement;
  private final SinkModifyOperation operation;
  private final Set<ObjectIdentifier> sources;

  Write(SinkModifyOperation operation, Statement statement, Set<ObjectIdentifier> sources) {
    this.operation = operation;
    this.statement = statement;
    this.sources = sources;
  }

  public ModifyOperation operation() {
    return operation;
  }

  public Position position() {
    return statement.position();
  }

  boolean reads(ObjectIdentifier table) {
    return sources.contains(table);
  }

  boolean writesTo(ObjectIdentifier table) {
    return operation.getContextResolvedTable().getIdentifier().equals(table);
  }

  boolean changesRows() {
    return operation.isDelete() || operation.isUpdate();
  }
}
