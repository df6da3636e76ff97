package flinksql.options;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.configuration.ConfigOption;

/** The options that the Flink around this jar defines. Flink keeps no list of them. */
final class KnownOptions {
  /** By package, the classes that define options in any supported version. */
  private static final Map<String, String> HOLDERS =
      Map.ofEntries(
          Map.entry(
              "configuration",
              "Algorithm BatchExecution BlobServer Checkpointing Cleanup Cluster Core Deployment"
                  + " Event Execution ExternalResource HeartbeatManager HighAvailability"
                  + " HistoryServer JMXServer JobEventStore JobManager Metric"
                  + " NettyShuffleEnvironment Optimizer Pipeline QueryableState ResourceManager Rest"
                  + " RestartStrategy Rpc Security Sink SlowTaskDetector StateBackend StateChangelog"
                  + " StateLatencyTrack StateRecovery StateSizeTrack TaskManager Trace Web"),
          Map.entry("client.cli", "ArtifactFetch Client"),
          Map.entry("runtime.highavailability", "JobResultStore"),
          Map.entry("runtime.shuffle", "ShuffleService"),
          Map.entry("streaming.api.environment", "ExecutionCheckpointing"),
          Map.entry(
              "table.api.config",
              "ExecutionConfig MaterializedTableConfig OptimizerConfig TableConfig"),
          Map.entry("contrib.streaming.state", "RocksDB RocksDBConfigurable RocksDBNativeMetric"),
          Map.entry("contrib.streaming.state.sstmerge", "RocksDBManualCompaction"),
          Map.entry("state.rocksdb", "RocksDB RocksDBConfigurable RocksDBNativeMetric"),
          Map.entry("state.rocksdb.sstmerge", "RocksDBManualCompaction"),
          Map.entry("state.forst", "ForSt ForStConfigurable ForStNativeMetric"),
          Map.entry("yarn.configuration", "YarnConfig"),
          Map.entry("kubernetes.configuration", "KubernetesConfig"));

  /**
   * Keys with a free part, or of a module or connector that need not be where the job is planned.
   */
  private static final Pattern DEFINED_ELSEWHERE =
      Pattern.compile(
          "(yarn|kubernetes|containerized|s3a?|presto|fs|gs|hadoop|flink\\.hadoop|flink\\.yarn"
              + "|python|paimon|external-resource|metrics\\.reporter|traces\\.reporter"
              + "|events\\.reporter|state\\.backend\\.forst|state\\.changelog\\.dstl|dstl|job"
              + "|security\\.delegation\\.token\\.provider|table\\.exec\\.(hive|iceberg|emit)"
              + "|table\\.catalog-store|pipeline\\.global-job-parameters)\\..+"
              // The planner defines these among its own classes, which a distribution hides.
              + "|table\\.optimizer\\.(incremental-agg-enabled|cnf-nodes-limit|rows-per-local-agg"
              + "|join\\.null-filter-threshold|smj\\.remove-sort-enabled|semi-anti-join\\..+"
              + "|shuffle-by-partial-key-enabled|union-all-as-breakpoint-enabled"
              + "|reuse-optimize-block-with-digest-enabled)"
              + "|table\\.exec\\.(range-sort\\.enabled|local-hash-agg\\.adaptive\\..+)");

  /** Flink 1.20 still reads these old names, and Flink 2 would ignore them. */
  private static final Map<String, String> FORMER_NAMES =
      Map.of(
          "state.backend.rocksdb.checkpointdir", "state.backend.rocksdb.localdir",
          "table.exec.topn-cache-size", "table.exec.rank.topn-cache-size",
          "table.exec.deduplicate.insert-and-updateafter-sensitive.enabled",
              "table.exec.deduplicate.insert-update-after-sensitive-enabled",
          "table.exec.deduplicate.mini-batch.compact-changes.enabled",
              "table.exec.deduplicate.mini-batch.compact-changes-enabled",
          "table.optimizer.sql-to-rel.project.merge.enabled",
              "table.optimizer.sql2rel.project-merge.enabled");

  static final KnownOptions OF_THIS_FLINK = new KnownOptions();

  private final Map<String, ConfigOption<?>> byKey = new HashMap<>();
  private final Set<String> currentKeys = new HashSet<>();
  private final Map<String, Set<String>> successors = new HashMap<>();

  private KnownOptions() {
    HOLDERS.forEach(
        (folder, names) -> {
          for (String name : names.split(" ")) {
            fieldsOf("org.apache.flink." + folder + "." + name + "Options").forEach(this::add);
          }
        });
    FORMER_NAMES.forEach((former, current) -> successors.putIfAbsent(former, Set.of(current)));
  }

  private static List<Field> fieldsOf(String className) {
    try {
      return List.of(Class.forName(className).getFields());
    } catch (ClassNotFoundException | LinkageError notInThisFlink) {
      return List.of();
    }
  }

  private void add(Field field) {
    if (field.getType() != ConfigOption.class || !Modifier.isStatic(field.getModifiers())) {
      return;
    }
    ConfigOption<?> option;
    try {
      option = (ConfigOption<?>) field.get(null);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(field + " is public", e);
    }
    if (field.isAnnotationPresent(Deprecated.class)
        || field.getDeclaringClass().isAnnotationPresent(Deprecated.class)) {
      byKey.putIfAbsent(option.key(), option);
      return;
    }
    byKey.put(option.key(), option);
    currentKeys.add(option.key());
    option
        .fallbackKeys()
        .forEach(
            old ->
                successors.computeIfAbsent(old.getKey(), key -> new HashSet<>()).add(option.key()));
  }

  /** An old key that several options still read has no one new name, and stays as it is. */
  String currentName(String key) {
    Set<String> names = successors.getOrDefault(key, Set.of());
    return names.size() == 1 && !currentKeys.contains(key) ? names.iterator().next() : key;
  }

  /** The options that read this key. */
  List<ConfigOption<?>> readersOf(String key) {
    if (byKey.containsKey(key)) {
      return List.of(byKey.get(key));
    }
    List<ConfigOption<?>> readers = new ArrayList<>();
    successors.getOrDefault(key, Set.of()).forEach(name -> readers.add(byKey.get(name)));
    return readers;
  }

  boolean isKnown(String key) {
    return !readersOf(key).isEmpty() || DEFINED_ELSEWHERE.matcher(key).matches();
  }

  Set<String> keys() {
    Set<String> keys = new HashSet<>(byKey.keySet());
    keys.addAll(successors.keySet());
    return keys;
  }
}
