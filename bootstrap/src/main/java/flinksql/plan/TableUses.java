package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.types.RowKind;

/** Which node reads or writes which table. */
final class TableUses {
  private TableUses() {}

  /** Options are as the user wrote them: a secret is its placeholder. */
  static ArrayNode of(OptimizedPlan plan, UnaryOperator<Map<String, String>> mask) {
    ArrayNode uses = JsonNodeFactory.instance.arrayNode();
    for (PlanNode node : plan.nodes()) {
      for (ContextResolvedTable table : node.tables()) {
        ObjectIdentifier path = table.getIdentifier();
        ObjectNode use = uses.addObject().put("node", node.id());
        use.put("use", node.isSink() ? "sink" : node.isScan() ? "source" : "lookup");
        use.putArray("path")
            .add(path.getCatalogName())
            .add(path.getDatabaseName())
            .add(path.getObjectName());
        putSorted(use, "options", mask.apply(plan.optionsOf(table, node)));
        putSchema(use, table.getResolvedSchema());
        Map<String, String> catalogOptions = plan.script.catalogOptions(path.getCatalogName());
        if (catalogOptions != null && table.isPermanent()) {
          putSorted(use, "catalogOptions", catalogOptions);
        }
        if (node.isScan()) {
          use.put(
              "updating",
              !FlinkInternals.scanSourceOf(node.execNode)
                  .getChangelogMode()
                  .containsOnly(RowKind.INSERT));
        }
        int line = plan.script.lineOfUse(path, node.isSink());
        if (line > 0) {
          use.put("line", line);
        }
      }
    }
    return uses;
  }

  static void putSorted(ObjectNode owner, String field, Map<String, String> values) {
    new TreeMap<>(values).forEach(owner.putObject(field)::put);
  }

  private static void putSchema(ObjectNode use, ResolvedSchema schema) {
    ArrayNode columns = use.putArray("columns");
    for (Column column : schema.getColumns()) {
      ObjectNode json = columns.addObject().put("name", column.getName());
      json.put(
          "type",
          column
              .getDataType()
              .getLogicalType()
              .asSummaryString()
              .replaceAll(" \\*(ROW|PROC)TIME\\*", ""));
      if (column instanceof Column.ComputedColumn) {
        json.put(
            "expression", ((Column.ComputedColumn) column).getExpression().asSerializableString());
      } else if (column instanceof Column.MetadataColumn) {
        json.put(
            "metadata", ((Column.MetadataColumn) column).getMetadataKey().orElse(column.getName()));
      }
    }
    ArrayNode primaryKey = use.putArray("primaryKey");
    schema.getPrimaryKey().ifPresent(key -> key.getColumns().forEach(primaryKey::add));
  }
}
