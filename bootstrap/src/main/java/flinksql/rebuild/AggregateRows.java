package flinksql.rebuild;

import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.types.RowKind;

/** The rows that the state of an open group aggregate stands for. */
final class AggregateRows {
  private final KeyedStateBackend<RowData> backend;
  private final AggsHandleFunction handler;
  private final ValueStateDescriptor<RowData> accumulators;

  AggregateRows(Object function, KeyedStateBackend<RowData> backend) {
    this.backend = backend;
    handler = AggregateInternals.handlerOf(function);
    accumulators = AggregateInternals.accumulatorsOf(function);
  }

  long countUpTo(long most) {
    try (Stream<RowData> keys = backend.getKeys(accumulators.getName(), VoidNamespace.INSTANCE)) {
      return keys.limit(most).count();
    }
  }

  /** It leaves the backend at some other key. */
  void emit(Output<StreamRecord<RowData>> output) throws Exception {
    backend.applyToAllKeys(
        VoidNamespace.INSTANCE,
        VoidNamespaceSerializer.INSTANCE,
        accumulators,
        (key, state) -> {
          handler.setAccumulators(state.value());
          RowData row = new JoinedRowData(RowKind.UPDATE_AFTER, key, handler.getValue());
          output.collect(new StreamRecord<>(row));
        });
  }
}
