package flinksql.restore;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.table.data.RowData;

/**
 * Rewrites the entries of one task's savepoint. A key is its group, a timer's time, the key row,
 * the namespace, and a map's key.
 */
final class HandleRewrite {
  interface Output {
    /** The first bytes of the key are those that all the entries of one map share. */
    void add(
        int state, DataOutputSerializer key, int shared, DataOutputSerializer value, boolean merges)
        throws IOException;
  }

  private final RowRewrite keyRow;
  private final List<StateRewrite> rewrites;

  /** By old state, the ids of the new ones. */
  private final int[][] targets;

  private final DataInputDeserializer key = new DataInputDeserializer();
  private final DataInputDeserializer value = new DataInputDeserializer();
  private final DataOutputSerializer newKey = new DataOutputSerializer(256);
  private final DataOutputSerializer newValue = new DataOutputSerializer(256);

  /** Fails unless the migration fits all that the header tells. */
  HandleRewrite(OperatorMigration migration, StateHeader header, long time) {
    header.canonicalHandle();
    keyRow = new RowRewrite(header.keyTypes(), migration.key, true);
    rewrites = migration.rewritesOf(header, keyRow.serializer, time);
    targets =
        header.states().stream()
            .map(
                old ->
                    IntStream.range(0, rewrites.size())
                        .filter(id -> rewrites.get(id).source().id == old.id)
                        .toArray())
            .toArray(int[][]::new);
  }

  /** A key's group follows from its bytes, so new bytes may belong to any task. */
  boolean movesKeys() {
    return !keyRow.keepsBytes;
  }

  void writeHeader(DataOutputView out) throws IOException {
    new KeyedBackendSerializationProxy<>(
            keyRow.serializer,
            rewrites.stream().map(StateRewrite::target).collect(Collectors.toList()),
            false)
        .write(out);
  }

  /** Gives nothing for an entry that another task restores. */
  void rewrite(SavepointReader entry, KeyGroupRange own, int groups, Output output)
      throws IOException {
    int groupBytes = CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(groups);
    for (int target : targets[entry.state]) {
      StateRewrite rewrite = rewrites.get(target);
      StoredState source = rewrite.source();
      key.setBuffer(entry.key, 0, entry.keyLength);
      value.setBuffer(entry.value, 0, entry.valueLength);
      int oldGroup = CompositeKeySerializationUtils.readKeyGroup(groupBytes, key);
      long time = source.isTimers() ? key.readLong() : 0;
      RowData row = keyRow.read(key);
      int group = movesKeys() ? KeyGroupRangeAssignment.assignToKeyGroup(row, groups) : oldGroup;
      if (!own.contains(group)) {
        return;
      }
      newKey.clear();
      newValue.clear();
      CompositeKeySerializationUtils.writeKeyGroup(group, groupBytes, newKey);
      if (source.isTimers()) {
        newKey.writeLong(time);
      }
      keyRow.serializer.serialize(row, newKey);
      source.namespace.copy(key, newKey);
      int shared = newKey.length();
      boolean remains = rewrite.rewrite(key, value, newKey, newValue);
      if (key.available() > 0 || value.available() > 0) {
        throw new Misfit("an entry of " + source.name + " is longer than its types allow");
      }
      if (remains) {
        output.add(target, newKey, shared, newValue, rewrite.mergesCounts());
      }
    }
  }
}
