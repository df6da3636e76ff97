package flinksql.restore;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.table.types.logical.LogicalType;

/** What one task's keyed state says of itself. Savepoints and checkpoints write that alike. */
final class StateHeader {
  private final KeyedStateHandle handle;
  private final KeyedBackendSerializationProxy<?> proxy;
  private List<StoredState> states;

  StateHeader(KeyedStateHandle handle, ClassLoader loader) throws IOException {
    this.handle = handle;
    proxy = new KeyedBackendSerializationProxy<>(loader);
    Object file =
        handle instanceof IncrementalKeyedStateHandle
            ? ((IncrementalKeyedStateHandle) handle).getMetaDataStateHandle()
            : handle;
    if (!(file instanceof StreamStateHandle)) {
      throw notCanonical();
    }
    try (InputStream in = new BufferedInputStream(((StreamStateHandle) file).openInputStream())) {
      proxy.read(new DataInputViewStreamWrapper(in));
    }
  }

  boolean hasState(String name) {
    return proxy.getStateMetaInfoSnapshots().stream()
        .anyMatch(state -> state.getName().equals(name));
  }

  /** Any other snapshot is in its backend's own format, and may hold rows in flight. */
  KeyGroupsSavepointStateHandle canonicalHandle() {
    if (!(handle instanceof KeyGroupsSavepointStateHandle)) {
      throw notCanonical();
    }
    return (KeyGroupsSavepointStateHandle) handle;
  }

  boolean isCompressed() {
    return proxy.isUsingKeyGroupCompression();
  }

  LogicalType[] keyTypes() {
    return StateInternals.typesOf(proxy.getKeySerializerSnapshot().restoreSerializer());
  }

  List<StoredState> states() {
    if (states == null) {
      List<StateMetaInfoSnapshot> snapshots = proxy.getStateMetaInfoSnapshots();
      states =
          IntStream.range(0, snapshots.size())
              .mapToObj(id -> new StoredState(id, snapshots.get(id)))
              .collect(Collectors.toList());
    }
    return states;
  }

  StoredState state(String name) {
    return states().stream()
        .filter(state -> state.name.equals(name))
        .findFirst()
        .orElseThrow(() -> new Misfit("the savepoint has no " + name));
  }

  private static Misfit notCanonical() {
    return new Misfit(
        "that takes a canonical savepoint, and this is a checkpoint or a native savepoint");
  }
}
