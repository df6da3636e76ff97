package flinksql.submit;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.configuration.Configuration;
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
  }

  /** Refuses another plan, and gives the operators their uids. */
  public void apply() {
    if (!job.description().fingerprint().equals(manifest.path("fingerprint").asText())) {
      throw differsFromPreview();
    }
    job.assignUids(this::uidOf);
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
