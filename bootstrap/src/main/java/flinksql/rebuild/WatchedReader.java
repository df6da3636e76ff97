package flinksql.rebuild;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;

/** Tells its enumerator where it is, and shows the findings to provider/targets/job-metrics.ts. */
class WatchedReader<T, S extends SourceSplit> implements SourceReader<T, S> {
  SourceReader<T, S> reader;
  final SourceReaderContext context;
  private final Backlog.Kind kind;
  private volatile Backlog.Reading reading = Backlog.Reading.NONE;

  WatchedReader(SourceReader<T, S> reader, SourceReaderContext context, Backlog.Kind kind) {
    this.reader = reader;
    this.context = context;
    this.kind = kind;
    context.metricGroup().gauge("rebuildReadUpTo", () -> reading.readUpTo);
    context.metricGroup().gauge("rebuildShare", () -> reading.share);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (!(event instanceof WatchedEnumerator.Question)) {
      reader.handleSourceEvents(event);
      return;
    }
    WatchedEnumerator.Question question = (WatchedEnumerator.Question) event;
    reading = question.lastReading;
    limit(question.limits);
    context.sendSourceEventToCoordinator(new WatchedEnumerator.Answer(question.round, positions()));
  }

  /** For a reader that keeps to cuts. Null while there is none. */
  void limit(Map<String, Long> limits) {}

  /** Taking a snapshot changes nothing in a reader that commits no offsets. */
  Map<String, Long> positions() {
    Map<String, Long> positions = new HashMap<>();
    reader
        .snapshotState(0)
        .forEach(split -> positions.put(kind.idOf(split), kind.positionOf(split)));
    return positions;
  }

  @Override
  public void start() {
    reader.start();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
    try {
      return reader.pollNext(output);
    } catch (Exception e) {
      context.sendSourceEventToCoordinator(new WatchedEnumerator.Failing());
      throw e;
    }
  }

  @Override
  public List<S> snapshotState(long checkpointId) {
    return reader.snapshotState(checkpointId);
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return reader.isAvailable();
  }

  @Override
  public void addSplits(List<S> splits) {
    reader.addSplits(splits);
  }

  @Override
  public void notifyNoMoreSplits() {
    reader.notifyNoMoreSplits();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    reader.notifyCheckpointComplete(checkpointId);
  }

  @Override
  public void pauseOrResumeSplits(Collection<String> pause, Collection<String> resume) {
    reader.pauseOrResumeSplits(pause, resume);
  }

  @Override
  public void close() throws Exception {
    reader.close();
  }
}
