package flinksql.submit;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Turns a compiled job into the one that the provider previewed: provider/planner/manifest.ts. */
public final class Deployment {
  private final CompiledJob job;
  private final JsonNode manifest;
  private final Configuration options;

  public Deployment(CompiledJob job, JsonNode manifest) {
    this.job = job;
    this.manifest = manifest;
    options = (Configuration) job.script().environment().getConfiguration();
    if (!job.description().fingerprint().equals(manifest.path("fingerprint").asText())) {
      throw differsFromPreview();
    }
    job.assignUids(this::uidOf);
  }

  /**
   * Checks the state at the path against the job, and sets Flink's options to restore it.
   *
   * <p>Adopted state is filed under the job's own ids in a copy of the metadata. Flink's uid hashes
   * would spare that, but they miss a source's coordinator, which then hands out every split again.
   */
  public void restoreFrom(String path, List<String> mayDrop, boolean adopt, boolean dryRun) {
    if (!Objects.equals(path, options.get(StateRecoveryOptions.SAVEPOINT_PATH))) {
      throw new LaunchException(
          "The job sets "
              + StateRecoveryOptions.SAVEPOINT_PATH.key()
              + ", which would undo every upgrade. Use restoreFrom instead.");
    }
    options.set(StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, false);
    if (path == null) {
      return;
    }
    try {
      Savepoint savepoint = new Savepoint(path, job.classLoader());
      boolean reassigned = adopt && adopt(savepoint);
      RestoreCheck check = new RestoreCheck(job.graph(), savepoint);
      options.set(
          StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, check.requireOnlyDropped(mayDrop));
      check.requireFittingParallelism();
      if (reassigned && !dryRun) {
        options.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint.writeCopy());
      }
    } catch (IOException e) {
      // A JobManager that takes over runs this program again, when the path may be long gone. Flink
      // then recovers the job without it, and in any other case refuses the path itself.
      boolean mayRecover = !dryRun && HighAvailabilityMode.isHighAvailabilityModeActivated(options);
      if (!mayRecover) {
        throw new LaunchException("Cannot restore from " + path + ": " + e.getMessage());
      }
    }
  }

  /** Tells whether any id had to change. */
  private boolean adopt(Savepoint savepoint) {
    Map<Operator, OperatorID> ownIds = RestoreCheck.stateIdsOf(job.graph());
    Map<Operator, OperatorID> savedIds = new Adoption(job, savepoint).findStateIds();
    job.assignUids(this::uidOf);
    Map<OperatorID, OperatorID> newIds = new HashMap<>();
    savedIds.forEach((operator, savedId) -> newIds.put(savedId, ownIds.get(operator)));
    savepoint.reassign(newIds);
    return !savedIds.equals(ownIds);
  }

  /** A batch plan may have changed since the preview, and restores nothing. */
  private String uidOf(Operator operator) {
    String uid =
        job.script().isBatch()
            ? operator.id()
            : manifest.path("uids").path(operator.id()).asText(null);
    if (uid == null) {
      throw differsFromPreview();
    }
    return uid;
  }

  private LaunchException differsFromPreview() {
    Set<String> unseen = new TreeSet<>(options.keySet());
    unseen.removeIf(
        key ->
            !key.startsWith("table.")
                || key.startsWith("table.exec.resource.")
                || job.script().config().containsKey(key));
    return new LaunchException(
        "The plan here, on Flink "
            + EnvironmentInformation.getVersion()
            + ", is not the one that was previewed, so it was not started. "
            + (unseen.isEmpty()
                ? "The cluster may differ in its Flink version, its connectors or its time zone, or a table in an external catalog may have changed."
                : "The cluster sets "
                    + String.join(", ", unseen)
                    + "; give the job the same in its config."));
  }
}
