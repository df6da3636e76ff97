package flinksql.restore;

import flinksql.plan.Operator;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedClass;
import org.apache.flink.table.runtime.keyselector.RowDataKeySelector;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * All reflection that a migration needs.
 *
 * <p>Flink restores state only under the very types that the operator registers. An operator shows
 * them to nobody before it opens on restored state, so they are read from its private fields. Its
 * classes move between Flink's versions; the fields have kept their names.
 */
final class StateInternals {
  private final Object worker;

  StateInternals(Operator operator) {
    Object shell =
        ((SimpleOperatorFactory<?>) operator.streamNode().getOperatorFactory()).getOperator();
    worker = field(shell, "userFunction", "function", "windowProcessor").orElse(shell);
  }

  /** Of two phases in one operator, the one that works on state. */
  GeneratedClass<?> aggregateCode() {
    return required(
        worker,
        "genAggsHandler",
        "genGlobalAggsHandler",
        "genFinalAggsHandler",
        "generatedAggWindowAggregator");
  }

  /** Absent in the middle phase of a distinct split, which stores only views. */
  Optional<LogicalType[]> accumulatorTypes() {
    return StateInternals.<LogicalType[]>field(worker, "accTypes", "accumulatorTypes")
        .or(() -> field(worker, "accSerializer").map(StateInternals::typesOf));
  }

  LogicalType[] windowResultTypes() {
    return ArrayUtils.addAll(
        StateInternals.<LogicalType[]>required(worker, "aggResultTypes"),
        StateInternals.<LogicalType[]>required(worker, "windowPropertyTypes"));
  }

  /** A materialiser stores its input under the types of the sink. */
  Optional<LogicalType[]> sinkRowTypes() {
    return field(worker, "serializer").map(StateInternals::typesOf);
  }

  Optional<LogicalType[]> sortKeyTypes() {
    return StateInternals.<RowDataKeySelector>field(worker, "sortKeySelector")
        .map(selector -> selector.getProducedType().toRowFieldTypes())
        .or(() -> field(worker, "sortKeySerializer").map(StateInternals::typesOf));
  }

  /** A retracting Top-N stores its comparator with its sorted map. */
  Optional<Comparator<RowData>> sortKeyComparator() {
    return field(worker, "serializableComparator");
  }

  /** How a side of a regular join, or an updating Top-N, files its rows. */
  Optional<RowFiling> filing(int input) {
    return field(worker, input == 0 ? "leftInputSideSpec" : "rightInputSideSpec")
        .map(
            side ->
                new RowFiling(
                    StateInternals.<RowDataKeySelector>field(side, "uniqueKeySelector")
                        .orElse(null),
                    StateInternals.<Boolean>required(side, "joinKeyContainsUniqueKey")))
        .or(
            () ->
                StateInternals.<RowDataKeySelector>field(worker, "rowKeySelector")
                    .map(selector -> new RowFiling(selector, false)));
  }

  /** The serializer has no getter for them. */
  static LogicalType[] typesOf(Object serializer) {
    if (!(serializer instanceof RowDataSerializer)) {
      throw new Misfit("it holds " + serializer.getClass().getSimpleName() + " in place of rows");
    }
    return required(serializer, "types");
  }

  /** The getter is not public. */
  static TypeSerializer<?> withoutTtl(TypeSerializer<?> serializer) {
    return serializer instanceof TtlSerializer
        ? StateInternals.<TypeSerializer<?>[]>required(serializer, "fieldSerializers")[1]
        : serializer;
  }

  /** Enough for a function to open. A proxy, as the interface differs between 1.20 and 2.x. */
  static RuntimeContext contextWithoutTask(ClassLoader loader, Map<String, String> jobParameters) {
    Map<String, Object> answers =
        Map.of(
            "getUserCodeClassLoader", loader,
            "getGlobalJobParameters", jobParameters,
            "getMetricGroup", UnregisteredMetricsGroup.createOperatorMetricGroup());
    return (RuntimeContext)
        Proxy.newProxyInstance(
            RuntimeContext.class.getClassLoader(),
            new Class<?>[] {RuntimeContext.class},
            (proxy, method, arguments) -> {
              if (!answers.containsKey(method.getName())) {
                throw new Misfit("a function calls " + method.getName() + ", which needs a task");
              }
              return answers.get(method.getName());
            });
  }

  private static <T> T required(Object owner, String... names) {
    return StateInternals.<T>field(owner, names)
        .orElseThrow(
            () -> new Misfit("this Flink's " + owner.getClass().getName() + " has no " + names[0]));
  }

  /** The first of the fields that the object has. */
  @SuppressWarnings("unchecked")
  private static <T> Optional<T> field(Object owner, String... names) {
    for (String name : names) {
      Field field = FieldUtils.getField(owner.getClass(), name, true);
      if (field != null) {
        try {
          return Optional.ofNullable((T) FieldUtils.readField(field, owner, true));
        } catch (IllegalAccessException e) {
          throw new IllegalStateException(e);
        }
      }
    }
    return Optional.empty();
  }
}
