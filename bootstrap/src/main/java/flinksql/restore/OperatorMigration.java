package flinksql.restore;

import flinksql.plan.Operator;
import flinksql.submit.LaunchException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.SortedMapSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A mapping from provider/verdicts/migrations, joined with the types of the planned operator. It is
 * made at submission, and travels to the TaskManagers.
 */
final class OperatorMigration implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final String MARKER_PREFIX = "flinksql-migrated-";

  private static final Set<String> ACCUMULATORS = Set.of("accState", "window-aggs");
  private static final String LAST_RESULTS = "previous-aggs";
  private static final Set<String> OF_SECOND_INPUT =
      Set.of("right-records", "right", "IntervalJoinRightCache");
  private static final Set<String> FILED_ROWS =
      Set.of("left-records", "right-records", "data-state-with-update");

  final String name;
  final OperatorID stateId;

  /** The name of an empty state, by which rewritten state is known in every later snapshot. */
  final String marker;

  /** Where the job starts from, or null. */
  final String savepoint;

  final RowMapping key;
  private final RowMapping sortKey;
  private final Comparator<RowData> sortKeyComparator;
  private final RowMapping[] inputs = new RowMapping[2];
  private final RowFiling[] filings = new RowFiling[2];
  private final long[][] ttls = new long[2][];
  private final AggregateMigration aggregates;

  OperatorMigration(
      String id,
      String savepoint,
      Operator operator,
      OperatorID stateId,
      JsonNode json,
      RuntimeContext context) {
    name = operator.name();
    marker = MARKER_PREFIX + id;
    this.stateId = stateId;
    this.savepoint = savepoint;
    try {
      StateInternals internals = new StateInternals(operator);
      key =
          RowMapping.inPlace(
              StateInternals.typesOf(operator.streamNode().getStateKeySerializer()), "the key");
      sortKey =
          internals
              .sortKeyTypes()
              .map(types -> RowMapping.inPlace(types, "the order"))
              .orElse(null);
      sortKeyComparator = internals.sortKeyComparator().orElse(null);
      TypeSerializer<?>[] arriving = operator.streamNode().getTypeSerializersIn();
      for (int input = 0; input < arriving.length; input++) {
        JsonNode ttl = json.path("ttls").path(input);
        ttls[input] = new long[] {ttl.path("was").asLong(), ttl.path("now").asLong()};
        if (json.path("inputs").has(input)) {
          LogicalType[] types =
              internals.sinkRowTypes().orElse(StateInternals.typesOf(arriving[input]));
          inputs[input] = RowMapping.read(json.path("inputs").get(input), types, null);
          filings[input] = internals.filing(input).orElse(null);
        }
      }
      aggregates =
          json.has("aggregates")
              ? new AggregateMigration(json.get("aggregates"), internals, context)
              : null;
    } catch (Misfit misfit) {
      throw new LaunchException(misfit.describe(this));
    }
  }

  /** One for each state that goes on. The time is that of the restore. */
  List<StateRewrite> rewritesOf(StateHeader header, TypeSerializer<RowData> newKey, long time) {
    List<StateRewrite> rewrites = new ArrayList<>();
    if (aggregates != null) {
      rewrites.addAll(aggregates.viewRewrites(header, ttlOf(0, time)));
    }
    for (StoredState state : header.states()) {
      if (state.isTimers()) {
        rewrites.add(new TimerRewrite(state, newKey));
      } else if (!state.name.startsWith(MARKER_PREFIX)
          && !(aggregates != null && AggregateMigration.isView(state))) {
        rewrites.add(rewriteOf(state, time));
      }
    }
    return rewrites;
  }

  private StateRewrite rewriteOf(StoredState state, long time) {
    int input = OF_SECOND_INPUT.contains(state.name) && ttls[1] != null ? 1 : 0;
    Ttl ttl = ttlOf(input, time);
    if (filings[input] != null && FILED_ROWS.contains(state.name)) {
      return new FiledRowsRewrite(state, inputs[input], filings[input], ttl);
    }
    Supplier<RowMapping> order = required(sortKey, state);
    ValueRewrite mapKey =
        state.mapKey == null ? null : ValueRewrite.ofRows(state.mapKey, order, true);
    ValueRewrite value =
        state.value instanceof SortedMapSerializer
            ? ValueRewrite.ofSortedMap(
                (SortedMapSerializer<?, ?>) state.value, order, sortKeyComparator)
            : ValueRewrite.ofRows(state.value, required(rowsIn(state, input), state), false);
    return new InPlaceRewrite(state, state.name, mapKey, value, ttl);
  }

  private RowMapping rowsIn(StoredState state, int input) {
    if (ACCUMULATORS.contains(state.name)) {
      return aggregates == null ? null : aggregates.accumulators;
    }
    if (state.name.equals(LAST_RESULTS)) {
      return aggregates == null ? null : aggregates.results;
    }
    return inputs[input];
  }

  /** A state of flags or counts never asks. */
  private static Supplier<RowMapping> required(RowMapping mapping, StoredState state) {
    return () -> {
      if (mapping == null) {
        throw new Misfit("the mapping does not account for " + state.name);
      }
      return mapping;
    };
  }

  private Ttl ttlOf(int input, long time) {
    return new Ttl(ttls[input][0], ttls[input][1], time);
  }
}
