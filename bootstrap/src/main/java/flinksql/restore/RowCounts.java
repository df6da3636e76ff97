package flinksql.restore;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.MathUtils;

/**
 * Adds up the counts of a join's rows that a removed column has made equal. The rows of one join
 * key arrive together. If they are too many for memory, they are dealt into files by their hash,
 * and each file is added up at the end.
 */
final class RowCounts implements Closeable {
  interface Output {
    void add(int state, byte[] key, byte[] value) throws IOException;
  }

  private static final int MEMORY_BYTES = 4 << 20;
  private static final int OVERHEAD_OF_A_ROW = 160;
  private static final int FILES = 64;

  private final Output output;
  private final File folder;
  private Map<Row, byte[]> rows = new LinkedHashMap<>();
  private final List<Part> open = new ArrayList<>();
  private final Deque<Part> written = new ArrayDeque<>();
  private Row joinKey;
  private long bytes;
  private boolean overflowed;
  private int depth;

  RowCounts(Output output, File folder) {
    this.output = output;
    this.folder = folder;
  }

  void add(int state, byte[] key, int joinKeyLength, byte[] value) throws IOException {
    Row next = new Row(state, Arrays.copyOf(key, joinKeyLength));
    if (!next.equals(joinKey)) {
      flush();
      joinKey = next;
    }
    merge(new Row(state, key), value);
  }

  /** After the last row: gives out some of what is left, or tells that nothing was. */
  boolean drain() throws IOException {
    if (!rows.isEmpty() || overflowed) {
      flush();
      return true;
    }
    while (!open.isEmpty()) {
      written.push(open.remove(0));
      written.peek().out.close();
    }
    Part part = written.poll();
    if (part == null) {
      return false;
    }
    depth = part.depth + 1;
    try (part;
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(Files.newInputStream(part.file)))) {
      for (long i = 0; i < part.rows; i++) {
        merge(new Row(in.readShort(), in.readNBytes(in.readInt())), in.readNBytes(in.readByte()));
      }
    }
    return true;
  }

  private void merge(Row row, byte[] value) throws IOException {
    byte[] known = rows.putIfAbsent(row, value);
    if (known != null) {
      addTo(ByteBuffer.wrap(known), ByteBuffer.wrap(value));
      return;
    }
    bytes += row.key.length + OVERHEAD_OF_A_ROW;
    if (bytes > MEMORY_BYTES && rows.size() > 1) {
      overflowed = true;
      spill();
    }
  }

  /** A value is a null flag, a time under a TTL, the count, and an outer side's matches. */
  private static void addTo(ByteBuffer total, ByteBuffer more) {
    int count = 1;
    if (total.capacity() > 1 + 2 * Integer.BYTES) {
      total.putLong(1, Math.max(total.getLong(1), more.getLong(1)));
      count += Long.BYTES;
    }
    total.putInt(count, Math.addExact(total.getInt(count), more.getInt(count)));
  }

  private void flush() throws IOException {
    if (overflowed) {
      spill();
    }
    for (Map.Entry<Row, byte[]> row : rows.entrySet()) {
      output.add(row.getKey().state, row.getKey().key, row.getValue());
    }
    forget();
    overflowed = false;
  }

  private void spill() throws IOException {
    while (open.size() < FILES) {
      open.add(new Part(folder, depth));
    }
    for (Map.Entry<Row, byte[]> row : rows.entrySet()) {
      int hash = MathUtils.murmurHash(MathUtils.murmurHash(row.getKey().hashCode()) + depth);
      open.get(hash % FILES).write(row.getKey(), row.getValue());
    }
    forget();
  }

  /** Clearing a table that once was large would cost its size for every small join key. */
  private void forget() {
    rows = new LinkedHashMap<>();
    bytes = 0;
  }

  @Override
  public void close() {
    IOUtils.closeAllQuietly(open);
    IOUtils.closeAllQuietly(written);
  }

  private static final class Row {
    final int state;
    final byte[] key;

    Row(int state, byte[] key) {
      this.state = state;
      this.key = key;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Row
          && ((Row) other).state == state
          && Arrays.equals(((Row) other).key, key);
    }

    @Override
    public int hashCode() {
      CRC32C sum = new CRC32C();
      sum.update(key);
      return (int) sum.getValue();
    }
  }

  private static final class Part implements Closeable {
    final Path file;
    final DataOutputStream out;
    final int depth;
    long rows;

    Part(File folder, int depth) throws IOException {
      this.depth = depth;
      file = Files.createTempFile(folder.toPath(), "flinksql-rows-", null);
      out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)));
    }

    void write(Row row, byte[] value) throws IOException {
      out.writeShort(row.state);
      out.writeInt(row.key.length);
      out.write(row.key);
      out.writeByte(value.length);
      out.write(value);
      rows++;
    }

    @Override
    public void close() throws IOException {
      out.close();
      Files.deleteIfExists(file);
    }
  }
}
