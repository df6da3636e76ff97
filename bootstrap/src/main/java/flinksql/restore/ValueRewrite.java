package flinksql.restore;

import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.java.typeutils.runtime.TupleSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.ExternalSerializer;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.runtime.typeutils.SortedMapSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/** Reads one serialized value and writes it as the new serializer would. */
final class ValueRewrite {
  interface Step {
    /** False if nothing is left of the value. It has been read all the same. */
    boolean apply(DataInputView in, DataOutputView out) throws IOException;
  }

  final TypeSerializer<?> serializer;
  final Step step;

  ValueRewrite(TypeSerializer<?> serializer, Step step) {
    this.serializer = serializer;
    this.step = step;
  }

  /** For what operators store: rows, alone or in lists and tuples, beside numbers and flags. */
  static ValueRewrite ofRows(TypeSerializer<?> was, Supplier<RowMapping> mapping, boolean isKey) {
    if (was instanceof RowDataSerializer) {
      RowRewrite rows = new RowRewrite(StateInternals.typesOf(was), mapping.get(), isKey);
      return new ValueRewrite(
          rows.serializer,
          (in, out) -> {
            rows.serializer.serialize(rows.read(in), out);
            return true;
          });
    }
    if (was instanceof ListSerializer) {
      ValueRewrite element =
          ofRows(((ListSerializer<?>) was).getElementSerializer(), mapping, isKey);
      return new ValueRewrite(new ListSerializer<>(element.serializer), repeated(element.step));
    }
    if (was instanceof TupleSerializer) {
      return ofTuple((TupleSerializer<?>) was, mapping);
    }
    if (was.getLength() < 0) {
      throw new Misfit("it holds values of an unknown kind, " + was.getClass().getSimpleName());
    }
    return copying(was, was);
  }

  private static ValueRewrite ofTuple(TupleSerializer<?> was, Supplier<RowMapping> mapping) {
    ValueRewrite[] fields =
        Arrays.stream(was.getFieldSerializers())
            .map(field -> ofRows(field, mapping, false))
            .toArray(ValueRewrite[]::new);
    TypeSerializer<?>[] serializers =
        Arrays.stream(fields).map(field -> field.serializer).toArray(TypeSerializer<?>[]::new);
    return new ValueRewrite(
        new TupleSerializer<>(was.getTupleClass(), serializers),
        (in, out) -> {
          for (ValueRewrite field : fields) {
            field.step.apply(in, out);
          }
          return true;
        });
  }

  /** From sort key to count. */
  @SuppressWarnings("unchecked")
  static ValueRewrite ofSortedMap(
      SortedMapSerializer<?, ?> was, Supplier<RowMapping> sortKey, Comparator<RowData> comparator) {
    ValueRewrite key = ofRows(was.getKeySerializer(), sortKey, true);
    TypeSerializer<?> counts = was.getValueSerializer();
    return new ValueRewrite(
        new SortedMapSerializer<>(comparator, (TypeSerializer<RowData>) key.serializer, counts),
        repeated(
            (in, out) -> {
              key.step.apply(in, out);
              boolean isNull = in.readBoolean();
              out.writeBoolean(isNull);
              if (!isNull) {
                counts.copy(in, out);
              }
              return true;
            }));
  }

  /** For what an aggregate function keeps in a view. */
  static ValueRewrite ofView(
      TypeSerializer<?> was, TypeSerializer<?> now, String name, boolean isKey) {
    if (!(was instanceof ExternalSerializer && now instanceof ExternalSerializer)) {
      // A function of the old type system brings its own serializers, which Flink will compare.
      return copying(was, was);
    }
    LogicalType from = viewTypeOf(was);
    LogicalType to = viewTypeOf(now);
    TypeSerializer<Object> reader = InternalSerializers.create(from);
    if (Widening.keepsBytes(from, to)) {
      return copying(reader, now);
    }
    TypeSerializer<Object> writer = InternalSerializers.create(to);
    UnaryOperator<Object> widen = Widening.of(from, to, name, isKey);
    return new ValueRewrite(
        now,
        (in, out) -> {
          writer.serialize(widen.apply(reader.deserialize(in)), out);
          return true;
        });
  }

  /** Its bytes are those of Flink's internal serializer for that type. */
  static LogicalType viewTypeOf(TypeSerializer<?> serializer) {
    return ((ExternalSerializer<?, ?>) serializer).getDataType().getLogicalType();
  }

  private static ValueRewrite copying(TypeSerializer<?> reader, TypeSerializer<?> now) {
    return new ValueRewrite(
        now,
        (in, out) -> {
          reader.copy(in, out);
          return true;
        });
  }

  private static Step repeated(Step element) {
    return (in, out) -> {
      int size = in.readInt();
      out.writeInt(size);
      for (int i = 0; i < size; i++) {
        element.apply(in, out);
      }
      return true;
    };
  }
}
