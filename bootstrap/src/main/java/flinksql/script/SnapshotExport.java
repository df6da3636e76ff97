package flinksql.script;

import flinksql.catalog.ExternalCatalogs;
import flinksql.findings.Finding;
import flinksql.findings.Refusal;
import flinksql.snapshot.SnapshotWriter;
import flinksql.sql.SqlText;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import flinksql.sql.Variables;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ddl.AlterTableRenameOperation;
import org.apache.flink.table.operations.ddl.AlterViewRenameOperation;
import org.apache.flink.table.operations.ddl.CreateCatalogOperation;

/** The operation {@code snapshot}: runs DDL in memory, and writes down what it leaves. */
public final class SnapshotExport {
  private final Session session;
  private final Map<ObjectIdentifier, Statement> tables = new LinkedHashMap<>();
  private final Map<ObjectIdentifier, Statement> functions = new LinkedHashMap<>();

  private final List<Statement> ofTables = new ArrayList<>();
  private final List<Statement> ofViews = new ArrayList<>();
  private final List<Statement> ofFunctions = new ArrayList<>();

  /** Null if an entry that needs a missing class is an error. */
  private final List<Finding> leftOut;

  private SnapshotExport(Session session, List<Finding> leftOut) {
    this.leftOut = leftOut;
    this.session = session;
  }

  public static ObjectNode answer(JobRequest request, ClassLoader loader) {
    ObjectNode answer = JsonNodeFactory.instance.objectNode();
    Variables variables = Variables.keepingPlaceholders(request.variables());
    try (Session session = new Session(request, Mode.PREVIEW, loader, variables)) {
      try {
        SnapshotExport export = new SnapshotExport(session, null);
        export.runScript();
        if (!session.findings.hasErrors()) {
          answer.put("text", export.text());
        }
      } catch (Refusal refusal) {
        refusal.findings().forEach(session.findings::add);
      }
      return answer.set("findings", session.findings.toJson());
    }
  }

  /** A job need not have the jars of entries that it does not use. Throws a {@link Refusal}. */
  static DdlCatalog ofCatalog(JobRequest job, ClassLoader loader) {
    Variables variables = Variables.keepingPlaceholders(job.variables());
    try (Session session = new Session(job.forCatalog(), Mode.PREVIEW, loader, variables)) {
      SnapshotExport export = new SnapshotExport(session, new ArrayList<>());
      export.runScript();
      if (session.findings.hasErrors()) {
        throw new Refusal(session.findings.list());
      }
      String json = export.text();
      List<Statement> origins = new ArrayList<>();
      List.of(export.ofTables, export.ofViews, export.ofFunctions).forEach(origins::addAll);
      return new DdlCatalog(job.catalog(), json, origins, export.leftOut);
    }
  }

  private boolean leavesOut(Statement statement, Throwable failure) {
    if (leftOut == null || !statement.subject.is("CREATE")) {
      return false;
    }
    List<Finding> faults = session.diagnosis.of(failure, statement.sql);
    return faults.stream().allMatch(fault -> fault.code().equals("missing-class"))
        && leftOut.addAll(faults);
  }

  private void runScript() {
    Script script = new Script(session);
    session.open(Map.of(), StreamExecutionEnvironment::new);
    session.connectors.standInForSources();
    Failures failures = new Failures(session);
    for (Statement statement : script.statements) {
      try {
        if (statement.sql == null) {
          failures.expectConsequencesOf(statement);
        } else if (!AddedJars.isAddJar(statement)) {
          run(statement);
        }
      } catch (RuntimeException | AssertionError | StackOverflowError e) {
        if (leavesOut(statement, e)) {
          failures.expectConsequencesOf(statement);
        } else {
          failures.report(e, statement);
        }
      }
    }
  }

