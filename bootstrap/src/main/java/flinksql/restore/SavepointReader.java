package flinksql.restore;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.stream.StreamSupport;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.FullSnapshotUtil;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;

/**
 * Steps through the entries of a canonical savepoint. Flink's own reader takes each length from the
 * file a byte at a time, and makes two arrays for each entry.
 */
final class SavepointReader implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  int state;
  byte[] key = new byte[256];
  int keyLength;
  byte[] value = new byte[256];
  int valueLength;

  private final FSDataInputStream file;
  private final Buffer buffer;
  private final Iterator<Long> offsets;
  private final boolean isCompressed;
  private final byte[] length = new byte[Integer.BYTES];
  private DataInputStream group;
  private int nextState = FullSnapshotUtil.END_OF_KEY_GROUP_MARK;

  SavepointReader(StateHeader header) throws IOException {
    KeyGroupsStateHandle handle = header.canonicalHandle();
    isCompressed = header.isCompressed();
    offsets =
        StreamSupport.stream(handle.getGroupRangeOffsets().spliterator(), false)
            .map(groupAndOffset -> groupAndOffset.f1)
            .filter(offset -> offset != 0)
            .iterator();
    file = handle.openInputStream();
    buffer = new Buffer(file);
  }

  boolean next() throws IOException {
    if (nextState == FullSnapshotUtil.END_OF_KEY_GROUP_MARK && !openGroup()) {
      return false;
    }
    state = nextState;
    keyLength = readLength();
    key = read(key, keyLength);
    valueLength = readLength();
    value = read(value, valueLength);
    if (FullSnapshotUtil.hasMetaDataFollowsFlag(key)) {
      FullSnapshotUtil.clearMetaDataFollowsFlag(key);
      nextState = group.readUnsignedShort();
    }
    return true;
  }

  private boolean openGroup() throws IOException {
    if (!offsets.hasNext()) {
      return false;
    }
    buffer.seek(offsets.next());
    group =
        new DataInputStream(
            isCompressed
                ? SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(buffer)
                : buffer);
    nextState = group.readUnsignedShort();
    return true;
  }

  private int readLength() throws IOException {
    group.readFully(length);
    return ByteBuffer.wrap(length).getInt();
  }

  private byte[] read(byte[] reused, int size) throws IOException {
    byte[] bytes = size <= reused.length ? reused : new byte[size];
    group.readFully(bytes, 0, size);
    return bytes;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** Groups follow each other, and a seek backwards costs an object store a new request. */
  private static final class Buffer extends BufferedInputStream {
    private final FSDataInputStream file;

    Buffer(FSDataInputStream file) {
      super(file, BUFFER_BYTES);
      this.file = file;
    }

    void seek(long offset) throws IOException {
      long inBuffer = offset - (file.getPos() - count);
      if (inBuffer >= 0 && inBuffer <= count) {
        pos = (int) inBuffer;
      } else {
        file.seek(offset);
        pos = 0;
        count = 0;
      }
    }
  }
}
