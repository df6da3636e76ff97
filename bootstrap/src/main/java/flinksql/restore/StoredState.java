package flinksql.restore;

import org.apache.flink.api.common.state.StateDescriptor.Type;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.BackendStateType;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonOptionsKeys;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot.CommonSerializerKeys;
import org.apache.flink.streaming.api.operators.TimerSerializer;

/** One of the states that a savepoint's header describes. */
final class StoredState {
  /** Its place in the header, by which entries name it. */
  final int id;

  final String name;

  /** Null for timers. */
  final Type type;

  final TypeSerializer<?> namespace;

  /** Null unless it is a map. */
  final TypeSerializer<?> mapKey;

  /** Of a value, a map's value or a list's element, without its time. */
  final TypeSerializer<?> value;

  final boolean hasTtl;

  StoredState(int id, StateMetaInfoSnapshot snapshot) {
    this.id = id;
    name = snapshot.getName();
    TypeSerializer<?> whole = serializer(snapshot, CommonSerializerKeys.VALUE_SERIALIZER);
    if (snapshot.getBackendStateType() == BackendStateType.PRIORITY_QUEUE) {
      type = null;
      namespace = ((TimerSerializer<?, ?>) whole).getNamespaceSerializer();
    } else if (snapshot.getBackendStateType() == BackendStateType.KEY_VALUE) {
      type = Type.valueOf(snapshot.getOption(CommonOptionsKeys.KEYED_STATE_TYPE));
      namespace = serializer(snapshot, CommonSerializerKeys.NAMESPACE_SERIALIZER);
    } else {
      throw new Misfit(name + " is asynchronous state");
    }
    // Flink would put lengths between the parts of such a key.
    if (namespace.getLength() < 0) {
      throw new Misfit(name + " is kept by windows of an unknown kind");
    }
    mapKey = type == Type.MAP ? ((MapSerializer<?, ?>) whole).getKeySerializer() : null;
    TypeSerializer<?> timed =
        type == Type.MAP
            ? ((MapSerializer<?, ?>) whole).getValueSerializer()
            : type == Type.LIST ? ((ListSerializer<?>) whole).getElementSerializer() : whole;
    value = StateInternals.withoutTtl(timed);
    hasTtl = value != timed;
  }

  boolean isTimers() {
    return type == null;
  }

  /** The header's entry for the state that this one becomes. */
  StateMetaInfoSnapshot becomes(
      String newName, Type newType, TypeSerializer<?> newMapKey, TypeSerializer<?> timedValue) {
    TypeSerializer<?> whole =
        newType == Type.MAP
            ? new MapSerializer<>(newMapKey, timedValue)
            : newType == Type.LIST ? new ListSerializer<>(timedValue) : timedValue;
    return new RegisteredKeyValueStateBackendMetaInfo<>(newType, newName, namespace, whole)
        .snapshot();
  }

  private static TypeSerializer<?> serializer(
      StateMetaInfoSnapshot snapshot, CommonSerializerKeys part) {
    return snapshot.getTypeSerializerSnapshot(part).restoreSerializer();
  }
}
