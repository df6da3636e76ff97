package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import flinksql.script.LoadedScript;
import flinksql.script.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.delegation.Planner;

/** What Flink's optimiser makes of a script's writes. */
public final class OptimizedPlan {
  final LoadedScript script;
  final Object execGraph;
  private final List<Object> logicalRels;
  private final List<PlanNode> nodes = new ArrayList<>();
  private final List<PlanNode> sinks = new ArrayList<>();
  private final Map<Object, PlanNode> byExecNode = new IdentityHashMap<>();

  private final Map<ContextResolvedTable, Map<String, String>> scanHints = new IdentityHashMap<>();

  public OptimizedPlan(LoadedScript script) {
    this.script = script;
    logicalRels = FlinkInternals.toRels(planner(), script.operations());
    for (int i = 0; i < logicalRels.size(); i++) {
      WindowInputs.requireOneEach(logicalRels.get(i), script.writes().get(i).position());
    }
    logicalRels.forEach(rel -> scanHints.putAll(FlinkInternals.hintsOfScans(rel)));
    List<Object> rels = FlinkInternals.optimize(planner(), logicalRels);
    execGraph = FlinkInternals.toExecGraph(planner(), rels);
    List<Object> roots = FlinkInternals.rootNodes(execGraph);
    for (int i = 0; i < roots.size(); i++) {
      sinks.add(visit(roots.get(i), rels.get(i)));
    }
  }

  /** Inputs come before their readers. */
  public List<PlanNode> nodes() {
    return nodes;
  }

  /** The nodes that these writes need. Each write must have a sink of its own. */
  public Set<PlanNode> nodesOf(List<Write> writes) {
    Set<PlanNode> needed = new HashSet<>();
    writes.forEach(write -> needed.add(sinks.get(script.writes().indexOf(write))));
    for (int i = nodes.size() - 1; i >= 0; i--) {
      if (needed.contains(nodes.get(i))) {
        needed.addAll(nodes.get(i).inputs());
      }
    }
    return needed;
  }

  public Planner planner() {
    return script.tableEnvironment().getPlanner();
  }

  public boolean isBatch() {
    return script.isBatch();
  }

  /**
   * The options that the table's connector is given there: the table's own, under those of hints.
   */
  public Map<String, String> optionsOf(ContextResolvedTable table, PlanNode node) {
    Map<String, String> options = new HashMap<>(table.getResolvedTable().getOptions());
    options.putAll(
        node.isSink() ? node.hintedSinkOptions() : scanHints.getOrDefault(table, Map.of()));
    return options;
  }

  /** The writes before optimisation, which neither the clock nor the tables' contents affect. */
  String logicalText() {
    return PlanNode.renumberCorrelations(
        logicalRels.stream()
            .flatMap(rel -> FlinkInternals.explain(rel).lines())
            .map(PlanNode::withoutHints)
            .collect(Collectors.joining("\n")));
  }

  /** A streaming plan has a rel for each node. A batch plan is rewritten, and only its sinks do. */
  private PlanNode visit(Object execNode, Object rel) {
    PlanNode known = byExecNode.get(execNode);
    if (known != null) {
      return known;
    }
    List<PlanNode> inputs = new ArrayList<>();
    for (Object input : FlinkInternals.inputsOfNode(execNode)) {
      inputs.add(
          visit(input, isBatch() ? null : FlinkInternals.inputsOfRel(rel).get(inputs.size())));
    }
    PlanNode node = new PlanNode(execNode, rel, nodes.size() + 1, inputs);
    nodes.add(node);
    byExecNode.put(execNode, node);
    return node;
  }
}
