package flinksql.restore;

import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor.Type;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/** A value, list or map that stays one: each entry gives at most one. */
final class InPlaceRewrite implements StateRewrite {
  private static final byte LIST_DELIMITER = ',';

  private final StoredState source;
  private final String name;
  private final ValueRewrite mapKey;
  private final ValueRewrite element;
  private final Ttl ttl;

  /** The map's key is null for the others. */
  InPlaceRewrite(
      StoredState source, String name, ValueRewrite mapKey, ValueRewrite element, Ttl ttl) {
    this.source = source;
    this.name = name;
    this.mapKey = mapKey;
    this.element = element;
    this.ttl = ttl.of(source);
  }

  @Override
  public StoredState source() {
    return source;
  }

  @Override
  public StateMetaInfoSnapshot target() {
    return source.becomes(
        name, source.type, mapKey == null ? null : mapKey.serializer, ttl.wrap(element.serializer));
  }

  @Override
  public boolean rewrite(
      DataInputDeserializer key,
      DataInputDeserializer value,
      DataOutputSerializer newKey,
      DataOutputSerializer newValue)
      throws IOException {
    if (source.type == Type.LIST) {
      return rewriteList(value, newValue);
    }
    if (mapKey != null) {
      mapKey.step.apply(key, newKey);
      boolean isNull = value.readBoolean();
      newValue.writeBoolean(isNull);
      if (isNull) {
        return true;
      }
    }
    return rewriteElement(value, newValue);
  }

  private boolean rewriteList(DataInputDeserializer in, DataOutputSerializer out)
      throws IOException {
    while (in.available() > 0) {
      int end = out.length();
      if (end > 0) {
        out.writeByte(LIST_DELIMITER);
      }
      if (!rewriteElement(in, out)) {
        out.setPosition(end);
      }
      in.skipBytes(Math.min(1, in.available()));
    }
    return out.length() > 0;
  }

  private boolean rewriteElement(DataInputDeserializer in, DataOutputSerializer out)
      throws IOException {
    if (!ttl.carry(in, out)) {
      // What has expired need not fit the new types.
      source.value.copy(in, out);
      return false;
    }
    return element.step.apply(in, out);
  }
}
