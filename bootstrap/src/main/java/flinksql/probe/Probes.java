package flinksql.probe;

import flinksql.plan.OptimizedPlan;
import flinksql.plan.PlanNode;
import flinksql.script.LoadedScript;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.ContextResolvedTable;

/** Asks the systems behind a job's tables whether the job would find them as it declares them. */
public final class Probes {
  static final int TIMEOUT_SECONDS = 5;

  private static final Set<String> WITHOUT_DATA = Set.of("datagen", "faker", "print", "blackhole");

  private final LoadedScript script;
  private final ClassLoader loader;

  public Probes(LoadedScript script, ClassLoader loader) {
    this.script = script;
    this.loader = loader;
  }

  /** Of the tables of these nodes, or of all if none is named. It only reads. */
  public ArrayNode of(OptimizedPlan plan, Set<Integer> nodes) {
    ArrayNode results = JsonNodeFactory.instance.arrayNode();
    Set<List<Object>> asked = new HashSet<>();
    for (PlanNode node : plan.nodes()) {
      for (ContextResolvedTable table : node.tables()) {
        Map<String, String> options = plan.optionsOf(table, node);
        if ((nodes.isEmpty() || nodes.contains(node.id()))
            && !WITHOUT_DATA.contains(options.getOrDefault("connector", ""))
            && asked.add(List.of(table.getIdentifier(), options, node.isSink()))) {
          Outcome outcome = probe(table, options, node.isSink());
          ObjectNode result =
              results
                  .addObject()
                  .put("table", table.getIdentifier().getObjectName())
                  .put("use", node.isSink() ? "sink" : node.isScan() ? "source" : "lookup")
                  .put("status", outcome.status);
          outcome.messages.stream()
              .map(script::maskMessage)
              .forEach(result.putArray("messages")::add);
        }
      }
    }
    return results;
  }

  private Outcome probe(ContextResolvedTable table, Map<String, String> written, boolean isSink) {
    Optional<String> secret = script.awaitedSecret(written);
    if (secret.isPresent()) {
      return Outcome.unreachable("The secret '" + secret.get() + "' has no value here.");
    }
    Map<String, String> options = script.withSecrets(written);
    String connector = options.get("connector");
    if (connector == null || connector.equals("paimon") || connector.equals("iceberg")) {
      // To plan it, its catalog was asked.
      return Outcome.of(List.of());
    }
    switch (connector) {
      case "kafka":
      case "upsert-kafka":
        return KafkaProbe.of(options, isSink, loader);
      case "jdbc":
        return DatabaseProbe.ofJdbc(options, table.getResolvedSchema(), isSink, loader);
      case "mysql-cdc":
      case "postgres-cdc":
        return DatabaseProbe.ofChangeLog(options, table.getResolvedSchema(), loader);
      case "filesystem":
        return FileProbe.of(options.get("path"), isSink);
      default:
        return Outcome.unchecked("There is no check for the connector " + connector + ".");
    }
  }
}
