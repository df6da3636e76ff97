package flinksql.script;

import flinksql.findings.Refusal;
import flinksql.reflection.FlinkInternals;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.operations.CreateTableASOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ReplaceTableAsOperation;
import org.apache.flink.table.operations.SinkModifyOperation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;
import org.apache.flink.table.types.DataType;

/** {@code CREATE} or {@code REPLACE TABLE AS}, taken apart into a table to make and a write. */
final class TableFromQuery {
  private final Operation operation;
  private final Statement statement;
  private final Session session;
  private final CatalogManager catalogs;
  private final CreateTableOperation creation;

  static boolean is(Operation operation) {
    return operation instanceof CreateTableASOperation
        || operation instanceof ReplaceTableAsOperation;
  }

  TableFromQuery(Operation operation, Statement statement, Session session) {
    this.operation = operation;
    this.statement = statement;
    this.session = session;
    this.catalogs = session.tables.getCatalogManager();
    this.creation =
        replaces()
            ? ((ReplaceTableAsOperation) operation).getCreateTableOperation()
            : ((CreateTableASOperation) operation).getCreateTableOperation();
  }

  private boolean replaces() {
    return operation instanceof ReplaceTableAsOperation;
  }

  private Optional<ContextResolvedTable> existing() {
    return catalogs.getTable(creation.getTableIdentifier());
  }

  /** Whether the job is to write into the table that is there already. */
  boolean findsItsTable(boolean hasRunBefore) {
    return !replaces() && (hasRunBefore || creation.isIgnoreIfExists()) && existing().isPresent();
  }

  void makeTable() {
    if (replaces() && existing().isPresent()) {
      session.tables.executeSql(
          "DROP TABLE " + creation.getTableIdentifier().asSerializableString());
    } else if (replaces() && !((ReplaceTableAsOperation) operation).isCreateOrReplace()) {
      throw new Refusal(
          "unknown-table",
          "There is no table to replace. Write CREATE OR REPLACE TABLE.",
          statement.subjectPosition());
    }
    session.tables.executeInternal(creation);
  }

  /** An INSERT goes by position, so a query whose columns have moved would fill the wrong ones. */
  SinkModifyOperation write() {
    SinkModifyOperation write =
        replaces()
            ? ((ReplaceTableAsOperation) operation).toSinkModifyOperation(catalogs)
            : ((CreateTableASOperation) operation).toSinkModifyOperation(catalogs);
    List<String> stored = columnsOf(write.getContextResolvedTable().getResolvedSchema());
    List<String> given =
        columnsOf(
            catalogs.resolveCatalogTable(FlinkInternals.tableOf(creation)).getResolvedSchema());
    if (!stored.toString().equalsIgnoreCase(given.toString())) {
      throw new Refusal(
          "table-differs",
          "The table exists with the columns "
              + stored
              + ", and the query now gives "
              + given
              + ". Put an ALTER TABLE above this statement, or write to a new table.",
          statement.subjectPosition());
    }
    return write;
  }

  private static List<String> columnsOf(ResolvedSchema schema) {
    return DataType.getFieldNames(schema.toSinkRowDataType());
  }
}
