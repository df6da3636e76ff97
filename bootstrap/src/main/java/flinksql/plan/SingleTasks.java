package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.util.function.Function;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * A lake's committer always runs as one task. It is chained to its writer only while that is one
 * task too, and a snapshot records the chain's maximum parallelism for it. Flink would refuse that
 * number after scaling, though it means nothing without keyed state.
 */
public final class SingleTasks {
  private SingleTasks() {}

  /**
   * Records for each the number of its new chain, as provider/verdicts/key-groups.ts expects. Tells
   * whether any changed. {@code saved} gives null for an operator that restores nothing.
   */
  public static boolean refit(OperatorGraph graph, Function<Operator, OperatorState> saved) {
    boolean changed = false;
    for (Operator operator : graph.operators()) {
      OperatorState state = saved.apply(operator);
      if (state != null && state.getParallelism() == 1 && isSingleTask(operator, graph)) {
        int count = keyGroupsOf(graph.chainHeadOf(operator), graph, saved);
        changed |= count != state.getMaxParallelism();
        FlinkInternals.setMaxParallelism(state, count);
      }
    }
    return changed;
  }

  private static boolean isSingleTask(Operator operator, OperatorGraph graph) {
    if (operator.isKeyed() || operator.parallelism() != 1) {
      return false;
    }
    return operator.maxParallelism() == 1
        || operator.streamNode().getInEdges().stream()
            .map(graph::sourceOf)
            .anyMatch(input -> input.node() == operator.node() && isSingleTask(input, graph));
  }

  private static int keyGroupsOf(
      Operator head, OperatorGraph graph, Function<Operator, OperatorState> saved) {
    if (head.maxParallelism() > 0) {
      return head.maxParallelism();
    }
    return graph.operators().stream()
        .filter(other -> graph.chainHeadOf(other) == head && !isSingleTask(other, graph))
        .map(saved)
        .filter(state -> state != null)
        .map(OperatorState::getMaxParallelism)
        .findFirst()
        .orElse(KeyGroupRangeAssignment.computeDefaultMaxParallelism(head.parallelism()));
  }
}
