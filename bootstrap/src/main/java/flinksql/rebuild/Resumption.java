package flinksql.rebuild;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import flinksql.reflection.FlinkInternals;
import flinksql.restore.Savepoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.graph.StreamNode;

/** Has a shadow's copy of the running SQL go on from that job's savepoint, and read no history. */
final class Resumption {
  private Resumption() {}

  /**
   * {@code running} is planned from {@code manifest}, and the shadow has taken its operators over.
   * Where those might not fit the state, they are left to read history.
   */
  static void apply(CompiledJob shadow, CompiledJob running, JsonNode manifest, JsonNode request)
      throws IOException {
    Configuration options = (Configuration) shadow.script().environment().getConfiguration();
    List<StreamNode> aggregates = new ArrayList<>();
    for (JsonNode node : request.get("resumed")) {
      running.graph().operators().stream()
          .filter(operator -> operator.node().id() == node.asInt())
          .forEach(operator -> aggregates.add(operator.streamNode()));
    }
    if (options.contains(StateRecoveryOptions.SAVEPOINT_PATH)
        || !running.description().fingerprint().equals(manifest.get("fingerprint").asText())
        || aggregates.stream().anyMatch(node -> AggregateInternals.functionOf(node) == null)) {
      return;
    }
    Function<String, OperatorID> idOf = FlinkInternals.uidHasher();
    Map<OperatorID, OperatorID> newIds = new HashMap<>();
    for (Operator operator : running.graph().operators()) {
      StreamNode node = operator.streamNode();
      if (shadow.graph().streamGraph().getStreamNode(node.getId()) == node) {
        String uid = manifest.get("uids").get(operator.id()).asText();
        newIds.put(idOf.apply(uid), idOf.apply(node.getTransformationUID()));
      }
    }
    Savepoint savepoint = new Savepoint(request.get("snapshot").asText(), shadow.classLoader());
    if (savepoint.states().keySet().containsAll(newIds.keySet())) {
      savepoint.reassign(newIds);
      options.set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint.writeCopy(savepoint.id()));
      aggregates.forEach(ResumedAggregate::install);
    }
  }
}
