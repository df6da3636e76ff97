package flinksql.rebuild;

import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.aggregate.GroupAggFunction;
import org.apache.flink.table.runtime.operators.bundle.KeyedMapBundleOperator;
import org.apache.flink.table.runtime.operators.bundle.MapBundleFunction;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTrigger;

/**
 * A group aggregate of earlier SQL that goes on from the running job's state. It begins with the
 * row of each key that it has, which are the rows that the job has written so far.
 */
final class ResumedAggregate {
  private ResumedAggregate() {}

  /** For a node whose {@link AggregateInternals#functionOf function} is known. */
  @SuppressWarnings("unchecked")
  static void install(StreamNode node) {
    Object function = AggregateInternals.functionOf(node);
    AggregateInternals.setOperator(
        node,
        function instanceof GroupAggFunction
            ? new OfRows((GroupAggFunction) function)
            : new OfMiniBatches<>(
                (MapBundleFunction<RowData, Object, RowData, RowData>) function,
                AggregateInternals.triggerOf(node)));
  }

  private static final class OfRows extends KeyedProcessOperator<RowData, RowData, RowData> {
    OfRows(GroupAggFunction function) {
      super(function);
    }

    @Override
    public void open() throws Exception {
      super.open();
      new AggregateRows(getUserFunction(), getKeyedStateBackend()).emit(output);
    }
  }

  private static final class OfMiniBatches<V>
      extends KeyedMapBundleOperator<RowData, V, RowData, RowData> {
    private final MapBundleFunction<RowData, V, RowData, RowData> function;

    OfMiniBatches(
        MapBundleFunction<RowData, V, RowData, RowData> function, BundleTrigger<RowData> trigger) {
      super(function, trigger);
      this.function = function;
    }

    @Override
    public void open() throws Exception {
      super.open();
      new AggregateRows(function, getKeyedStateBackend()).emit(output);
    }
  }
}
