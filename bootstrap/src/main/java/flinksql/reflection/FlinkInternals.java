package flinksql.reflection;

import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectWriter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;

/**
 * All reflection into Flink.
 *
 * <p>A distribution hides the planner's and Calcite's classes behind a loader of their own, so
 * their objects are typed {@code Object} here: a "rel" is Calcite's {@code RelNode}, a "node"
 * Flink's {@code ExecNode}. Every use that has another reason gives it.
 */
public final class FlinkInternals {
  private static final String PLAN = "org.apache.flink.table.planner.plan.";
  private static final String EXEC = PLAN + "nodes.exec.";
  private static final List<String> PARTS_OF_A_NODE =
      List.of(
          EXEC + "spec.",
          PLAN + "abilities.",
          PLAN + "utils.",
          "org.apache.flink.table.planner.functions.bridging.",
          "org.apache.calcite.rex.",
          "org.apache.calcite.rel.core.AggregateCall");

  private static final List<String> PARTS_OF_A_REL =
      List.of(
          "org.apache.calcite.rel.logical.", "org.apache.calcite.rex.", PLAN + "nodes.calcite.");

  private FlinkInternals() {}

  /** The method has another return type from Flink 2 on. */
  public static CatalogTable tableOf(CreateTableOperation creation) {
    return Members.call(creation, "getCatalogTable");
  }

  /**
   * Flink 1.20 obeys a job's restart options, but its REST API and web UI show a strategy only if
   * it is also set through classes that Flink 2 no longer has. Those cannot hold a limit on
   * exponential attempts, so such a job stays as it is.
   */
  public static void showRestartStrategy(ExecutionConfig execution, Configuration options) {
    if (EnvironmentInformation.getVersion().startsWith("1.")
        && !options.contains(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS)) {
      Class<?> strategies =
          Members.load(execution, "org.apache.flink.api.common.restartstrategy.RestartStrategies");
      Members.<Optional<?>>call(strategies, "fromConfiguration", options)
          .ifPresent(strategy -> Members.call(execution, "setRestartStrategy", strategy));
    }
  }

  // The steps of Planner.translate, which shows none of its results on the way. Its public sibling
  // compilePlan refuses batch jobs on 1.20 and any node that it cannot write.

  public static List<Object> toRels(Planner planner, List<ModifyOperation> operations) {
    Members.call(planner, "beforeTranslation");
    List<Object> rels = new ArrayList<>();
    operations.forEach(operation -> rels.add(Members.call(planner, "translateToRel", operation)));
    return rels;
  }

  public static List<Object> optimize(Planner planner, List<Object> rels) {
    Object optimized = Members.call(planner, "optimize", toScala(planner, rels));
    return Members.call(scalaConverters(planner), "seqAsJavaList", optimized);
  }

  public static Object toExecGraph(Planner planner, List<Object> rels) {
    return Members.call(planner, "translateToExecNodeGraph", toScala(planner, rels), false);
  }

  /**
   * For its lineage, Flink 2.0 casts each table's catalog to a class, which a proxy cannot extend.
   * It wants only the name, and the connectors have been made by now.
   */
  public static List<Transformation<?>> toTransformations(Planner planner, Object execGraph) {
    Map<ContextResolvedTable, Catalog> proxies = new IdentityHashMap<>();
    if (EnvironmentInformation.getVersion().matches("2\\.[01]\\..*")) {
      for (ContextResolvedTable table : tablesOf(execGraph)) {
        table
            .getCatalog()
            .filter(catalog -> Proxy.isProxyClass(catalog.getClass()))
            .ifPresent(catalog -> proxies.put(table, catalog));
      }
    }
    try {
      for (ContextResolvedTable table : proxies.keySet()) {
        Members.set(
            table, "catalog", new GenericInMemoryCatalog(table.getIdentifier().getCatalogName()));
      }
      return new ArrayList<>(
          Members.<List<Transformation<?>>>call(planner, "translateToPlan", execGraph));
    } finally {
      proxies.forEach((table, catalog) -> Members.set(table, "catalog", catalog));
    }
  }

