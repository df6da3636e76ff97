package flinksql.restore;

import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor.Type;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;

/**
 * A side of a regular join, or the rows of an updating Top-N, in any {@link RowFiling}. A number
 * may follow each: the matches of an outer side's row, or its rank.
 */
final class FiledRowsRewrite implements StateRewrite {
  private final StoredState source;
  private final RowFiling filing;
  private final Ttl ttl;
  private final TupleSerializer<?> numbered;
  private final boolean wasCounted;
  private final boolean mergesCounts;
  private final RowRewrite rows;
  private final RowDataSerializer uniqueKey;

  FiledRowsRewrite(StoredState source, RowMapping mapping, RowFiling filing, Ttl ttl) {
    this.source = source;
    this.filing = filing;
    this.ttl = ttl.of(source);
    numbered = source.value instanceof TupleSerializer ? (TupleSerializer<?>) source.value : null;
    TypeSerializer<?> first = numbered == null ? source.value : numbered.getFieldSerializers()[0];
    wasCounted = first instanceof IntSerializer;
    if (wasCounted && filing.uniqueKey != null) {
      throw new Misfit(
          source.name + " had no unique key, so its rows may not differ in the new one");
    }
    rows =
        new RowRewrite(StateInternals.typesOf(wasCounted ? source.mapKey : first), mapping, false);
    mergesCounts = filing.uniqueKey == null && mapping.dropsFields();
    uniqueKey =
        filing.uniqueKey == null ? null : filing.uniqueKey.getProducedType().toRowSerializer();
  }

  @Override
  public StoredState source() {
    return source;
  }

  @Override
  public boolean mergesCounts() {
    return mergesCounts;
  }

  @Override
  public StateMetaInfoSnapshot target() {
    TypeSerializer<?> first = uniqueKey == null ? IntSerializer.INSTANCE : rows.serializer;
    TypeSerializer<?> value =
        numbered == null
            ? first
            : new TupleSerializer<>(
                numbered.getTupleClass(), new TypeSerializer<?>[] {first, IntSerializer.INSTANCE});
    return source.becomes(
        source.name,
        filing.isSingle ? Type.VALUE : Type.MAP,
        uniqueKey == null ? rows.serializer : uniqueKey,
        ttl.wrap(value));
  }

  @Override
  public boolean rewrite(
      DataInputDeserializer key,
      DataInputDeserializer value,
      DataOutputSerializer newKey,
      DataOutputSerializer newValue)
      throws IOException {
    if (source.mapKey != null && value.readBoolean()) {
      throw new Misfit(source.name + " holds a null");
    }
    if (!filing.isSingle) {
      newValue.writeBoolean(false);
    }
    if (!ttl.carry(value, newValue)) {
      key.skipBytes(key.available());
      value.skipBytes(value.available());
      return false;
    }
    RowData row = rows.read(wasCounted ? key : value);
    if (uniqueKey == null) {
      rows.serializer.serialize(row, newKey);
      newValue.writeInt(wasCounted ? value.readInt() : 1);
    } else {
      if (!filing.isSingle) {
        uniqueKey.serialize(uniqueKeyOf(row), newKey);
      }
      rows.serializer.serialize(row, newValue);
    }
    if (numbered != null) {
      newValue.writeInt(value.readInt());
    }
    if (!wasCounted) {
      key.skipBytes(key.available());
    }
    return true;
  }

  private RowData uniqueKeyOf(RowData row) throws IOException {
    try {
      return filing.uniqueKey.getKey(row);
    } catch (Exception e) {
      throw new IOException(e);
    }
  }
}
