package chains;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** Holds the sources' own counters, which the REST API shows only seconds later. */
public final class RecordsRead implements MetricReporterFactory, MetricReporter {
  private static final Map<String, List<Counter>> BY_JOB = new ConcurrentHashMap<>();

  static boolean isReporting(JobID job) {
    return BY_JOB.containsKey(job.toString());
  }

  static long by(JobID job) {
    return BY_JOB.getOrDefault(job.toString(), List.of()).stream()
        .mapToLong(Counter::getCount)
        .sum();
  }

  static void forget(JobID job) {
    BY_JOB.remove(job.toString());
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    if (name.equals("numRecordsIn")
        && group.getAllVariables().getOrDefault("<operator_name>", "").startsWith("Source: ")) {
      BY_JOB
          .computeIfAbsent(
              group.getAllVariables().get("<job_id>"), job -> new CopyOnWriteArrayList<>())
          .add((Counter) metric);
    }
  }

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
