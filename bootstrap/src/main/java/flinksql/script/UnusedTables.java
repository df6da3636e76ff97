package flinksql.script;

import flinksql.connectors.Connectors;
import flinksql.findings.Finding;
import flinksql.secrets.Secrets;
import flinksql.sql.Tokens;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;

/** Flink asks a connector only about a table that is used. This asks about the script's others. */
final class UnusedTables {
  /** They take any option, and would go to the lake to answer. */
  private static final Set<String> LAKES = Set.of("iceberg", "paimon");

  private static final Set<String> LACKS_A_JAR =
      Set.of("missing-connector", "missing-format", "missing-class");

  private final Session session;
  private final boolean isJob;
  private final TableCheck check;

  /** A fault is a warning in a job, which can run all the same, and an error in a file of DDL. */
  UnusedTables(Session session, boolean isJob) {
    this.session = session;
    this.isJob = isJob;
    // The job's own connectors and secrets take note of what they serve, for its digests.
    Secrets secrets = new Secrets(session.request.secrets(), session.redaction);
    check =
        new TableCheck(
            session,
            new Connectors(
                secrets, session.redaction, UnaryOperator.identity(), Connectors.Detour.NONE));
  }

  void check(List<Statement> statements, Set<ObjectIdentifier> declared) {
    Set<String> templates = templatesIn(statements);
    for (ObjectIdentifier id : declared) {
      if (!session.connectors.hasServed(id) && !templates.contains(id.getObjectName())) {
        session.tables.getCatalogManager().getTable(id).ifPresent(this::check);
      }
    }
  }

  /** A table that others are made {@code LIKE} may be incomplete. */
  private static Set<String> templatesIn(List<Statement> statements) {
    Set<String> names = new HashSet<>();
    for (Statement statement : statements) {
      Tokens tokens = statement.tokens();
      for (int i = 0; i < tokens.size() && statement.subject.is("CREATE"); i++) {
        if (tokens.get(i).is("LIKE")) {
          names.addAll(tokens.nameAt(i + 1));
        }
      }
    }
    return names;
  }

  private void check(ContextResolvedTable table) {
    String connector = table.getTable().getOptions().get("connector");
    if (connector == null || LAKES.contains(connector)) {
      return;
    }
    for (Finding fault :
        check.faultsOf(table, session.declarations.ofTable(table.getIdentifier()).orElse(null))) {
      boolean lacksAJar = LACKS_A_JAR.contains(fault.code());
      // A job need not have the jars of tables that it does not use.
      if (!fault.isError() || (lacksAJar && isJob)) {
        continue;
      }
      boolean mayBeMeant = lacksAJar && !fault.message().contains("Did you mean");
      if (isJob || (mayBeMeant && session.request.dependencies().isEmpty())) {
        session.findings.warning(fault.code(), fault.message(), fault.position());
      } else {
        session.findings.add(fault);
      }
    }
  }
}
