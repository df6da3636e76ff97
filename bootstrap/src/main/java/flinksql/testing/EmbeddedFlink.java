package flinksql.testing;

import java.net.URL;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs a job to its end in this JVM. */
final class EmbeddedFlink {
  private static final String LOOPBACK = "127.0.0.1";
  // The job's other options name real places, such as its checkpoint folder, or size it.
  private static final List<String> KEPT_OPTIONS =
      List.of("execution.runtime-mode", "pipeline.global-job-parameters");

  private static final List<String> ADDRESS_OPTIONS =
      List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host");

  private EmbeddedFlink() {}

  static void run(
      List<Transformation<?>> sinks,
      Map<String, String> options,
      List<URL> jars,
      ClassLoader loader)
      throws Exception {
    Configuration config = new Configuration();
    KEPT_OPTIONS.stream()
        .filter(options::containsKey)
        .forEach(key -> config.setString(key, options.get(key)));
    config.setString("restart-strategy.type", "none");
    for (String key : ADDRESS_OPTIONS) {
      config.setString(key, LOOPBACK);
    }
    config.setString("rest.bind-port", "0");
    config.setString("web.submit.enable", "false");

    // Rows keep their order only within one task.
    for (Transformation<?> sink : sinks) {
      sink.getTransitivePredecessors().forEach(step -> step.setParallelism(1));
    }
    JobGraph job =
        new StreamExecutionEnvironment(config, loader)
            .generateStreamGraph(sinks)
            .getJobGraph(loader, null);
    job.setClasspaths(jars);

    MiniClusterConfiguration onLoopback =
        new MiniClusterConfiguration.Builder()
            .setConfiguration(config)
            .setCommonBindAddress(LOOPBACK)
            .build();
    MiniCluster cluster = new MiniCluster(onLoopback);
    try {
      cluster.start();
      cluster.executeJobBlocking(job);
    } finally {
      cluster.close();
    }
  }
}
