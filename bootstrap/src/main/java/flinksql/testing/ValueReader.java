package flinksql.testing;

import flinksql.findings.Suggestions;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.TextNode;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

/** Reads the values of a test file, whose scalars are all text, as Flink's default Java types. */
final class ValueReader {
  /** Its message goes on from the name of the column. */
  static final class Misfit extends RuntimeException {
    Misfit(String message) {
      super(message, null, false, false);
    }
  }

  private final ZoneId zone;

  ValueReader(ZoneId zone) {
    this.zone = zone;
  }

  Object read(JsonNode value, LogicalType type) {
    if (value == null || value.isNull()) {
      return null;
    }
    List<LogicalType> parts = type.getChildren();
    switch (type.getTypeRoot()) {
      case ARRAY:
        require(value.isArray(), value, type);
        Object array = Array.newInstance(parts.get(0).getDefaultConversion(), value.size());
        for (int at = 0; at < value.size(); at++) {
          Array.set(array, at, read(value.get(at), parts.get(0)));
        }
        return array;
      case MAP:
        return map(value, type, parts.get(1));
      case MULTISET:
        return map(value, type, new IntType());
      case ROW:
        return row(value, (RowType) type);
      default:
        require(value.isValueNode(), value, type);
        try {
          return scalar(value.asText(), type);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
          throw misfit(value, type);
        }
    }
  }

  private Map<Object, Object> map(JsonNode value, LogicalType type, LogicalType valueType) {
    require(value.isObject(), value, type);
    Map<Object, Object> map = new HashMap<>();
    LogicalType keyType = type.getChildren().get(0);
    value
        .fieldNames()
        .forEachRemaining(
            key -> map.put(read(TextNode.valueOf(key), keyType), read(value.get(key), valueType)));
    return map;
  }

  private Row row(JsonNode value, RowType type) {
    require(value.isObject(), value, type);
    Row row = new Row(type.getFieldCount());
    value
        .fieldNames()
        .forEachRemaining(
            name -> {
              int at = type.getFieldIndex(name);
              if (at < 0) {
                throw new Misfit(
                    "has no field '"
                        + name
                        + "'."
                        + Suggestions.didYouMean(name, type.getFieldNames()));
              }
              row.setField(at, read(value.get(name), type.getTypeAt(at)));
            });
    return row;
  }

  private Object scalar(String text, LogicalType type) {
    switch (type.getTypeRoot()) {
      case CHAR:
      case VARCHAR:
        return text;
      case BINARY:
      case VARBINARY:
        return text.getBytes(StandardCharsets.UTF_8);
      case BOOLEAN:
        require(text.matches("(?i)true|false"), TextNode.valueOf(text), type);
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
        return decimal(new BigDecimal(text), (DecimalType) type);
      case DATE:
        return LocalDate.parse(text);
      case TIME_WITHOUT_TIME_ZONE:
        return LocalTime.parse(text);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        return LocalDateTime.parse(text.replace(' ', 'T'));
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return instant(text.replace(' ', 'T'));
      default:
        throw new Misfit("is " + type.asSummaryString() + ", which a test cannot spell.");
    }
  }

  /** Flink would round extra decimals, and turn extra digits into NULL. */
  private static BigDecimal decimal(BigDecimal number, DecimalType type) {
    BigDecimal bare = number.stripTrailingZeros();
    boolean fits =
        bare.scale() <= type.getScale()
            && (long) bare.precision() - bare.scale() <= type.getPrecision() - type.getScale();
    require(fits || bare.signum() == 0, TextNode.valueOf(number.toString()), type);
    return bare.setScale(type.getScale());
  }

  private Instant instant(String text) {
    return text.matches(".*T.*[-+Z].*")
        ? OffsetDateTime.parse(text).toInstant()
        : LocalDateTime.parse(text).atZone(zone).toInstant();
  }

  private static void require(boolean fits, JsonNode value, LogicalType type) {
    if (!fits) {
      throw misfit(value, type);
    }
  }

  private static Misfit misfit(JsonNode value, LogicalType type) {
    return new Misfit(
        "cannot hold " + value + ": that is no " + type.copy(true).asSerializableString() + ".");
  }
}
