package flinksql.restore;

import java.io.File;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.FullSnapshotUtil;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PhysicalStateHandleID;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * A canonical savepoint that is written nowhere: its bytes are made from the old one's as a backend
 * reads them. All entries stand in the task's first key group, since the backends go by the group
 * that each key names. So nothing has to be sorted, even when keys move.
 */
final class RewrittenState implements StreamStateHandle {
  private static final long serialVersionUID = 1L;

  private final transient OperatorMigration migration;
  private final transient StateHeader old;
  private final transient HandleRewrite rewrite;
  private final transient KeyedStateBackendParameters<?> task;
  private final PhysicalStateHandleID id = new PhysicalStateHandleID(UUID.randomUUID().toString());
  private final byte[] header;

  RewrittenState(
      OperatorMigration migration, StateHeader old, KeyedStateBackendParameters<?> task, long time)
      throws IOException {
    this.migration = migration;
    this.old = old;
    this.task = task;
    rewrite = new HandleRewrite(migration, old, time);
    DataOutputSerializer out = new DataOutputSerializer(4096);
    rewrite.writeHeader(out);
    header = out.getCopyOfBuffer();
  }

  KeyedStateHandle asHandle() throws IOException {
    KeyGroupRange own = task.getKeyGroupRange();
    KeyGroupRangeOffsets offsets = new KeyGroupRangeOffsets(own);
    if (hasEntries()) {
      offsets.setKeyGroupOffset(own.getStartKeyGroup(), header.length);
    }
    return new KeyGroupsSavepointStateHandle(offsets, this);
  }

  /** The format has no way to end a group before its first entry. */
  private boolean hasEntries() throws IOException {
    boolean[] found = {false};
    try (SavepointReader reader = new SavepointReader(old)) {
      while (!found[0] && next(reader, (state, key, shared, value, merges) -> found[0] = true)) {}
    }
    return found[0];
  }

  private boolean next(SavepointReader reader, HandleRewrite.Output output) throws IOException {
    if (task.getCancelStreamRegistry().isClosed()) {
      throw new IOException("The task was cancelled.");
    }
    if (!reader.next()) {
      return false;
    }
    rewrite.rewrite(reader, task.getKeyGroupRange(), task.getNumberOfKeyGroups(), output);
    return true;
  }

  @Override
  public FSDataInputStream openInputStream() throws IOException {
    return new Bytes();
  }

  @Override
  public Optional<byte[]> asBytesIfInMemory() {
    return Optional.empty();
  }

  @Override
  public PhysicalStateHandleID getStreamStateHandleID() {
    return id;
  }

  @Override
  public long getStateSize() {
    return old.canonicalHandle().getStateSize();
  }

  /** The savepoint stays as it is, for a rollback. */
  @Override
  public void discardState() {}

  private final class Bytes extends FSDataInputStream implements HandleRewrite.Output {
    private static final int CHUNK_BYTES = 1 << 16;

    private final SavepointReader reader = new SavepointReader(old);
    private final DataOutputSerializer chunk = new DataOutputSerializer(2 * CHUNK_BYTES);
    private final RowCounts counts;
    private int taken;
    private long before;
    private boolean ended;

    Bytes() throws IOException {
      File folder = task.getEnv().getIOManager().getSpillingDirectories()[0];
      counts =
          new RowCounts(
              (state, key, value) -> write(state, key, key.length, value, value.length), folder);
      chunk.write(header);
    }

    @Override
    public void add(
        int state, DataOutputSerializer key, int shared, DataOutputSerializer value, boolean merges)
        throws IOException {
      if (merges) {
        counts.add(state, key.getCopyOfBuffer(), shared, value.getCopyOfBuffer());
      } else {
        write(state, key.getSharedBuffer(), key.length(), value.getSharedBuffer(), value.length());
      }
    }

    /** Each entry says that a state's id follows it, so none has to wait for the next. */
    private void write(int state, byte[] key, int keyLength, byte[] value, int valueLength)
        throws IOException {
      FullSnapshotUtil.setMetaDataFollowsFlagInKey(key);
      chunk.writeShort(state);
      chunk.writeInt(keyLength);
      chunk.write(key, 0, keyLength);
      chunk.writeInt(valueLength);
      chunk.write(value, 0, valueLength);
    }

    private boolean fill() throws IOException {
      if (taken < chunk.length()) {
        return true;
      }
      before += taken;
      taken = 0;
      chunk.clear();
      try {
        while (!ended && chunk.length() < CHUNK_BYTES) {
          if (!next(reader, this) && !counts.drain()) {
            chunk.writeShort(FullSnapshotUtil.END_OF_KEY_GROUP_MARK);
            ended = true;
          }
        }
      } catch (Misfit misfit) {
        throw misfit.failingJob(migration);
      }
      return chunk.length() > 0;
    }

    @Override
    public int read() throws IOException {
      return fill() ? chunk.getSharedBuffer()[taken++] & 0xFF : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      if (length == 0) {
        return 0;
      }
      if (!fill()) {
        return -1;
      }
      int size = Math.min(length, chunk.length() - taken);
      System.arraycopy(chunk.getSharedBuffer(), taken, target, offset, size);
      taken += size;
      return size;
    }

    /** A backend seeks once, to the end of the header. */
    @Override
    public void seek(long position) throws IOException {
      if (position < before || position > before + chunk.length()) {
        throw new IOException("Rewritten state can only be read from start to end.");
      }
      taken = (int) (position - before);
    }

    @Override
    public long getPos() {
      return before + taken;
    }

    @Override
    public void close() throws IOException {
      counts.close();
      reader.close();
    }
  }
}