  private static List<ContextResolvedTable> tablesOf(Object execGraph) {
    List<Object> nodes = new ArrayList<>(rootNodes(execGraph));
    for (int next = 0; next < nodes.size(); next++) {
      Stream.concat(inputsOfNode(nodes.get(next)).stream(), fusedNodes(nodes.get(next)).stream())
          .filter(node -> !nodes.contains(node))
          .forEach(nodes::add);
    }
    return nodes.stream()
        .flatMap(node -> partsOf(node).stream())
        .filter(ContextResolvedTable.class::isInstance)
        .map(ContextResolvedTable.class::cast)
        .collect(Collectors.toList());
  }

  /** The table environment turns transformations into a stream graph only to run it at once. */
  public static Executor executorOf(TableEnvironmentImpl tables) {
    return Members.get(tables, "execEnv");
  }

  /** The loader that also holds the jars of {@code ADD JAR}. */
  public static ClassLoader userClassLoader(Planner planner) {
    return Members.get(planner, "classLoader");
  }

  private static Object toScala(Planner planner, List<Object> list) {
    return Members.call(scalaConverters(planner), "asScalaBuffer", list);
  }

  private static Class<?> scalaConverters(Planner planner) {
    return Members.load(planner, "scala.collection.JavaConverters");
  }

  // Rels.

  public static String explain(Object rel) {
    return Members.call(Members.load(rel, "org.apache.calcite.plan.RelOptUtil"), "toString", rel);
  }

  public static List<Object> inputsOfRel(Object rel) {
    return Members.call(rel, "getInputs");
  }

  /**
   * The options of each scan's hints, also in subqueries. Flink 1.20 keeps them only on the rel.
   */
  public static Map<ContextResolvedTable, Map<String, String>> hintsOfScans(Object logicalRel) {
    Map<ContextResolvedTable, Map<String, String>> hints = new IdentityHashMap<>();
    for (Object part :
        Members.reachable(logicalRel, name -> PARTS_OF_A_REL.stream().anyMatch(name::startsWith))) {
      if (part.getClass().getSimpleName().equals("LogicalTableScan")) {
        Object table = Members.call(part, "getTable");
        if (table.getClass().getSimpleName().equals("TableSourceTable")) {
          hints.put(Members.call(table, "contextResolvedTable"), hintedOptions(part));
        }
      }
    }
    return hints;
  }

  public static Map<String, String> hintedOptions(Object tableRel) {
    Class<?> hints = Members.load(tableRel, "org.apache.flink.table.planner.hint.FlinkHints");
    return Members.call(hints, "getHintedOptions", Members.<Object>get(tableRel, "hints"));
  }

  public static boolean isInsertOnly(Object streamRel) {
    return Members.call(
        Members.load(streamRel, PLAN + "utils.ChangelogPlanUtils"), "isInsertOnly", streamRel);
  }

  /** The shortest key by which all changes to a row keep their order, or null. */
  public static int[] upsertKey(Object rel) {
    Object query =
        Members.call(
            Members.load(rel, PLAN + "metadata.FlinkRelMetadataQuery"),
            "reuseOrCreate",
            Members.<Object>call(Members.call(rel, "getCluster"), "getMetadataQuery"));
    Set<?> keys = Members.call(query, "getUpsertKeys", rel);
    return keys == null || keys.isEmpty()
        ? null
        : Members.call(Members.load(rel, PLAN + "utils.UpsertKeyUtil"), "getSmallestKey", keys);
  }

  public static KeySelector<RowData, RowData> keySelector(
      Planner planner, int[] key, TypeInformation<?> rowType) {
    Class<?> selectors = Members.load(planner, PLAN + "utils.KeySelectorUtil");
    return Members.call(selectors, "getRowDataSelector", userClassLoader(planner), key, rowType);
  }

  // Nodes.

  public static List<Object> rootNodes(Object execGraph) {
    return Members.call(execGraph, "getRootNodes");
  }

  public static List<Object> inputsOfNode(Object node) {
    List<Object> inputs = new ArrayList<>();
    Members.<List<?>>call(node, "getInputEdges")
        .forEach(edge -> inputs.add(Members.call(edge, "getSource")));
    return inputs;
  }

  /** The nodes that a batch plan has fused into this one. */
  public static List<Object> fusedNodes(Object node) {
    boolean fused = node.getClass().getSimpleName().equals("BatchExecMultipleInput");
    return fused ? Members.get(node, "memberExecNodes") : List.of();
  }

