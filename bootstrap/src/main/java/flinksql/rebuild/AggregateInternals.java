package flinksql.rebuild;

import flinksql.reflection.Members;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.operators.aggregate.GroupAggFunction;
import org.apache.flink.table.runtime.operators.aggregate.MiniBatchGlobalGroupAggFunction;
import org.apache.flink.table.runtime.operators.aggregate.MiniBatchGroupAggFunction;
import org.apache.flink.table.runtime.operators.bundle.KeyedMapBundleOperator;
import org.apache.flink.table.runtime.operators.bundle.trigger.BundleTrigger;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;

/** A group aggregate gives a key's row only in answer to input, and hides what computes it. */
final class AggregateInternals {
  private AggregateInternals() {}

  /** Null unless it is one of the three that keep each key's accumulators in a value. */
  static Object functionOf(StreamNode node) {
    if (!(node.getOperatorFactory() instanceof SimpleOperatorFactory)) {
      return null;
    }
    Object operator = node.getOperator();
    Object function =
        operator instanceof KeyedMapBundleOperator
            ? Members.get(operator, "function")
            : operator instanceof KeyedProcessOperator
                ? Members.get(operator, "userFunction")
                : null;
    boolean isKnown =
        function instanceof GroupAggFunction
            || function instanceof MiniBatchGroupAggFunction
            || function instanceof MiniBatchGlobalGroupAggFunction;
    return isKnown ? function : null;
  }

  static BundleTrigger<RowData> triggerOf(StreamNode ofMiniBatches) {
    return Members.get(ofMiniBatches.getOperator(), "bundleTrigger");
  }

  static void setOperator(StreamNode node, StreamOperator<RowData> operator) {
    SimpleOperatorFactory<RowData> factory = SimpleOperatorFactory.of(operator);
    factory.setChainingStrategy(node.getOperatorFactory().getChainingStrategy());
    Members.set(node, "operatorFactory", factory);
  }

  /** The function must be open. */
  static AggsHandleFunction handlerOf(Object function) {
    return Members.get(
        function, function instanceof MiniBatchGlobalGroupAggFunction ? "globalAgg" : "function");
  }

  /** As the function registers them where it has no TTL. */
  static ValueStateDescriptor<RowData> accumulatorsOf(Object function) {
    LogicalType[] types = Members.get(function, "accTypes");
    return new ValueStateDescriptor<>("accState", InternalTypeInfo.ofFields(types));
  }
}