  private void run(Statement statement) {
    Subject subject = statement.subject;
    Operation operation = session.tables.getParser().parse(lastingFormOf(statement)).get(0);
    boolean isDdl = subject.is("CREATE", "ALTER", "DROP") && !subject.kind().matches("|MODEL");
    if (!subject.is("USE") && (!isDdl || statement.createsTableFromQuery())) {
      throw refusal(statement, "A snapshot is made from DDL alone: CREATE, ALTER, DROP and USE.");
    }
    if (operation instanceof CreateCatalogOperation) {
      CreateCatalogOperation create = (CreateCatalogOperation) operation;
      if (!ExternalCatalogs.isInMemory(create.getProperties())) {
        throw refusal(
            statement,
            "A snapshot cannot hold an external catalog. Open that in the job's script.");
      }
    }
    SessionStatements.noteFunctionClass(statement, session);
    session.tables.executeInternal(operation);
    if (operation instanceof AlterTableRenameOperation) {
      tables.put(((AlterTableRenameOperation) operation).getNewTableIdentifier(), statement);
    } else if (operation instanceof AlterViewRenameOperation) {
      AlterViewRenameOperation rename = (AlterViewRenameOperation) operation;
      tables.put(rename.getNewViewIdentifier(), tables.get(rename.getViewIdentifier()));
    } else if (subject.is("CREATE") && subject.kind().matches("TABLE|VIEW|FUNCTION")) {
      ObjectIdentifier id = catalogs().qualifyIdentifier(UnresolvedIdentifier.of(subject.name()));
      (subject.kind().equals("FUNCTION") ? functions : tables).put(id, statement);
    }
  }

  /** A snapshot has no temporary objects and loads no jar. Spaces keep the errors' places right. */
  private static String lastingFormOf(Statement statement) {
    SqlText sql =
        AddedJars.usesJars(statement) ? AddedJars.withoutUsingClause(statement) : statement.sql;
    Tokens tokens = statement.tokens();
    for (int i = 1; tokens.get(i).is("TEMPORARY", "SYSTEM"); i++) {
      Token word = tokens.get(i);
      sql = sql.replace(word.offset(), word.end(), " ".repeat(word.text().length()));
    }
    return sql.text();
  }

  private String text() {
    SnapshotWriter writer =
        new SnapshotWriter(catalogs().getCurrentCatalog(), catalogs().getCurrentDatabase());
    tables.forEach(
        (id, statement) ->
            catalogs().getTable(id).ifPresent(table -> write(table, statement, writer)));
    functions.forEach((id, statement) -> write(id, statement, writer));
    return writer.text();
  }

  private void write(ContextResolvedTable table, Statement statement, SnapshotWriter writer) {
    ObjectIdentifier id = requireInCurrentCatalog(table.getIdentifier(), statement);
    if (table.getTable() instanceof CatalogView) {
      Tokens tokens = statement.tokens();
      boolean renames = tokens.subList(0, tokens.find("AS")).find("(") >= 0;
      ofViews.add(statement);
      writer.addView(id, table.getTable(), table.getResolvedSchema(), renames);
      return;
    }
    ResolvedCatalogTable resolved = table.getResolvedTable();
    if (resolved.getDistribution().isPresent()) {
      throw refusal(
          statement,
          "A snapshot has no field for DISTRIBUTED BY. Keep this table in the job's script.");
    }
    ofTables.add(statement);
    writer.addTable(id, resolved);
  }

  private void write(ObjectIdentifier id, Statement statement, SnapshotWriter writer) {
    try {
      CatalogFunction function =
          catalogs().getCatalogOrThrowException(id.getCatalogName()).getFunction(id.toObjectPath());
      Tokens tokens = statement.tokens();
      String jar =
          AddedJars.usesJars(statement)
              ? AddedJars.fileNameOf(tokens.get(tokens.find("USING", "JAR") + 2))
              : null;
      writer.addFunction(requireInCurrentCatalog(id, statement), function, jar);
      ofFunctions.add(statement);
    } catch (FunctionNotExistException droppedAgain) {
      // The script has dropped it, so the snapshot lacks it too.
    }
  }

  private ObjectIdentifier requireInCurrentCatalog(ObjectIdentifier id, Statement statement) {
    if (!id.getCatalogName().equals(catalogs().getCurrentCatalog())) {
      throw refusal(
          statement,
          "A snapshot holds one catalog, and the script ends in "
              + catalogs().getCurrentCatalog()
              + ".");
    }
    return id;
  }

  private CatalogManager catalogs() {
    return session.tables.getCatalogManager();
  }

  private static Refusal refusal(Statement statement, String message) {
    return new Refusal("unsupported-statement", message, statement.position());
  }
}
