package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.Position;
import flinksql.plan.Operator;
import flinksql.plan.OperatorGraph;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.streaming.api.graph.GlobalStreamExchangeMode;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;

/**
 * A resources file, applied to a job. It changes the finished stream graph, where no operator takes
 * over the slot sharing group of its input any more.
 */
public final class Sizing {
  private final OperatorGraph graph;
  private final Map<Operator, ResourceEntry> entries;
  private final Findings findings;

  public Sizing(
      OperatorGraph graph, ResourcesFile file, Map<String, String> bindings, Findings findings) {
    this.graph = graph;
    this.findings = findings;
    entries = EntryMatcher.match(file, graph.operators(), bindings, findings);
    Rescaling.apply(graph, entries, findings);
    entries.forEach(
        (operator, entry) -> {
          if (entry.chainStrategy != null) {
            operator.streamNode().getOperatorFactory().setChainingStrategy(entry.chainStrategy);
          }
        });
    Map<String, ResourceProfile> groups = new HashMap<>();
    for (Operator operator : graph.operators()) {
      SlotSize size = slotSizeOf(operator);
      if (size != null) {
        operator.streamNode().setSlotSharingGroup(size.groupName());
        groups.put(size.groupName(), size.toProfile());
        checkSlot(operator, size, sizingEntryOf(operator).positionOf("resource"));
      }
    }
    if (!groups.isEmpty()) {
      graph.streamGraph().setSlotSharingGroupResource(groups);
    }
  }

  /** Null if no entry selects it. */
  public ResourceEntry entryOf(Operator operator) {
    return entries.get(operator);
  }

  /** Null in the cluster's default slots. */
  public SlotSize slotSizeOf(Operator operator) {
    ResourceEntry entry = sizingEntryOf(operator);
    return entry == null ? null : entry.size;
  }

  /**
   * Its uid when the jar runs alone: the one from an entry that names it, else Flink's, or null.
   */
  public String launcherUidOf(Operator operator) {
    Operator named =
        operator.writer() == null || givenUid(operator) != null ? operator : operator.writer();
    String given = givenUid(named);
    if (given == null) {
      return operator.flinkUid();
    }
    // Flink derives a committer's uid from its writer's.
    boolean derived = named.flinkUid() != null && operator.flinkUid() != null;
    return named == operator
        ? given
        : derived ? operator.flinkUid().replace(named.flinkUid(), given) : null;
  }

  private String givenUid(Operator operator) {
    ResourceEntry entry = entries.get(operator);
    return entry == null || EntryMatcher.isUidOf(operator, entry.uid) ? null : entry.uid;
  }

  /** The entry of a sink also sizes the operators that Flink expands it to. */
  private ResourceEntry sizingEntryOf(Operator operator) {
    ResourceEntry own = entries.get(operator);
    return own != null && own.size != null ? own : entries.get(operator.writer());
  }

  private void checkSlot(Operator operator, SlotSize size, Position position) {
    StreamGraph streamGraph = graph.streamGraph();
    if (graph.plan().isBatch()
        && streamGraph.getGlobalStreamExchangeMode()
            != GlobalStreamExchangeMode.ALL_EDGES_BLOCKING) {
      findings.error(
          "sized-slots-need-blocking",
          "A batch job with sized slots can deadlock unless execution.batch-shuffle-mode is ALL_EXCHANGES_BLOCKING.",
          position);
    }
    if (size.hasManagedMemory()) {
      return;
    }
    StreamNode node = operator.streamNode();
    String remedy =
        " Add \"managed\", or take a profile that has some: stateful, large, xlarge or join_heavy.";
    String backend = streamGraph.getJobConfiguration().get(StateBackendOptions.STATE_BACKEND);
    if (node.getManagedMemoryOperatorScopeUseCaseWeights().values().stream()
            .anyMatch(weight -> weight > 0)
        || node.getManagedMemorySlotScopeUseCases().contains(ManagedMemoryUseCase.PYTHON)) {
      findings.error(
          "no-managed-memory",
          operator.name() + " works in managed memory, and fails in a slot without any." + remedy,
          position);
    } else if (operator.isKeyed() && backend.matches("(?i).*(rocksdb|forst).*")) {
      findings.warning(
          "no-state-cache",
          operator.name()
              + " keeps its state on disk, and gets no cache in a slot without managed memory."
              + remedy,
          position);
    }
  }
}
