package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.Refusal;
import flinksql.plan.Operator;
import flinksql.plan.OperatorGraph;
import flinksql.plan.PlanNode;
import flinksql.reflection.FlinkInternals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.RowType;

/**
 * Sets the parallelism of single operators, and rewires the edges around them.
 *
 * <p>Flink planned those edges for equal parallelism. Its own way to bridge a difference is to deal
 * rows out in turn, which lets an update overtake the row that it replaces.
 */
final class Rescaling {
  /** What the planner puts before a connector's own operators. They pass table rows on. */
  private static final Set<String> BEFORE_SINK =
      Set.of(
          "constraint-validator",
          "constraint-enforcer",
          "upsert-materialize",
          "timestamp-inserter",
          "row-kind-setter");

  private final OperatorGraph graph;
  private final Map<Operator, ResourceEntry> causes = new HashMap<>();
  private final List<StreamEdge> edges = new ArrayList<>();

  private Rescaling(OperatorGraph graph) {
    this.graph = graph;
    graph.operators().forEach(operator -> edges.addAll(operator.streamNode().getInEdges()));
    edges.removeIf(edge -> !isForward(edge) && !bridgesDifference(edge));
  }

  static void apply(OperatorGraph graph, Map<Operator, ResourceEntry> entries, Findings findings) {
    Rescaling rescaling = new Rescaling(graph);
    entries.forEach(
        (operator, entry) ->
            ResourcesFile.reporting(findings, () -> rescaling.rescale(operator, entry)));
    rescaling.spreadWithinNodes();
    for (StreamEdge edge : rescaling.edges) {
      ResourcesFile.reporting(findings, () -> rescaling.rewire(edge));
    }
  }

  private void rescale(Operator operator, ResourceEntry entry) {
    if (entry.parallelism == null) {
      return;
    }
    if (operator.isSingleton() && entry.parallelism > 1) {
      throw refusal(entry, "%s can only run as one task. Remove its parallelism.", operator.name());
    }
    if (operator.maxParallelism() > 0 && entry.parallelism > operator.maxParallelism()) {
      throw refusal(
          entry,
          "%s can run as at most %d tasks, the job's pipeline.max-parallelism.",
          operator.name(),
          operator.maxParallelism());
    }
    causes.put(operator, entry);
    graph.streamGraph().setParallelism(operator.streamNode().getId(), entry.parallelism, true);
  }

  /** A committer follows its writer, and likewise all that a node joined one to one. */
  private void spreadWithinNodes() {
    for (int settled = 0; settled < causes.size(); ) {
      settled = causes.size();
      for (StreamEdge edge : edges) {
        if (isForward(edge) && isInternal(edge)) {
          follow(graph.targetOf(edge), graph.sourceOf(edge));
          follow(graph.sourceOf(edge), graph.targetOf(edge));
        }
      }
    }
  }

  private void follow(Operator follower, Operator leader) {
    if (causes.containsKey(leader) && !causes.containsKey(follower) && !follower.isSingleton()) {
      causes.put(follower, causes.get(leader));
      graph.streamGraph().setParallelism(follower.streamNode().getId(), leader.parallelism(), true);
    }
  }

  private void rewire(StreamEdge edge) {
    Operator from = graph.sourceOf(edge);
    Operator to = graph.targetOf(edge);
    if (!causes.containsKey(from) && !causes.containsKey(to)) {
      return;
    }
    if (from.parallelism() != to.parallelism()) {
      if (isForward(edge) || keyOf(from, to) != null) {
        edge.setPartitioner(redistribution(edge, from, to));
      }
    } else if (!isForward(edge) && !isInternal(edge) && !graph.plan().isBatch()) {
      edge.setPartitioner(new ForwardPartitioner<>());
    }
    List<StreamEdge> inputs = to.streamNode().getInEdges();
    // As Flink decides it, except inside a connector, which may have ruled it out.
    if (inputs.stream()
        .map(StreamEdge::getPartitioner)
        .anyMatch(way -> way.isPointwise() || way.isBroadcast())) {
      inputs.forEach(input -> input.setSupportsUnalignedCheckpoints(false));
    } else if (!isInternal(edge)) {
      inputs.forEach(input -> input.setSupportsUnalignedCheckpoints(true));
    }
  }

