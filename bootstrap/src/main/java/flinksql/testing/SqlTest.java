package flinksql.testing;

import flinksql.findings.Findings;
import flinksql.findings.Position;
import flinksql.findings.Suggestions;
import flinksql.script.JobRequest;
import flinksql.script.LoadedScript;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;

/** Runs a script on a test's rows, and answers with each sink's expected and actual rows. */
public final class SqlTest {
  private final JobRequest request;
  private final Position position;
  private final List<ListedRows> given = new ArrayList<>();
  private final List<ListedRows> expected = new ArrayList<>();
  private final Findings findings = new Findings();
  private final ArrayNode sinks = JsonNodeFactory.instance.arrayNode();

  private SqlTest(JobRequest request) {
    this.request = request;
    JsonNode test = request.test();
    String file = test.path("file").asText();
    position = new Position(file, test.path("line").asInt(), test.path("column").asInt());
    test.path("given").forEach(table -> given.add(new ListedRows(table, file)));
    test.path("expect").forEach(table -> expected.add(new ListedRows(table, file)));
  }

  public static ObjectNode answer(JobRequest request, ClassLoader loader) {
    SqlTest test = new SqlTest(request);
    try {
      test.run(loader);
    } finally {
      CollectingSink.forget();
    }
    ObjectNode answer = JsonNodeFactory.instance.objectNode();
    answer.set("findings", test.findings.toJson());
    return answer.set("sinks", test.sinks);
  }

  private void run(ClassLoader loader) {
    StandIns standIns = new StandIns(given, findings);
    try (LoadedScript script = LoadedScript.loadForTest(request, loader, standIns)) {
      List<Transformation<?>> job = translate(script);
      if (script.findings().hasErrors() || script.awaitsSecrets()) {
        script.findings().list().forEach(findings::add);
        return;
      }
      match(given, standIns.sources(), "read");
      standIns.sources().keySet().stream()
          .filter(table -> given.stream().noneMatch(listed -> listed.names(table)))
          .forEach(this::askForRows);

      List<Runnable> comparisons = new ArrayList<>();
      match(expected, standIns.sinks(), "write")
          .forEach(
              (table, listed) -> {
                Shape shape = standIns.sinks().get(table);
                List<Row> rows = listed.expectation(shape, findings);
                comparisons.add(() -> describe(listed, shape, rows));
              });
      if (!findings.hasErrors() && execute(job, script, loader)) {
        comparisons.forEach(Runnable::run);
      }
    }
  }

  private static List<Transformation<?>> translate(LoadedScript script) {
    try {
      if (!script.findings().hasErrors()) {
        return script.tableEnvironment().getPlanner().translate(script.operations());
      }
    } catch (RuntimeException | AssertionError | LinkageError failure) {
      script.report(failure);
    }
    return List.of();
  }

  private boolean execute(List<Transformation<?>> job, LoadedScript script, ClassLoader loader) {
    try {
      List<URL> jars = new ArrayList<>(script.addedJars());
      for (var jar : request.dependencies()) {
        jars.add(jar.toUri().toURL());
      }
      EmbeddedFlink.run(job, script.config(), jars, loader);
      return true;
    } catch (Exception failure) {
      Throwable cause =
          ExceptionUtils.findThrowable(failure, each -> each.getCause() == null).orElse(failure);
      findings.error("job-failed", script.maskMessage(cause.toString()), position);
      return false;
    }
  }

  /** Each name must stand for one table of the job, or its rows would count for nothing. */
  private Map<ObjectIdentifier, ListedRows> match(
      List<ListedRows> lists, Map<ObjectIdentifier, Shape> tables, String verb) {
    Map<ObjectIdentifier, ListedRows> matched = new LinkedHashMap<>();
    for (ListedRows listed : lists) {
      List<ObjectIdentifier> named =
          tables.keySet().stream().filter(listed::names).collect(Collectors.toList());
      String name = "'" + listed.name() + "'";
      String complaint = null;
      if (named.isEmpty()) {
        List<String> names =
            tables.keySet().stream()
                .map(ObjectIdentifier::getObjectName)
                .collect(Collectors.toList());
        String hint = Suggestions.didYouMean(listed.name(), names);
        complaint = "The script does not " + verb + " a table " + name + "." + hint;
      } else if (named.size() > 1) {
        complaint = name + " may be any of " + named + ". Put its database before it.";
      } else if (matched.put(named.get(0), listed) != null) {
        complaint = name + " is listed twice, under two names. Keep one.";
      }
      if (complaint != null) {
        findings.error("invalid-test-table", complaint, listed.position());
      }
    }
    return matched;
  }

  private void askForRows(ObjectIdentifier table) {
    findings.error(
        "invalid-test-table",
        "The script reads '"
            + table.getObjectName()
            + "'. List its rows under given, or [] for none.",
        position);
  }

  private void describe(ListedRows listed, Shape shape, List<Row> expectedRows) {
    ValueWriter values = new ValueWriter(shape.zone);
    int[] columns = listed.namedColumns(shape.rowType());
    ObjectNode sink = sinks.addObject().put("table", listed.name());
    ArrayNode names = sink.putArray("columns");
    Arrays.stream(columns).forEach(at -> names.add(shape.rowType().getFieldNames().get(at)));
    List<Row> actualRows = shape.finalRows(CollectingSink.changelog(shape.table));
    sink.set("expected", cells(expectedRows, columns, values));
    sink.set("actual", cells(actualRows, columns, values));
  }

  private static ArrayNode cells(List<Row> rows, int[] columns, ValueWriter values) {
    ArrayNode table = JsonNodeFactory.instance.arrayNode();
    for (Row row : rows) {
      ArrayNode cells = table.addArray();
      Arrays.stream(columns).forEach(at -> cells.add(values.text(row.getField(at))));
    }
    return table;
  }
}
