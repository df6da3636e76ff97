package flinksql.plan;

import flinksql.findings.Digests;
import flinksql.reflection.FlinkInternals;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ImperativeAggregateFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.types.DataType;

/** The user's functions that a plan calls. */
final class UsedFunctions {
  private UsedFunctions() {}

  static ArrayNode of(OptimizedPlan plan) {
    DataTypeFactory types = plan.script.tableEnvironment().getCatalogManager().getDataTypeFactory();
    Map<String, ObjectNode> byName = new TreeMap<>();
    for (PlanNode node : plan.nodes()) {
      for (ContextResolvedFunction function : node.functions()) {
        if (function.getDefinition() instanceof UserDefinedFunction && !function.isAnonymous()) {
          byName.computeIfAbsent(function.asSummaryString(), name -> describe(function, types));
        }
      }
    }
    return JsonNodeFactory.instance.arrayNode().addAll(byName.values());
  }

  private static ObjectNode describe(ContextResolvedFunction function, DataTypeFactory types) {
    Class<?> implementation = function.getDefinition().getClass();
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("name", function.getIdentifier().orElseThrow().getFunctionName())
            .put("className", implementation.getName())
            .put("code", codeOf(implementation));
    if (function.getDefinition() instanceof ImperativeAggregateFunction) {
      String accumulators =
          function.getDefinition().getTypeInference(types).getAccumulatorTypeStrategy().stream()
              .flatMap(strategy -> FlinkInternals.partsOfTypeStrategy(strategy).stream())
              .filter(DataType.class::isInstance)
              .map(type -> ((DataType) type).getLogicalType().asSummaryString())
              .distinct()
              .sorted()
              .collect(Collectors.joining(" | "));
      if (!accumulators.isEmpty()) {
        json.put("accumulatorType", accumulators);
      }
    }
    return json;
  }

  /** Covers the user's superclasses and nested classes too, such as an accumulator. */
  private static String codeOf(Class<?> implementation) {
    Set<String> digests = new TreeSet<>();
    Class<?> type = implementation;
    do {
      digests.add(digestOf(type));
      Arrays.stream(type.getDeclaredClasses()).map(UsedFunctions::digestOf).forEach(digests::add);
      type = type.getSuperclass();
    } while (type != Object.class
        && !type.getName().startsWith("org.apache.flink.table.functions."));
    return Digests.of(String.join(" ", digests));
  }

  private static String digestOf(Class<?> type) {
    try (InputStream bytes =
        type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return bytes == null ? type.getName() : Digests.of(bytes.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
