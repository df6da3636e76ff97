package flinksql.restore;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import flinksql.submit.LaunchException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** Checks a snapshot against a job that has its uids, and sets Flink's options to restore it. */
public final class Restore {
  private final CompiledJob job;
  private final RestoreRequest request;
  private final Configuration options;

  public Restore(CompiledJob job, RestoreRequest request) {
    this.job = job;
    this.request = request;
    options = (Configuration) job.script().environment().getConfiguration();
  }

  /** The path is null for a start without state. */
  public void from(String path, boolean dryRun) throws IOException {
    if (!Objects.equals(path, options.get(StateRecoveryOptions.SAVEPOINT_PATH))) {
      throw new LaunchException(
          "The job sets "
              + StateRecoveryOptions.SAVEPOINT_PATH.key()
              + ", which would undo every upgrade. Use restoreFrom instead.");
    }
    options.set(StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, false);
    List<OperatorMigration> migrations = migrations(path);
    MigratingBackend.install(job.graph().streamGraph(), migrations);
    if (path == null) {
      if (!dryRun) {
        OwnCheckpoint.resumeIfAny(options);
      }
      return;
    }
    try {
      Savepoint savepoint = new Savepoint(path, job.classLoader());
      boolean reassigned = request.adopt && adopt(savepoint);
      RestoreCheck check = new RestoreCheck(job.graph(), savepoint);
      options.set(
          StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE,
          check.requireOnlyDropped(request.mayDrop));
      boolean refitted = check.refitSingleTasks();
      check.requireFittingParallelism();
      for (OperatorMigration migration : migrations) {
        check.requireMigratable(migration, job.classLoader());
      }
      if ((reassigned || refitted) && !dryRun) {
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

  private List<OperatorMigration> migrations(String path) {
    JsonNode mappings = request.migrate.path("operators");
    String id = request.migrate.path("id").asText();
    RuntimeContext context =
        StateInternals.contextWithoutTask(
            job.classLoader(),
            job.graph().streamGraph().getExecutionConfig().getGlobalJobParameters().toMap());
    List<OperatorMigration> migrations = new ArrayList<>();
    RestoreCheck.stateIdsOf(job.graph())
        .forEach(
            (operator, stateId) -> {
              JsonNode mapping = mappings.get(operator.id());
              if (mapping != null && operator.isKeyed()) {
                migrations.add(
                    new OperatorMigration(id, path, operator, stateId, mapping, context));
              }
            });
    if (migrations.size() != mappings.size()) {
      throw new LaunchException("A migration names an operator that has no keyed state here.");
    }
    return migrations;
  }

  /**
   * Files the state under the job's own ids, for a copy of the metadata, and tells whether any had
   * to change. Flink's uid hashes would spare the copy, but they miss a source's coordinator, which
   * then hands out every split again.
   */
  private boolean adopt(Savepoint savepoint) {
    Map<Operator, String> uids = new HashMap<>();
    job.graph()
        .operators()
        .forEach(operator -> uids.put(operator, operator.streamNode().getTransformationUID()));
    Map<Operator, OperatorID> ownIds = RestoreCheck.stateIdsOf(job.graph());
    Map<Operator, OperatorID> savedIds = new Adoption(job, savepoint).findStateIds();
    job.assignUids(uids::get);
    Map<OperatorID, OperatorID> newIds = new HashMap<>();
    savedIds.forEach((operator, savedId) -> newIds.put(savedId, ownIds.get(operator)));
    savepoint.reassign(newIds);
    return !savedIds.equals(ownIds);
  }
}
