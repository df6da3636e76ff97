package flinksql.script;

import flinksql.connectors.ConnectorFailure;
import flinksql.connectors.Connectors;
import flinksql.findings.Finding;
import flinksql.findings.Position;
import flinksql.sql.SqlText;
import java.util.List;
import org.apache.flink.table.catalog.ContextResolvedTable;

/** Asks a table's connector about it, where no statement says whether it is read or written. */
final class TableCheck {
  private final Session session;
  private final Connectors connectors;

  TableCheck(Session session, Connectors connectors) {
    this.session = session;
    this.connectors = connectors;
  }

  /** None if the table is good for one of the two. */
  List<Finding> faultsOf(ContextResolvedTable table, Position at) {
    List<Finding> asSource = faultsOf(table, false, at);
    List<Finding> asSink = asSource.isEmpty() ? asSource : faultsOf(table, true, at);
    return asSink.isEmpty() || asSource.get(0).message().contains("cannot be read from")
        ? asSink
        : asSource;
  }

  private List<Finding> faultsOf(ContextResolvedTable table, boolean asSink, Position at) {
    try {
      connectors.check(session.contextOf(table), asSink);
      return List.of();
    } catch (ConnectorFailure failure) {
      return session.diagnosis.of(failure, new SqlText().append(" ", offset -> at));
    }
  }
}
