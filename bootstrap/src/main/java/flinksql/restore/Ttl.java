package flinksql.restore;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;

/** An operator's TTL before and after. Under a TTL, each value follows the time of its writing. */
final class Ttl {
  static final Ttl NONE = new Ttl(0, 0, 0);

  /** A row that waits for its timer must not expire. */
  private static final String NEVER_EXPIRES = "waiting-to-emit-on-timer";

  private final long was;
  private final long now;
  private final long time;

  /** In milliseconds; 0 is none. */
  Ttl(long was, long now, long time) {
    this.was = was;
    this.now = now;
    this.time = time;
  }

  /** The TTL of one of the operator's states. */
  Ttl of(StoredState state) {
    if (state.name.equals(NEVER_EXPIRES)) {
      return NONE;
    }
    if (state.hasTtl != was > 0) {
      throw new Misfit(
          state.name + (state.hasTtl ? " has a" : " has no") + " TTL in the savepoint");
    }
    return this;
  }

  TypeSerializer<?> wrap(TypeSerializer<?> value) {
    return now > 0 ? new TtlSerializer<>(LongSerializer.INSTANCE, value) : value;
  }

  /**
   * Carries a value's time over, and tells whether it is still alive. A savepoint holds expired
   * values too, which would revive without a TTL, or when added to live ones.
   */
  boolean carry(DataInputView in, DataOutputView out) throws IOException {
    long written = was > 0 ? in.readLong() : time;
    if (now > 0) {
      out.writeLong(written);
    }
    return was == 0 || time - written < (now > 0 ? now : was);
  }
}
