package flinksql.snapshot;

import flinksql.findings.PrettyJson;
import flinksql.sql.SqlText;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;

/** Writes catalog objects as a snapshot's file. */
public final class SnapshotWriter {
  private final ObjectNode json = JsonNodeFactory.instance.objectNode();

  public SnapshotWriter(String catalog, String database) {
    json.put("version", 1).put("catalogName", catalog).put("databaseName", database);
    List.of("tables", "views", "udfs").forEach(json::putArray);
  }

  public void addTable(ObjectIdentifier id, ResolvedCatalogTable table) {
    ObjectNode out = entry("tables", id, table.getComment());
    ResolvedSchema schema = table.getResolvedSchema();
    schema.getColumns().forEach(column -> write(column, out.withArray("columns").addObject()));
    schema
        .getPrimaryKey()
        .ifPresent(
            key -> {
              ObjectNode primaryKey =
                  out.putObject("primaryKey").put("constraintName", key.getName());
              key.getColumns().forEach(primaryKey.putArray("columnNames")::add);
              primaryKey.put("enforced", false);
            });
    schema
        .getWatermarkSpecs()
        .forEach(
            watermark ->
                out.putObject("watermark")
                    .put("rowtimeColumn", watermark.getRowtimeAttribute())
                    .put("expression", watermark.getWatermarkExpression().asSummaryString()));
    table.getPartitionKeys().forEach(key -> out.withArray("partitionKeys").add(key));
    new TreeMap<>(table.getOptions()).forEach(out.putObject("options")::put);
  }

  private static void write(Column column, ObjectNode out) {
    LogicalType type = column.getDataType().getLogicalType();
    String spelled =
        type.copy(true)
            .asSerializableString()
            .replace("VARCHAR(2147483647)", "STRING")
            .replace("VARBINARY(2147483647)", "BYTES");
    out.put("name", column.getName()).put("type", spelled).put("nullable", type.isNullable());
    column.getComment().ifPresent(comment -> out.put("comment", comment));
    if (column instanceof Column.ComputedColumn) {
      String expression = ((Column.ComputedColumn) column).getExpression().asSummaryString();
      out.put("isComputed", true).put("computedExpr", expression);
    } else if (column instanceof Column.MetadataColumn) {
      Column.MetadataColumn metadata = (Column.MetadataColumn) column;
      out.put("isMetadata", true);
      metadata.getMetadataKey().ifPresent(key -> out.put("metadataKey", key));
      out.put("virtual", metadata.isVirtual());
    }
  }

  /** {@code renames} says that the view has a column list, for which the format has no field. */
  public void addView(
      ObjectIdentifier id, CatalogView view, ResolvedSchema schema, boolean renames) {
    String query = view.getExpandedQuery();
    if (renames) {
      String columns =
          schema.getColumnNames().stream()
              .map(SqlText::quoteName)
              .collect(Collectors.joining(", "));
      query =
          "SELECT * FROM ("
              + query
              + ") AS "
              + SqlText.quoteName(id.getObjectName())
              + " ("
              + columns
              + ")";
    }
    entry("views", id, view.getComment()).put("expandedQuery", query);
  }

  /** {@code jar} is null if it is not known. */
  public void addFunction(ObjectIdentifier id, CatalogFunction function, String jar) {
    ObjectNode out = entry("udfs", id, null).put("className", function.getClassName());
    out.put("functionLanguage", function.getFunctionLanguage().name());
    if (jar != null) {
      out.put("jarRef", jar);
    }
  }

  private ObjectNode entry(String list, ObjectIdentifier id, String comment) {
    ObjectNode out = json.withArray(list).addObject();
    out.put("database", id.getDatabaseName()).put("name", id.getObjectName());
    return comment == null || comment.isEmpty() ? out : out.put("comment", comment);
  }

  public String text() {
    return PrettyJson.of(json);
  }
}
