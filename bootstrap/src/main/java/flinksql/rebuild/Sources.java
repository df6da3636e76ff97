package flinksql.rebuild;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import flinksql.submit.LaunchException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.streaming.api.graph.StreamNode;

/** A job's sources, and what they need beyond their options in order to read history. */
final class Sources {
  /** The job's own, but for those of the older kind. */
  final Map<Operator, Source<?, ?, ?>> all = new LinkedHashMap<>();

  private final JsonNode request;

  /** By the id of a source in the stream graph. Earlier SQL has none. */
  private final Map<Integer, Long> startTimes = new HashMap<>();

  Sources(CompiledJob job, JsonNode request) {
    this.request = request;
    for (Operator operator : job.graph().operators()) {
      Source<?, ?, ?> source = GraphInternals.sourceOf(operator.streamNode());
      if (source != null) {
        all.put(operator, source);
        startTimes.put(operator.streamNode().getId(), requestOf(operator).path("from").asLong());
      }
    }
  }

  /** Its {@code SourceRequest} of provider/planner/manifest.ts. */
  JsonNode requestOf(Operator operator) {
    return request.path("sources").path(String.valueOf(operator.node().id()));
  }

  /** For a replay. */
  void orderFiles() {
    all.forEach(
        (operator, source) -> {
          if (source instanceof FileSource) {
            order(source, operator.streamNode(), false);
          }
        });
  }

  /** For a source of a shadow. {@code cuts} is null for one that may read on. */
  Backlog.Kind backlogOf(Source<?, ?, ?> source, StreamNode node, Cuts cuts) {
    if (source == null) {
      throw cannotWatch(node);
    }
    if (source instanceof FileSource) {
      order(source, node, cuts != null);
      boolean ends = source.getBoundedness() == Boundedness.BOUNDED;
      return cuts != null
          ? new FileCut.UpToCuts((FileSource<?>) source, cuts)
          : new FileBacklog.OfFiles(ends, request.path("oneReader").asBoolean());
    }
    if (ConsumerInternals.readsKafka(source)) {
      // Earlier SQL may go on from a job that has no position yet, or one that retention has
      // passed.
      if (all.containsValue(source)) {
        ConsumerInternals.failOnLostMessages(source);
      }
      return new KafkaBacklog.OfTopics(source, cuts);
    }
    if (cuts == null && PaimonInternals.readsPaimon(source)) {
      return new PaimonBacklog.OfSnapshots();
    }
    if (cuts == null && CdcInternals.readsMySql(source)) {
      return new MySqlBacklog.OfBinlog();
    }
    if (cuts == null && CdcInternals.readsPostgres(source)) {
      return new PostgresBacklog.OfSlot(source);
    }
    throw cannotWatch(node);
  }

  /** Of the sources of the older kind, only a list of values needs no watching: it ends at once. */
  static boolean isValues(StreamNode node) {
    Object format = node.getInputFormat();
    return format != null && format.getClass().getSimpleName().equals("ValuesInputFormat");
  }

  private void order(Source<?, ?, ?> files, StreamNode node, boolean hasCuts) {
    long from = startTimes.getOrDefault(node.getId(), 0L);
    GraphInternals.setAssigner(files, splits -> new OldestFirst(splits, from, hasCuts));
  }

  private static LaunchException cannotWatch(StreamNode node) {
    return new LaunchException(
        "A rebuild cannot tell how far " + node.getOperatorName() + " has read.");
  }
}
