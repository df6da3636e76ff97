package flinksql.restore;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** The types of a new row, and where each of its fields comes from. */
final class RowMapping implements Serializable {
  private static final long serialVersionUID = 1L;
  static final int NEW = -1;

  final LogicalType[] types;
  final int oldWidth;

  /** The old field, or {@link #NEW}. */
  final int[] sources;

  private final String[] names;
  private final byte[] newValues;

  private RowMapping(
      LogicalType[] types, int oldWidth, int[] sources, String[] names, RowData newValues) {
    this.types = types;
    this.oldWidth = oldWidth;
    this.sources = sources;
    this.names = names;
    BinaryRowData row = new RowDataSerializer(types).toBinaryRow(newValues);
    this.newValues =
        BinarySegmentUtils.copyToBytes(row.getSegments(), row.getOffset(), row.getSizeInBytes());
  }

  /** Only the types change. */
  static RowMapping inPlace(LogicalType[] types, String what) {
    int width = types.length;
    String[] names = new String[width];
    Arrays.setAll(names, at -> "field " + (at + 1) + " of " + what);
    int[] sources = IntStream.range(0, width).toArray();
    return new RowMapping(types, width, sources, names, new GenericRowData(width));
  }

  /** A field without a source or a constant takes its value from the initial row. */
  static RowMapping read(JsonNode json, LogicalType[] types, RowData initial) {
    JsonNode fields = json.path("fields");
    if (fields.size() != types.length) {
      throw new Misfit(
          "its new rows have " + types.length + " fields, and " + fields.size() + " are mapped");
    }
    int oldWidth = json.path("width").asInt();
    int[] sources = new int[types.length];
    String[] names = new String[types.length];
    GenericRowData newValues = new GenericRowData(types.length);
    for (int at = 0; at < types.length; at++) {
      JsonNode field = fields.get(at);
      sources[at] = field.path("from").asInt(NEW);
      names[at] = json.path("names").path(at).asText("field " + (at + 1));
      if (field.has("fill")) {
        newValues.setField(at, constant(field.get("fill").textValue(), types[at], names[at]));
      } else if (field.isNull() && initial != null) {
        newValues.setField(at, getter(types[at], at).getFieldOrNull(initial));
      } else if (sources[at] < 0 || sources[at] >= oldWidth) {
        throw new Misfit(names[at] + " has no source");
      }
    }
    return new RowMapping(types, oldWidth, sources, names, newValues);
  }

  /** Flink's getter trusts NOT NULL, which stored rows do not always honour. */
  static RowData.FieldGetter getter(LogicalType type, int at) {
    return RowData.createFieldGetter(type.copy(true), at);
  }

  String nameOf(int field) {
    return names[field];
  }

  Object newValueOf(int field) {
    BinaryRowData row = new BinaryRowData(types.length);
    row.pointTo(MemorySegmentFactory.wrap(newValues), 0, newValues.length);
    return getter(types[field], field).getFieldOrNull(row);
  }

  /** Then rows that differed may become equal. */
  boolean dropsFields() {
    return Arrays.stream(sources).filter(source -> source != NEW).distinct().count() < oldWidth;
  }

  private static Object constant(String text, LogicalType type, String name) {
    if (text == null) {
      if (type.isNullable() || isProcessingTime(type)) {
        return null;
      }
      throw new Misfit(name + " is NOT NULL, and stored rows have no value for it");
    }
    try {
      switch (type.getTypeRoot()) {
        case BOOLEAN:
          return Boolean.valueOf(text);
        case TINYINT:
          return Byte.valueOf(text);
        case SMALLINT:
          return Short.valueOf(text);
        case INTEGER:
          return Integer.valueOf(text);
        case BIGINT:
          return Long.valueOf(text);
        case FLOAT:
          return Float.valueOf(text);
        case DOUBLE:
          return Double.valueOf(text);
        case DECIMAL:
          return Widening.decimal(new BigDecimal(text), (DecimalType) type, name);
        case CHAR:
        case VARCHAR:
          return StringData.fromString(text);
        default:
          throw new Misfit(name + " is " + type + ", which cannot be filled with a constant");
      }
    } catch (NumberFormatException e) {
      throw new Misfit(name + " is " + type + ", which cannot hold " + text);
    }
  }

  /** It is null in every row, whatever its type says. */
  private static boolean isProcessingTime(LogicalType type) {
    return LogicalTypeChecks.canBeTimeAttributeType(type)
        && LogicalTypeChecks.isProctimeAttribute(type);
  }
}
