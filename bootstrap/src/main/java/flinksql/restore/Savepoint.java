package flinksql.restore;

import flinksql.findings.Digests;
import flinksql.reflection.FlinkInternals;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.runtime.state.filesystem.FsCompletedCheckpointStorageLocation;

/** The metadata of a savepoint or a retained checkpoint. */
public final class Savepoint {
  final String path;
  private final FsCompletedCheckpointStorageLocation location;
  private final CheckpointMetadata metadata;
  private final Map<OperatorID, OperatorState> states = new LinkedHashMap<>();

  public Savepoint(String path, ClassLoader loader) throws IOException {
    this.path = path;
    location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(path);
    try (InputStream bytes =
        new BufferedInputStream(location.getMetadataHandle().openInputStream())) {
      metadata = Checkpoints.loadCheckpointMetadata(new DataInputStream(bytes), loader, path);
    }
    metadata.getOperatorStates().forEach(state -> states.put(state.getOperatorID(), state));
  }

  /** Has an entry for every operator of the job that took it, also for one without state. */
  public Map<OperatorID, OperatorState> states() {
    return states;
  }

  public long id() {
    return metadata.getCheckpointId();
  }

  Set<OperatorID> idsWithState() {
    return states.values().stream()
        .filter(Savepoint::holdsState)
        .map(OperatorState::getOperatorID)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  static boolean holdsState(OperatorState state) {
    return state.getCoordinatorState() != null
        || state.getStates().stream().anyMatch(OperatorSubtaskState::hasState);
  }

  /** The keyed state of all the operator's tasks. */
  List<KeyedStateHandle> keyedStateOf(OperatorID id) {
    return states.get(id).getStates().stream()
        .flatMap(task -> task.getManagedKeyedState().stream())
        .collect(Collectors.toList());
  }

  /** Files the entries under new ids, in memory, and forgets all others. */
  public void reassign(Map<OperatorID, OperatorID> newIds) {
    Map<OperatorID, OperatorState> old = new LinkedHashMap<>(states);
    states.clear();
    old.forEach(
        (id, state) -> {
          if (newIds.containsKey(id)) {
            FlinkInternals.reassign(state, newIds.get(id));
            states.put(newIds.get(id), state);
          }
        });
  }

  /**
   * Writes the entries as they are now, and gives the path to restore from. The file lies beside
   * the original, which stays as it is, since both name their data files relative to their folder.
   */
  String writeCopy() throws IOException {
    return writeCopy(id());
  }

  /** A job that restores it numbers its checkpoints on from {@code id}. */
  public String writeCopy(long id) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Checkpoints.storeCheckpointMetadata(
        new CheckpointMetadata(
            id, states.values(), metadata.getMasterStates(), metadata.getCheckpointProperties()),
        bytes);
    String name = "_metadata-adopted-" + Digests.of(bytes.toByteArray()).substring(0, 16);
    Path file = new Path(location.getExclusiveCheckpointDir(), name);
    FileSystem files = file.getFileSystem();
    if (!files.exists(file) || files.getFileStatus(file).getLen() != bytes.size()) {
      try (OutputStream out = files.create(file, FileSystem.WriteMode.OVERWRITE)) {
        bytes.writeTo(out);
      }
    }
    return file.toString();
  }
}
