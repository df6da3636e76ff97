package flinksql.restore;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import flinksql.plan.OperatorGraph;
import flinksql.plan.OptimizedPlan;
import flinksql.plan.TemporaryOptions;
import flinksql.reflection.FlinkInternals;
import flinksql.submit.LaunchException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.config.ExecutionConfigOptions;

/**
 * Works out under which ids the same SQL filed its state when something else started it.
 *
 * <p>Without uids, an id follows from the graph's shape, and so from parallelism and chaining. With
 * uids it holds a node's number, which depends on what that JVM had planned before. So plan the job
 * in each way that it may have run, until the savepoint fits.
 */
final class Adoption {
  private static final int MOST_EARLIER_NODES = 100_000;
  private static final String UID_GENERATION =
      ExecutionConfigOptions.TABLE_EXEC_UID_GENERATION.key();

  private final CompiledJob job;
  private final Savepoint savepoint;
  private final Function<String, OperatorID> hash = FlinkInternals.uidHasher();
  private final Map<String, Integer> offsets = new HashMap<>();

  Adoption(CompiledJob job, Savepoint savepoint) {
    this.job = job;
    this.savepoint = savepoint;
  }

  /**
   * Each operator's id in the savepoint. The job's own uids have to be assigned again afterwards.
   */
  Map<Operator, OperatorID> findStateIds() {
    Map<Operator, OperatorID> asItIs = RestoreCheck.stateIdsOf(job.graph());
    if (fits(asItIs)) {
      return asItIs;
    }
    List<Supplier<Map<Operator, OperatorID>>> ways = new ArrayList<>();
    for (Map<String, String> options : plainOptions()) {
      ways.add(() -> underPlainFlink(options));
    }
    ways.add(1, () -> idsIn(job.graph(), job.sizing()::launcherUidOf));
    return ways.stream()
        .map(Supplier::get)
        .filter(this::fits)
        .findFirst()
        .orElseThrow(
            () ->
                new LaunchException(
                    "The state in "
                        + savepoint.path
                        + " does not fit this script, so nothing was adopted. "
                        + "Give the very SQL that the job was started with, its SET statements and its resources file too."));
  }

  /** The likeliest first. */
  private List<Map<String, String>> plainOptions() {
    Set<Integer> parallelisms = new TreeSet<>(Comparator.reverseOrder());
    savepoint.states().values().forEach(state -> parallelisms.add(state.getParallelism()));
    // The job may have been rescaled by the adaptive scheduler; only "one or several" shapes it.
    List<Integer> tried = new ArrayList<>(parallelisms);
    Stream.of(1, 2).filter(parallelisms::add).forEach(tried::add);
    List<Map<String, String>> ways = new ArrayList<>();
    for (String chaining : List.of("true", "false")) {
      for (int parallelism : tried) {
        for (String uids : List.of("DISABLED", "ALWAYS")) {
          Map<String, String> options = new HashMap<>(CompiledJob.parallelismOptions(parallelism));
          options.put(PipelineOptions.OPERATOR_CHAINING.key(), chaining);
          options.put(UID_GENERATION, uids);
          ways.add(options);
        }
      }
    }
    return ways;
  }

  private Map<Operator, OperatorID> underPlainFlink(Map<String, String> options) {
    try (TemporaryOptions plain = new TemporaryOptions(job.script(), options)) {
      OperatorGraph graph = new OperatorGraph(new OptimizedPlan(job.script()));
      Map<Operator, OperatorID> ids = idsIn(graph, Operator::flinkUid);
      Map<String, Operator> twins = byPlace(graph);
      Map<Operator, OperatorID> found = new HashMap<>();
      byPlace(job.graph())
          .forEach((place, operator) -> found.put(operator, ids.get(twins.get(place))));
      return found;
    } catch (TableException impossible) {
      // Such as a sink whose own parallelism rules this one out. So the job did not run that way.
      return Map.of();
    }
  }

  private Map<Operator, OperatorID> idsIn(OperatorGraph graph, Function<Operator, String> uids) {
    int offset = offsetOf(graph, uids);
    graph
        .operators()
        .forEach(
            operator -> graph.setUid(operator, shifted(operator, uids.apply(operator), offset)));
    return RestoreCheck.stateIdsOf(graph);
  }

  /**
   * How many nodes had been numbered before this job's: the count at which all its uids show up.
   */
  private int offsetOf(OperatorGraph graph, Function<Operator, String> uids) {
    List<Operator> numbered =
        graph.operators().stream()
            .filter(
                operator ->
                    mustBeFound(operator)
                        && !Objects.equals(
                            shifted(operator, uids.apply(operator), 1), uids.apply(operator)))
            .collect(Collectors.toList());
    return offsets.computeIfAbsent(
        numbered.stream().map(uids).collect(Collectors.joining("\n")),
        key ->
            IntStream.rangeClosed(0, MOST_EARLIER_NODES)
                .filter(
                    offset ->
                        numbered.stream()
                            .allMatch(
                                operator ->
                                    savepoint
                                        .states()
                                        .containsKey(
                                            hash.apply(
                                                shifted(operator, uids.apply(operator), offset)))))
                .findFirst()
                .orElse(0));
  }

  /** A uid that a resources file gave is the same at any offset. */
  private static String shifted(Operator operator, String uid, int offset) {
    if (uid == null || !uid.equals(operator.flinkUid())) {
      return uid;
    }
    String number = String.valueOf(operator.node().id());
    int at = uid.indexOf(number);
    return at < 0
        ? uid
        : uid.substring(0, at)
            + (operator.node().id() + offset)
            + uid.substring(at + number.length());
  }

  /** All state finds an operator, and no operator that needs state would start without it. */
  private boolean fits(Map<Operator, OperatorID> ids) {
    return new HashSet<>(ids.values()).containsAll(savepoint.idsWithState())
        && job.graph().operators().stream()
            .filter(Adoption::mustBeFound)
            .allMatch(operator -> savepoint.states().containsKey(ids.get(operator)));
  }

  private static boolean mustBeFound(Operator operator) {
    return operator.isSource() || operator.isKeyed();
  }

  /** Roles come from uids, so two plannings of one job agree only on nodes and names. */
  private static Map<String, Operator> byPlace(OperatorGraph graph) {
    Map<String, Operator> places = new HashMap<>();
    for (Operator operator : graph.operators()) {
      String place = operator.node().id() + " " + operator.name();
      while (places.putIfAbsent(place, operator) != null) {
        place += "'";
      }
    }
    return places;
  }
}
