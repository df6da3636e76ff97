package flinksql.restore;

import flinksql.restore.AggregateProbe.View;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** What becomes of an aggregate's accumulators and views. */
final class AggregateMigration implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A function's view bears the index of its call, a DISTINCT map its own. */
  private static final Pattern VIEW_NAME =
      Pattern.compile("(agg|distinctAcc_)(\\d+)(\\$.*|_null_state|)", Pattern.DOTALL);

  /** Null where the operator stores none. */
  final RowMapping accumulators;

  /** Null unless it is a window that fires more than once. */
  final RowMapping results;

  private final boolean viewsExpire;
  private final int[] calls;
  private final DistinctSlots[] distinct;
  private final Map<String, View> views;

  AggregateMigration(JsonNode json, StateInternals operator, RuntimeContext context) {
    AggregateProbe probe = new AggregateProbe(operator.aggregateCode(), context);
    views = probe.views;
    viewsExpire = json.path("viewsExpire").asBoolean();
    calls = indexes(json.path("calls"));
    accumulators =
        operator
            .accumulatorTypes()
            .map(
                types ->
                    RowMapping.read(json.path("accumulators"), types, probe.initialAccumulators))
            .orElse(null);
    results =
        json.has("results")
            ? RowMapping.read(json.get("results"), operator.windowResultTypes(), null)
            : null;
    JsonNode maps = json.path("distinct");
    distinct =
        IntStream.range(0, maps.size())
            .mapToObj(at -> maps.get(at).isNull() ? null : new DistinctSlots(maps.get(at)))
            .toArray(DistinctSlots[]::new);
  }

  static int[] indexes(JsonNode list) {
    return IntStream.range(0, list.size()).map(at -> list.get(at).asInt(RowMapping.NEW)).toArray();
  }

  static boolean isView(StoredState state) {
    return VIEW_NAME.matcher(state.name).matches();
  }

  /** The views of new calls are left out, and start empty. */
  List<StateRewrite> viewRewrites(StateHeader header, Ttl ttl) {
    List<StateRewrite> rewrites = new ArrayList<>();
    views.forEach(
        (name, view) -> {
          Matcher parts = VIEW_NAME.matcher(name);
          boolean isDistinct = parts.matches() && !parts.group(1).equals("agg");
          int index = parts.matches() ? Integer.parseInt(parts.group(2)) : Integer.MAX_VALUE;
          if (index >= (isDistinct ? distinct.length : calls.length)) {
            throw new Misfit("the mapping does not account for " + name);
          }
          DistinctSlots slots = isDistinct ? distinct[index] : null;
          int from = !isDistinct ? calls[index] : slots == null ? RowMapping.NEW : slots.oldMap;
          if (from == RowMapping.NEW) {
            return;
          }
          StoredState old = header.state(parts.group(1) + from + parts.group(3));
          if ((view.key == null) != (old.mapKey == null)) {
            throw new Misfit(old.name + " is another kind of view than " + name);
          }
          ValueRewrite key =
              view.key == null ? null : ValueRewrite.ofView(old.mapKey, view.key, name, true);
          ValueRewrite value =
              isDistinct
                  ? slots.rewrite(old.value, view.value)
                  : ValueRewrite.ofView(old.value, view.value, name, false);
          rewrites.add(new InPlaceRewrite(old, name, key, value, viewsExpire ? ttl : Ttl.NONE));
        });
    for (StoredState old : header.states()) {
      if (goesOn(old) && rewrites.stream().noneMatch(it -> it.source().id == old.id)) {
        throw new Misfit("the new functions have no place for " + old.name);
      }
    }
    return rewrites;
  }

  private boolean goesOn(StoredState state) {
    Matcher parts = VIEW_NAME.matcher(state.name);
    if (!parts.matches()) {
      return false;
    }
    IntStream continued =
        parts.group(1).equals("agg")
            ? Arrays.stream(calls)
            : Arrays.stream(distinct).filter(Objects::nonNull).mapToInt(slots -> slots.oldMap);
    return continued.anyMatch(index -> index == Integer.parseInt(parts.group(2)));
  }
}
