package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectWriter;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;

/** A plan's nodes as Flink's compiled plan writes them, with every table's schema and no option. */
final class NodeSpecs {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final ObjectWriter writer;

  private NodeSpecs(ObjectWriter writer) {
    this.writer = writer;
  }

  static Map<PlanNode, ObjectNode> of(OptimizedPlan plan) {
    try (TemporaryOptions schemasOnly =
        new TemporaryOptions(
            plan.script, Map.of(TableConfigOptions.PLAN_COMPILE_CATALOG_OBJECTS.key(), "SCHEMA"))) {
      NodeSpecs specs = new NodeSpecs(FlinkInternals.planWriter(plan.planner()));
      Map<PlanNode, ObjectNode> byNode = new LinkedHashMap<>();
      plan.nodes().forEach(node -> byNode.put(node, specs.write(node)));
      return byNode;
    }
  }

  private ObjectNode write(PlanNode node) {
    if (FlinkInternals.typeOf(node.execNode) == null) {
      return JSON.createObjectNode();
    }
    try {
      ObjectNode spec =
          (ObjectNode)
              JSON.readTree(
                  PlanNode.renumberCorrelations(writer.writeValueAsString(node.execNode)));
      spec.put("description", node.description());
      spec.remove("dynamicFilteringDataListenerID");
      for (JsonNode holder : spec.findParents("identifier")) {
        for (ContextResolvedTable table : node.tables()) {
          if (holder
              .get("identifier")
              .asText()
              .equals(table.getIdentifier().asSerializableString())) {
            ((ObjectNode) holder).set("resolvedTable", schemaOf(table));
          }
        }
      }
      return spec;
    } catch (IOException | RuntimeException unsupported) {
      // Flink runs more than it can write down, such as a call to a legacy function.
      return JSON.createObjectNode();
    }
  }

  /** Flink itself leaves out the schema of a temporary table. */
  private ObjectNode schemaOf(ContextResolvedTable table) throws IOException {
    ResolvedCatalogTable resolved = table.getResolvedTable();
    ObjectNode json = JSON.createObjectNode();
    JsonNode schema = JSON.readTree(writer.writeValueAsString(resolved.getResolvedSchema()));
    schema.path("columns").forEach(column -> ((ObjectNode) column).remove("comment"));
    json.set("schema", schema);
    resolved.getPartitionKeys().forEach(json.putArray("partitionKeys")::add);
    return json;
  }
}
