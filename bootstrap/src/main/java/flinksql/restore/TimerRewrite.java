package flinksql.restore;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.table.data.RowData;

/** A timer is all key, and its serializer knows the key's type. */
final class TimerRewrite implements StateRewrite {
  private final StoredState source;
  private final TypeSerializer<RowData> key;

  TimerRewrite(StoredState source, TypeSerializer<RowData> key) {
    this.source = source;
    this.key = key;
  }

  @Override
  public StoredState source() {
    return source;
  }

  @Override
  public StateMetaInfoSnapshot target() {
    return new RegisteredPriorityQueueStateBackendMetaInfo<>(
            source.name, new TimerSerializer<>(key, source.namespace))
        .snapshot();
  }

  @Override
  public boolean rewrite(
      DataInputDeserializer oldKey,
      DataInputDeserializer value,
      DataOutputSerializer newKey,
      DataOutputSerializer newValue) {
    return true;
  }
}
