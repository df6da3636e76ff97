package flinksql.testing;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.types.Row;

/** The rows that a table's connector handles: its physical columns, then metadata columns. */
final class Shape {
  final ObjectIdentifier table;

  /** Of a timestamp that is written without an offset. */
  final ZoneId zone;

  private final ResolvedSchema schema;
  private final List<String> metadataKeys;

  Shape(ObjectIdentifier table, ResolvedSchema schema, ZoneId zone, List<String> metadataKeys) {
    this.table = table;
    this.schema = schema;
    this.zone = zone;
    this.metadataKeys = metadataKeys;
  }

  Shape withMetadata(List<String> keys) {
    return new Shape(table, schema, zone, keys);
  }

  Map<String, DataType> metadataTypes() {
    Map<String, DataType> types = new LinkedHashMap<>();
    metadataColumns().forEach((key, column) -> types.put(key, column.getDataType()));
    return types;
  }

  RowType rowType() {
    List<Column> columns = new ArrayList<>(schema.getColumns());
    columns.removeIf(column -> !column.isPhysical());
    metadataKeys.forEach(key -> columns.add(metadataColumns().get(key)));
    return new RowType(
        false,
        columns.stream()
            .map(each -> new RowType.RowField(each.getName(), each.getDataType().getLogicalType()))
            .collect(Collectors.toList()));
  }

  DataType dataType() {
    return TypeConversions.fromLogicalToDataType(rowType());
  }

  /** The places of the primary key's columns; none if the table has no key. */
  int[] primaryKey() {
    RowType type = rowType();
    return schema.getPrimaryKey().stream()
        .flatMap(key -> key.getColumns().stream())
        .mapToInt(type::getFieldIndex)
        .toArray();
  }

  /** What is left of a changelog: the last row of each key, or else the rows not taken back. */
  List<Row> finalRows(List<Row> changelog) {
    int[] key = primaryKey();
    Map<Row, List<Row>> present = new LinkedHashMap<>();
    for (Row change : changelog) {
      Row row = Row.of(fields(change, new int[0]));
      List<Row> alike =
          present.computeIfAbsent(Row.of(fields(change, key)), k -> new ArrayList<>());
      if (key.length > 0) {
        alike.clear();
      }
      switch (change.getKind()) {
        case INSERT:
        case UPDATE_AFTER:
          alike.add(row);
          break;
        default:
          alike.remove(row);
      }
    }
    return present.values().stream().flatMap(List::stream).collect(Collectors.toList());
  }

  /** The fields at the given places, or all of them if none is given. */
  private static Object[] fields(Row row, int[] places) {
    Object[] fields = new Object[places.length == 0 ? row.getArity() : places.length];
    Arrays.setAll(fields, at -> row.getField(places.length == 0 ? at : places[at]));
    return fields;
  }

  private Map<String, Column> metadataColumns() {
    Map<String, Column> columns = new LinkedHashMap<>();
    for (Column column : schema.getColumns()) {
      if (column instanceof Column.MetadataColumn) {
        String key = ((Column.MetadataColumn) column).getMetadataKey().orElse(column.getName());
        columns.put(key, column);
      }
    }
    return columns;
  }
}
