package flinksql.restore;

import flinksql.submit.LaunchException;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptionsInternal;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

/**
 * The Kubernetes operator starts a cancelled job again under the same id, and gives it no state if
 * its first start had none. Its next checkpoint would then hide the one that it left.
 */
final class OwnCheckpoint {
  private OwnCheckpoint() {}

  /** For a job that is given no state: has it go on from a checkpoint that its id has written. */
  static void resumeIfAny(Configuration options) {
    String directory = options.get(CheckpointingOptions.CHECKPOINTS_DIRECTORY);
    String jobId = options.get(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID);
    boolean onKubernetes = options.containsKey("kubernetes.cluster-id");
    if (!onKubernetes || directory == null || jobId == null) {
      return;
    }
    try {
      newestIn(new Path(directory, jobId))
          .ifPresent(path -> options.set(StateRecoveryOptions.SAVEPOINT_PATH, path.toString()));
    } catch (IOException e) {
      throw new LaunchException(
          "Cannot look for the job's checkpoints in " + directory + ": " + e.getMessage());
    }
  }

  private static Optional<Path> newestIn(Path folder) throws IOException {
    FileSystem files = folder.getFileSystem();
    if (!files.exists(folder)) {
      return Optional.empty();
    }
    Path newest = null;
    long newestId = -1;
    for (FileStatus entry : files.listStatus(folder)) {
      String name = entry.getPath().getName();
      long id = name.matches("chk-\\d+") ? Long.parseLong(name.substring("chk-".length())) : -1;
      // Flink writes the metadata last.
      if (id > newestId && files.exists(new Path(entry.getPath(), "_metadata"))) {
        newest = entry.getPath();
        newestId = id;
      }
    }
    return Optional.ofNullable(newest);
  }
}
