package flinksql.submit;

import flinksql.job.CompiledJob;
import flinksql.reflection.FlinkInternals;
import java.net.URL;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.client.program.StreamPlanEnvironment;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.runtime.client.JobInitializationException;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.util.ExceptionUtils;

/** Hands a compiled job to whichever Flink started this program. */
public final class Submission {
  private Submission() {}

  /** Like Flink SQL, it waits for the job only if told to, or if the cluster ends with this JVM. */
  public static void submit(CompiledJob job, List<URL> dependencies, boolean mayWait)
      throws Exception {
    StreamExecutionEnvironment environment = job.script().environment();
    Configuration options = (Configuration) environment.getConfiguration();
    Set<String> jars =
        new LinkedHashSet<>(options.getOptional(PipelineOptions.JARS).orElse(List.of()));
    Stream.concat(dependencies.stream(), job.script().addedJars().stream())
        .map(URL::toString)
        .forEach(jars::add);
    options.set(PipelineOptions.JARS, new ArrayList<>(jars));
    StreamGraph graph = job.graph().streamGraph();
    graph.setSavepointRestoreSettings(SavepointRestoreSettings.fromConfiguration(options));
    FlinkInternals.showRestartStrategy(graph.getExecutionConfig(), options);
    boolean waits =
        job.hasLaterStep()
            || "local".equals(options.get(DeploymentOptions.TARGET))
            || options.get(TableConfigOptions.TABLE_DML_SYNC);
    try {
      if (mayWait && waits) {
        environment.execute(graph);
      } else {
        environment.executeAsync(graph);
      }
    } catch (Exception failure) {
      // Flink has the job as failed, with this cause. Throwing would crash the JobManager and lose
      // it.
      if (options.get(DeploymentOptions.SUBMIT_FAILED_JOB_ON_APPLICATION_ERROR)
          && ExceptionUtils.findThrowable(failure, JobInitializationException.class).isPresent()) {
        return;
      }
      // Flink acts on the types of the causes, so they stay as they are unless they hold a secret.
      String trace = ExceptionUtils.stringifyException(failure);
      String masked = job.script().maskMessage(trace);
      throw masked.equals(trace) ? failure : new LaunchException(masked);
    }
  }

  /** Starts nothing. Flink's plan endpoint gets the graph that it is waiting for. */
  public static void rehearse(CompiledJob job) throws Exception {
    if (!job.buildsJobGraph()) {
      throw LaunchException.of(job.script().findings());
    }
    if (job.script().environment() instanceof StreamPlanEnvironment) {
      job.script().environment().executeAsync(job.graph().streamGraph());
    }
  }
}
