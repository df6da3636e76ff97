package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.graph.StreamingJobGraphGenerator;
import org.apache.flink.streaming.api.transformations.SinkTransformation;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;

/** The stream graph of a plan, in which each operator is traced to the node that it came from. */
public final class OperatorGraph {
  /** Flink hands a sink's uid to the writer that it expands it to, and leaves no other trace. */
  private static final String SINK_MARK = "flinksql-sink-";

  private final OptimizedPlan plan;
  private final StreamGraph graph;
  private final Map<Integer, PlanNode> owners = new HashMap<>();
  private final Map<Integer, Transformation<?>> transformations = new HashMap<>();
  private final Map<String, Transformation<?>> sinksByUid = new HashMap<>();
  private final Map<Integer, Operator> byStreamId = new HashMap<>();
  private final List<Operator> operators;
  private final String tableNames;

  public OperatorGraph(OptimizedPlan plan) {
    this(plan, plan.nodes());
  }

  /** Of the nodes that are to run, which include their inputs. */
  public OperatorGraph(OptimizedPlan plan, Collection<PlanNode> running) {
    this.plan = plan;
    tableNames =
        plan.nodes().stream()
            .flatMap(node -> node.tables().stream())
            .map(table -> table.getIdentifier().asSummaryString())
            .collect(Collectors.joining("\n"));
    TableEnvironmentImpl tables = plan.script.tableEnvironment();
    List<Transformation<?>> roots =
        FlinkInternals.toTransformations(plan.planner(), plan.execGraph);
    plan.nodes().forEach(node -> claim(FlinkInternals.transformationOf(node.execNode), node));
    roots.removeIf(
        root -> owners.containsKey(root.getId()) && !running.contains(owners.get(root.getId())));
    graph =
        (StreamGraph)
            FlinkInternals.executorOf(tables)
                .createPipeline(roots, tables.getConfig().getConfiguration(), defaultJobName());

    List<StreamNode> streamNodes = new ArrayList<>(graph.getStreamNodes());
    streamNodes.sort(Comparator.comparingInt(StreamNode::getId));
    streamNodes.forEach(this::maskTexts);
    streamNodes.forEach(this::addIfWriter);
    streamNodes.forEach(this::addIfMissing);
    operators =
        streamNodes.stream()
            .map(this::operatorOf)
            .sorted(Comparator.comparingInt(operator -> operator.node().id()))
            .collect(Collectors.toList());
    OperatorRoles.assign(
        operators, tables.getConfig().get(ExecutionConfigOptions.TABLE_EXEC_UID_FORMAT));
  }

  public OptimizedPlan plan() {
    return plan;
  }

  public StreamGraph streamGraph() {
    return graph;
  }

  /** In the order of their nodes. */
  public List<Operator> operators() {
    return operators;
  }

  public Operator sourceOf(StreamEdge edge) {
    return byStreamId.get(edge.getSourceId());
  }

  public Operator targetOf(StreamEdge edge) {
    return byStreamId.get(edge.getTargetId());
  }

  public Operator chainHeadOf(Operator operator) {
    List<StreamEdge> inputs = operator.streamNode().getInEdges();
    boolean chained =
        inputs.size() == 1 && StreamingJobGraphGenerator.isChainable(inputs.get(0), graph);
    return chained ? chainHeadOf(sourceOf(inputs.get(0))) : operator;
  }

  /** Null leaves Flink to derive the operator's state id from the shape of the graph. */
  public void setUid(Operator operator, String uid) {
    graph.setTransformationUID(operator.streamNode().getId(), uid);
  }

  public boolean isBounded() {
    return plan.isBatch() || operators.stream().noneMatch(Operator::isEndless);
  }

  boolean isBounded(PlanNode source) {
    return plan.isBatch()
        || operators.stream().noneMatch(each -> each.node() == source && each.isEndless());
  }

  private Operator operatorOf(StreamNode streamNode) {
    return byStreamId.get(streamNode.getId());
  }

  /** A node's transformations are those above its last one that no earlier node has claimed. */
  private void claim(Transformation<?> transformation, PlanNode node) {
    if (transformation == null || owners.putIfAbsent(transformation.getId(), node) != null) {
      return;
    }
    transformations.put(transformation.getId(), transformation);
    if (transformation instanceof SinkTransformation) {
      if (transformation.getUid() == null) {
        transformation.setUid(SINK_MARK + transformation.getId());
      }
      sinksByUid.put(transformation.getUid(), transformation);
    }
    transformation.getInputs().forEach(input -> claim(input, node));
  }

  private void addIfWriter(StreamNode streamNode) {
    Transformation<?> sink = sinksByUid.get(streamNode.getTransformationUID());
    if (sink != null) {
      Operator writer = add(streamNode, owners.get(sink.getId()), sink.getName());
      addExpansion(writer, writer);
    }
  }

  /** What else the sink became hangs together with its writer, and has no transformation. */
  private void addExpansion(Operator operator, Operator writer) {
    operator.writer = writer;
    List<Integer> neighbours = new ArrayList<>(operator.streamNode().getInEdgeIndices());
    neighbours.addAll(operator.streamNode().getOutEdgeIndices());
    for (int id : neighbours) {
      if (!owners.containsKey(id) && !byStreamId.containsKey(id)) {
        StreamNode neighbour = graph.getStreamNode(id);
        addExpansion(add(neighbour, writer.node(), neighbour.getOperatorName()), writer);
      }
    }
  }

  private void addIfMissing(StreamNode streamNode) {
    if (operatorOf(streamNode) != null) {
      return;
    }
    Transformation<?> transformation = transformations.get(streamNode.getId());
    if (transformation != null) {
      add(streamNode, owners.get(streamNode.getId()), transformation.getName());
    } else {
      add(
          streamNode,
          sourceOf(streamNode.getInEdges().get(0)).node(),
          streamNode.getOperatorName());
    }
  }

  private Operator add(StreamNode streamNode, PlanNode node, String name) {
    if (Objects.toString(streamNode.getTransformationUID()).contains(SINK_MARK)) {
      graph.setTransformationUID(streamNode.getId(), null);
    }
    Operator operator =
        new Operator(streamNode, node, transformations.get(streamNode.getId()), masked(name));
    byStreamId.put(streamNode.getId(), operator);
    return operator;
  }

  private void maskTexts(StreamNode streamNode) {
    FlinkInternals.rename(streamNode, masked(streamNode.getOperatorName()));
    streamNode.setOperatorDescription(masked(streamNode.getOperatorDescription()));
  }

  /** Only a connector's own texts can hold an option. The planner's bear a node's number. */
  private String masked(String text) {
    boolean byPlanner = text == null || text.matches("(?s)\\[\\d+]:.*|.*\\[\\d+](: \\w+)?");
    return byPlanner ? text : plan.script.maskName(text, tableNames);
  }

  private String defaultJobName() {
    return plan.nodes().stream()
        .filter(PlanNode::isSink)
        .flatMap(node -> node.tables().stream())
        .map(table -> table.getIdentifier().asSummaryString())
        .collect(Collectors.joining(",", "insert-into_", ""));
  }
}
