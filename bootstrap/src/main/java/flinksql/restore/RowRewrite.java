package flinksql.restore;

import java.io.IOException;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.data.writer.BinaryWriter;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Makes a new row of a stored one. Rows are compared and hashed by their bytes, so it writes each
 * just as the running job would.
 */
final class RowRewrite {
  final RowDataSerializer serializer;
  final boolean keepsBytes;

  private final RowMapping mapping;
  private final boolean isKey;
  private final RowDataSerializer oldSerializer;
  private final RowData.FieldGetter[] values;
  private final TypeSerializer<?>[] serializers;
  private final int[] noLongerNullable;
  private final BinaryRowData row;
  private final BinaryRowWriter writer;
  private RowData stored;

  /** A key is a row that a key selector makes. */
  RowRewrite(LogicalType[] was, RowMapping mapping, boolean isKey) {
    if (was.length != mapping.oldWidth) {
      throw new Misfit("its rows have " + was.length + " fields, not " + mapping.oldWidth);
    }
    this.mapping = mapping;
    this.isKey = isKey;
    LogicalType[] now = mapping.types;
    int[] sources = mapping.sources;
    serializer = new RowDataSerializer(now);
    oldSerializer = new RowDataSerializer(was);
    stored = oldSerializer.createInstance();
    row = new BinaryRowData(now.length);
    writer = new BinaryRowWriter(row);
    values = new RowData.FieldGetter[now.length];
    serializers = new TypeSerializer<?>[now.length];
    for (int at = 0; at < now.length; at++) {
      values[at] = valueOf(at, was);
      serializers[at] = InternalSerializers.create(now[at]);
    }
    keepsBytes =
        was.length == now.length
            && IntStream.range(0, now.length)
                .allMatch(at -> sources[at] == at && Widening.keepsBytes(was[at], now[at]));
    noLongerNullable =
        IntStream.range(0, now.length)
            .filter(at -> sources[at] != RowMapping.NEW)
            .filter(at -> was[sources[at]].isNullable() && !now[at].isNullable())
            .toArray();
  }

  /** The result is good until the next call. */
  RowData read(DataInputView in) throws IOException {
    stored = oldSerializer.deserialize(stored, in);
    return apply(stored);
  }

  RowData copyOf(RowData old) {
    return serializer.copy(apply(old));
  }

  private RowData apply(RowData old) {
    for (int at : noLongerNullable) {
      if (old.isNullAt(mapping.sources[at])) {
        throw new Misfit(mapping.nameOf(at) + " is now NOT NULL, but a stored value is null");
      }
    }
    if (keepsBytes) {
      return old;
    }
    writer.reset();
    writer.writeRowKind(old.getRowKind());
    for (int at = 0; at < values.length; at++) {
      Object value = values[at].getFieldOrNull(old);
      if (value == null) {
        writeNull(at, mapping.types[at]);
      } else {
        BinaryWriter.write(writer, at, value, mapping.types[at], serializers[at]);
      }
    }
    writer.complete();
    return row;
  }

  private RowData.FieldGetter valueOf(int at, LogicalType[] was) {
    int source = mapping.sources[at];
    if (source == RowMapping.NEW) {
      Object constant = mapping.newValueOf(at);
      return old -> constant;
    }
    RowData.FieldGetter getter = RowMapping.getter(was[source], source);
    UnaryOperator<Object> widen =
        Widening.of(was[source], mapping.types[at], mapping.nameOf(at), false);
    return old -> {
      Object value = getter.getFieldOrNull(old);
      return value == null ? null : widen.apply(value);
    };
  }

  /** A key selector reserves room for a long decimal or timestamp that is null. Others do not. */
  private void writeNull(int at, LogicalType type) {
    boolean isTimestamp =
        type.isAnyOf(
            LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
            LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
    if (isKey
        && type.is(LogicalTypeRoot.DECIMAL)
        && !DecimalData.isCompact(LogicalTypeChecks.getPrecision(type))) {
      writer.writeDecimal(at, null, LogicalTypeChecks.getPrecision(type));
    } else if (isKey
        && isTimestamp
        && !TimestampData.isCompact(LogicalTypeChecks.getPrecision(type))) {
      writer.writeTimestamp(at, null, LogicalTypeChecks.getPrecision(type));
    } else {
      writer.setNullAt(at);
    }
  }
}