  /** Null for a kind of node that compiled plans do not support. */
  public static String typeOf(Object node) {
    return Members.get(Members.get(node, "context"), "name");
  }

  /** Flink numbers nodes from a static counter, which other jobs in this JVM move at any time. */
  public static void renumber(Object node, int id) {
    Members.set(node, "context", Members.call(Members.get(node, "context"), "withId", id));
  }

  public static String descriptionOf(Object node) {
    return Members.get(node, "description");
  }

  /**
   * A description repeats the values of hints, and becomes part of the operator's in the web UI.
   */
  public static void describe(Object node, String description) {
    Members.set(node, "description", description);
  }

  public static Transformation<?> transformationOf(Object node) {
    return Members.get(node, "transformation");
  }

  /** Nodes share no interface for the tables and functions that they use, so look through them. */
  public static List<Object> partsOf(Object node) {
    return Members.reachable(node, name -> PARTS_OF_A_NODE.stream().anyMatch(name::startsWith));
  }

  /** The file system connector has no way to plan a batch write without making its folder. */
  public static void redirectFileSink(Object sinkNode, Supplier<Path> folder) {
    Object sink = Members.get(Members.get(sinkNode, "tableSinkSpec"), "tableSink");
    if (sink.getClass().getSimpleName().equals("FileSystemTableSink")) {
      Members.set(sink, "path", new org.apache.flink.core.fs.Path(folder.get().toUri()));
    }
  }

  /** The connector of a scan. */
  public static ScanTableSource scanSourceOf(Object node) {
    return Members.get(Members.get(node, "tableSourceSpec"), "tableSource");
  }

  /** Writes nodes and schemas as a compiled plan does. Flink 2.0 renamed the class. */
  public static ObjectWriter planWriter(Planner planner) {
    Object context = Members.call(planner, "createSerdeContext");
    String serde = EXEC + "serde.";
    return planner.getClass().getResource("/" + serde.replace('.', '/') + "JsonSerdeUtil.class")
            != null
        ? Members.call(
            Members.load(planner, serde + "JsonSerdeUtil"), "createObjectWriter", context)
        : Members.call(
            Members.load(planner, serde + "CompiledPlanSerdeUtil"),
            "createJsonObjectWriter",
            context);
  }

  /** A type strategy tells its types only to the call of a function. */
  public static List<Object> partsOfTypeStrategy(Object strategy) {
    return Members.reachable(
        strategy, name -> name.startsWith("org.apache.flink.table.types.inference."));
  }

  // The stream graph and the job.

  /** The getter is not public on 1.20. Not positive where Flink derives it. */
  public static int maxParallelism(StreamNode operator) {
    return Members.get(operator, "maxParallelism");
  }

  /** A connector may put a secret into a name, which has no setter. */
  public static void rename(StreamNode operator, String name) {
    Members.set(operator, "operatorName", name);
  }

  /** Flink compiles generated code at submission with the loader that it started the program in. */
  public static void useClassLoader(StreamExecutionEnvironment environment, ClassLoader loader) {
    Members.set(environment, "userClassloader", loader);
  }

  /** Flink's hash of a uid. It takes it from a Guava whose package differs between versions. */
  public static Function<String, OperatorID> uidHasher() {
    String hashing =
        Arrays.stream(StreamGraphHasherV2.class.getDeclaredMethods())
            .flatMap(method -> Arrays.stream(method.getParameterTypes()))
            .filter(type -> type.getSimpleName().equals("HashFunction"))
            .findFirst()
            .orElseThrow()
            .getPackageName();
    Object murmur =
        Members.call(
            Members.load(new StreamGraphHasherV2(), hashing + ".Hashing"), "murmur3_128", 0);
    return uid -> {
      Object hash = Members.call(murmur, "hashString", uid, StandardCharsets.UTF_8);
      return new OperatorID(Members.<byte[]>call(hash, "asBytes"));
    };
  }

  /** The field has no setter, and the constructor differs between 1.20 and 2.x. */
  public static void setMaxParallelism(OperatorState state, int maxParallelism) {
    Members.set(state, "maxParallelism", maxParallelism);
  }

  /** The method that copies state under another id differs between 1.20 and 2.x. */
  public static void reassign(OperatorState state, OperatorID id) {
    Members.set(state, "operatorID", id);
  }
}
