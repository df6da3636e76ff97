package flinksql.script;

import flinksql.findings.Finding;
import flinksql.findings.Refusal;
import flinksql.snapshot.Entry;
import flinksql.snapshot.Snapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;

/** The operation {@code checkCatalog}: validates each entry of a snapshot, with no job at hand. */
public final class CatalogCheck {
  private final Session session;
  private final ObjectNode entries;

  /** What is no error because the jars, variables or secrets come only with each job. */
  private final Set<String> excusedCodes = new HashSet<>();

  private CatalogCheck(Session session, ObjectNode entries) {
    this.session = session;
    this.entries = entries;
    JobRequest request = session.request;
    if (request.dependencies().isEmpty()) {
      excusedCodes.addAll(List.of("missing-class", "missing-connector", "missing-format"));
    }
    if (request.variables().isEmpty()) {
      excusedCodes.add("missing-variable");
    }
    if (request.secrets().isEmpty()) {
      excusedCodes.add("missing-secret");
    }
  }

  public static ObjectNode answer(JobRequest request, ClassLoader loader) {
    ObjectNode answer = JsonNodeFactory.instance.objectNode();
    try (Session session =
        new Session(request, Mode.PREVIEW, loader, Session.variablesOf(request, Mode.PREVIEW))) {
      CatalogCheck check = new CatalogCheck(session, answer.putObject("entries"));
      try {
        check.run();
      } catch (Refusal refusal) {
        check.report(refusal.findings());
      }
      return answer.set("findings", session.findings.toJson());
    }
  }

  private void run() {
    Snapshot snapshot = session.readCatalog();
    report(session.leftOutOfCatalog);
    session.open(Map.of(), StreamExecutionEnvironment::new);
    session.mount(snapshot);
    // A table's connector is checked once, and not again under each view.
    session.connectors.standInForSources();
    session.entries.tolerateMissingValues();
    for (Entry entry : snapshot.entries()) {
      try {
        check(entry);
      } catch (Refusal refusal) {
        report(refusal.findings());
      }
    }
  }

  private void report(List<Finding> faults) {
    faults.stream()
        .filter(finding -> !excusedCodes.contains(finding.code()))
        .forEach(session.findings::add);
  }

  private void check(Entry entry) {
    entry.warnOfUnknownFields(session.findings);
    Map<String, String> description = entry.description();
    description.forEach(
        entries.putObject(entry.kind() + " " + session.snapshot.outline().writtenNameOf(entry))
            ::put);

    if (!session.snapshot.outline().defines(entry)) {
      return;
    }
    session.snapshot.load(entry);
    if (entry.kind().equals("table")) {
      ObjectIdentifier id = session.snapshot.identifierOf(entry);
      if (!session.entries.optionsOf(entry, id).containsKey("connector")) {
        // Such a table is of use only to CREATE TABLE LIKE, or with a hint.
        session.findings.warning(
            "missing-connector", "The table has no option 'connector'.", entry.position());
        return;
      }
      ContextResolvedTable table = session.tables.getCatalogManager().getTableOrError(id);
      report(new TableCheck(session, session.connectors).faultsOf(table, entry.position()));
    }
  }
}