  private StreamPartitioner<?> redistribution(StreamEdge edge, Operator from, Operator to) {
    if (isForward(edge) && mustStayForward(edge, from, to)) {
      throw refusal(
          causes.getOrDefault(to, causes.get(from)),
          "%s (parallelism %d) needs each row from the task of %s (parallelism %d) that made it. Give both the same parallelism.",
          to.name(),
          to.parallelism(),
          from.name(),
          from.parallelism());
    }
    int[] key = keyOf(from, to);
    return key == null
        ? new RebalancePartitioner<>()
        : new KeyGroupStreamPartitioner<>(
            FlinkInternals.keySelector(
                graph.plan().planner(), key, from.transformation().getOutputType()),
            KeyGroupRangeAssignment.DEFAULT_LOWER_BOUND_MAX_PARALLELISM);
  }

  private boolean mustStayForward(StreamEdge edge, Operator from, Operator to) {
    if (to.isKeyed() || edge.getExchangeMode() == StreamExchangeMode.BATCH || asksForForward(to)) {
      return true;
    }
    if (isInternal(edge)) {
      return to.parallelism() > 1 && to.node().isUpdating();
    }
    // A batch plan leaves out an exchange where an earlier one has put the rows in place.
    return graph.plan().isBatch() && !to.node().isSink() && followsExchange(from.node());
  }

  /** The columns whose equal values must reach the same task, or null if any task will do. */
  private int[] keyOf(Operator from, Operator to) {
    if (to.parallelism() == 1 || isInternal(from, to)) {
      return null;
    }
    if (to.node().isSink() && !awaitsMaterializer(to)) {
      for (ContextResolvedTable table : to.node().tables()) {
        ResolvedSchema schema = table.getResolvedSchema();
        if (schema.getPrimaryKey().isPresent()) {
          RowType physical = (RowType) schema.toPhysicalRowDataType().getLogicalType();
          return schema.getPrimaryKey().get().getColumns().stream()
              .mapToInt(physical::getFieldIndex)
              .toArray();
        }
      }
    }
    if (!from.node().isUpdating()) {
      return null;
    }
    // Without a key, a retraction names its row by all of its columns.
    int[] upsertKey = from.node().upsertKey();
    return upsertKey != null
        ? upsertKey
        : IntStream.range(0, from.transformation().getOutputType().getArity()).toArray();
  }

  /** Up to the materializer, a sink's rows are in order by the query's key and not by its own. */
  private boolean awaitsMaterializer(Operator operator) {
    return operator.streamNode().getOutEdges().stream()
        .map(graph::targetOf)
        .anyMatch(next -> next.role().equals("upsert-materialize") || awaitsMaterializer(next));
  }

  private static boolean followsExchange(PlanNode node) {
    return node.isExchange() || node.inputs().stream().anyMatch(Rescaling::followsExchange);
  }

  private static boolean asksForForward(Operator operator) {
    return operator.transformation() != null
        && operator.transformation().getInputs().stream()
            .anyMatch(
                input ->
                    input instanceof PartitionTransformation
                        && ((PartitionTransformation<?>) input).getPartitioner()
                            instanceof ForwardPartitioner);
  }

  private boolean isInternal(StreamEdge edge) {
    return isInternal(graph.sourceOf(edge), graph.targetOf(edge));
  }

  /** What passes between the two is their node's or their connector's own business. */
  private static boolean isInternal(Operator from, Operator to) {
    return from.node() == to.node() && !BEFORE_SINK.contains(from.role());
  }

  private static boolean isForward(StreamEdge edge) {
    return edge.getPartitioner() instanceof ForwardPartitioner;
  }

  private boolean bridgesDifference(StreamEdge edge) {
    return edge.getPartitioner() instanceof RebalancePartitioner
        && graph.sourceOf(edge).parallelism() != graph.targetOf(edge).parallelism();
  }

  private static Refusal refusal(ResourceEntry entry, String format, Object... values) {
    return new Refusal(
        "invalid-parallelism",
        String.format(Locale.ROOT, format, values),
        entry.positionOf("parallelism"));
  }
}
