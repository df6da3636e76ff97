package flinksql.plan;

import java.math.BigDecimal;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Writes as text each literal, or bound of a range, that a JavaScript number would round. */
final class ExactLiterals {
  private static final int BITS_OF_A_DOUBLE = 53;

  private ExactLiterals() {}

  static ObjectNode in(ObjectNode spec) {
    ObjectNode copy = spec.deepCopy();
    for (JsonNode holder : copy.findParents("value")) {
      JsonNode value = holder.get("value");
      if (value.isNumber() && !survives(value)) {
        ((ObjectNode) holder).put("value", value.decimalValue().toPlainString());
      }
    }
    return copy;
  }

  private static boolean survives(JsonNode number) {
    return number.isIntegralNumber()
        ? number.bigIntegerValue().abs().bitLength() <= BITS_OF_A_DOUBLE
        : BigDecimal.valueOf(number.doubleValue()).compareTo(number.decimalValue()) == 0;
  }
}
