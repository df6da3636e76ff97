package flinksql.restore;

import java.io.Serializable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Each value of a DISTINCT map tells, for each call in turn, whether or how often it has seen. */
final class DistinctSlots implements Serializable {
  private static final long serialVersionUID = 1L;

  final int oldMap;
  private final boolean counts;
  private final int oldWidth;
  private final int[] sources;

  DistinctSlots(JsonNode json) {
    oldMap = json.path("from").asInt();
    counts = json.path("counts").asBoolean();
    oldWidth = json.path("width").asInt();
    sources = AggregateMigration.indexes(json.path("slots"));
  }

  /** A value that only removed calls had seen is dropped. */
  ValueRewrite rewrite(TypeSerializer<?> was, TypeSerializer<?> now) {
    boolean wasArray = requireShape(was, oldWidth);
    boolean isArray = requireShape(now, sources.length);
    TypeSerializer<Object> reader = InternalSerializers.create(ValueRewrite.viewTypeOf(was));
    TypeSerializer<Object> writer = InternalSerializers.create(ValueRewrite.viewTypeOf(now));
    return new ValueRewrite(
        now,
        (in, out) -> {
          Object value = reader.deserialize(in);
          long[] old = wasArray ? ((ArrayData) value).toLongArray() : new long[] {(Long) value};
          if (old.length != longsFor(oldWidth)) {
            throw new Misfit("a DISTINCT map is shared by other calls than the mapping says");
          }
          long[] slots = new long[longsFor(sources.length)];
          boolean isSeen = move(old, slots);
          writer.serialize(isArray ? new GenericArrayData(slots) : (Object) slots[0], out);
          return isSeen;
        });
  }

  private boolean move(long[] old, long[] slots) {
    boolean isSeen = false;
    for (int at = 0; at < sources.length; at++) {
      int from = sources[at];
      if (from != RowMapping.NEW) {
        long slot = counts ? old[from] : (old[from / Long.SIZE] >>> (from % Long.SIZE)) & 1;
        if (counts) {
          slots[at] = slot;
        } else {
          slots[at / Long.SIZE] |= slot << (at % Long.SIZE);
        }
        isSeen |= slot != 0;
      }
    }
    return isSeen;
  }

  /** Tells whether the value is an array. */
  private boolean requireShape(TypeSerializer<?> serializer, int width) {
    boolean isArray = ValueRewrite.viewTypeOf(serializer).is(LogicalTypeRoot.ARRAY);
    if (isArray != longsFor(width) > 1) {
      throw new Misfit("a DISTINCT map is not laid out for " + width + " calls");
    }
    return isArray;
  }

  private int longsFor(int width) {
    return counts ? width : width <= Long.SIZE ? 1 : width / Long.SIZE + 1;
  }
}
