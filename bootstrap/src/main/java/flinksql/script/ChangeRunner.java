package flinksql.script;

import flinksql.findings.Refusal;
import java.util.List;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.operations.CallProcedureOperation;
import org.apache.flink.table.operations.Operation;

/**
 * Runs a catalog change that is due. In a preview, one that no overlay can take is only checked.
 */
final class ChangeRunner {
  private final Session session;
  private final CatalogChanges changes;
  private final List<Write> writesSoFar;

  ChangeRunner(Session session, CatalogChanges changes, List<Write> writesSoFar) {
    this.session = session;
    this.changes = changes;
    this.writesSoFar = writesSoFar;
  }

  void run(Operation operation, CatalogChange change) {
    Statement statement = change.statement;
    boolean hasNoOverlay =
        operation instanceof CallProcedureOperation || statement.subject.is("TRUNCATE", "DELETE");
    if (changes.hasRun(change) || findsItsObject(change)) {
      return;
    } else if (session.mode != Mode.PREVIEW || !hasNoOverlay) {
      perform(change, () -> session.tables.executeInternal(operation));
    } else if (statement.subject.is("CALL")) {
      perform(change, () -> {});
      session.findings.info(
          "unchecked",
          change.summary()
              + " exists and takes these arguments. A preview cannot tell what it will do.",
          statement.position());
    } else {
      perform(change, () -> requireTruncatable(change));
    }
  }

  /** For a DELETE, Flink's parser has asked the connector already. */
  private void requireTruncatable(CatalogChange change) {
    ContextResolvedTable table =
        session.tables.getCatalogManager().getTableOrError(identifierOf(change.target));
    if (change.statement.subject.is("TRUNCATE")
        && !(table.getTable() instanceof CatalogTable
            && session.sinkOf(table) instanceof SupportsTruncate)) {
      throw new Refusal(
          "invalid-statement",
          "This table's connector cannot truncate it.",
          change.statement.subjectPosition());
    }
  }

  /** {@code CREATE ... IF NOT EXISTS} changes nothing if it does. */
  private boolean findsItsObject(CatalogChange change) {
    if (!change.statement.subject.is("CREATE") || !change.statement.subject.isConditional()) {
      return false;
    }
    Catalog catalog = session.tables.getCatalog(change.target.get(0)).orElseThrow();
    switch (change.statement.subject.kind()) {
      case "DATABASE":
        return catalog.databaseExists(change.target.get(1));
      case "FUNCTION":
        return catalog.functionExists(identifierOf(change.target).toObjectPath());
      default:
        return catalog.tableExists(identifierOf(change.target).toObjectPath());
    }
  }

  void perform(CatalogChange change, Runnable effect) {
    if (change.target.size() == 3
        && change.statement.subject.is("ALTER", "DROP", "REPLACE", "TRUNCATE", "DELETE")) {
      requireUnused(identifierOf(change.target), change.statement);
    }
    changes.assess(change);
    effect.run();
    changes.record(change);
  }

  /** The job starts after every change, so it would not find the table that was previewed. */
  private void requireUnused(ObjectIdentifier table, Statement statement) {
    for (Write write : writesSoFar) {
      if (write.reads(table) || write.writesTo(table)) {
        throw new Refusal(
            "change-after-use",
            "The write on line "
                + write.position().line()
                + " uses this table, and starts only after"
                + " the whole script has run. Move this statement above it.",
            statement.position());
      }
    }
  }

  static ObjectIdentifier identifierOf(List<String> path) {
    return ObjectIdentifier.of(path.get(0), path.get(1), path.get(2));
  }
}
