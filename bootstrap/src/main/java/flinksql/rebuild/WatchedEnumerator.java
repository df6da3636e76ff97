package flinksql.rebuild;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.file.src.impl.ContinuousFileSplitEnumerator;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.function.FunctionWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks all readers for their splits, round after round, and has the backlog measured. A question
 * arrives after the splits that were sent before it, so each split is seen here or at a reader.
 */
final class WatchedEnumerator<S extends SourceSplit, C> implements SplitEnumerator<S, C> {
  private static final Logger LOG = LoggerFactory.getLogger(WatchedEnumerator.class);
  private static final long ROUND_MILLIS = 200;

  static final class Question implements SourceEvent {
    final long round;
    final Backlog.Reading lastReading;
    final Map<String, Long> limits;

    Question(long round, Backlog.Reading lastReading, Map<String, Long> limits) {
      this.limits = limits;
      this.round = round;
      this.lastReading = lastReading;
    }
  }

  static final class Answer implements SourceEvent {
    final long round;
    final Map<String, Long> positions;

    Answer(long round, Map<String, Long> positions) {
      this.round = round;
      this.positions = positions;
    }
  }

  /** A question that a failed task refuses would stand in Flink's records in place of its cause. */
  static final class Failing implements SourceEvent {}

  private final SplitEnumeratorContext<S> context;
  private final Backlog backlog;
  private final SplitEnumerator<S, C> enumerator;
  private final Set<Integer> failing = new HashSet<>();
  private volatile Backlog.Reading reading = Backlog.Reading.NONE;
  private long round;

  /** Null between rounds. */
  private Backlog.Measurement measurement;

  /** Lists a folder out of turn. Null for other sources, which might find a split twice. */
  private Runnable listing;

  private boolean isListing;
  private Set<Integer> awaited;
  private Map<String, Long> positions;

  WatchedEnumerator(
      SplitEnumeratorContext<S> context,
      Backlog backlog,
      FunctionWithException<SplitEnumeratorContext<S>, SplitEnumerator<S, C>, Exception> creation)
      throws Exception {
    this.context = context;
    this.backlog = backlog;
    enumerator = creation.apply(watchedContext());
  }

  @Override
  public void start() {
    enumerator.start();
    context.callAsync(() -> null, (nothing, failure) -> ask(), 0, ROUND_MILLIS);
  }

  /** From any thread. */
  long readUpTo() {
    return reading.readUpTo;
  }

  /** From any thread: begins a round and a listing now, unless they are under way. */
  void hurry() {
    context.runInCoordinatorThread(
        () -> {
          ask();
          if (listing != null && !isListing) {
            isListing = true;
            listing.run();
          }
        });
  }

  private void ask() {
    boolean allRun =
        failing.isEmpty() && context.registeredReaders().size() >= context.currentParallelism();
    if (measurement != null || !allRun) {
      return;
    }
    try {
      measurement = backlog.begin(enumerator);
    } catch (Exception e) {
      throw new FlinkRuntimeException(e);
    }
    awaited = new HashSet<>(context.registeredReaders().keySet());
    positions = new HashMap<>();
    Question question = new Question(++round, reading, backlog.limits());
    try {
      awaited.forEach(reader -> context.sendEventToSourceReader(reader, question));
    } catch (RuntimeException readerIsGone) {
      endRound();
    }
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    if (event instanceof Failing) {
      failing.add(reader);
    } else if (!(event instanceof Answer)) {
      enumerator.handleSourceEvent(reader, event);
    } else if (((Answer) event).round == round) {
      positions.putAll(((Answer) event).positions);
      if (awaited.remove(reader) && awaited.isEmpty()) {
        measure(measurement, positions, round);
      }
    }
  }

  private void measure(Backlog.Measurement measuring, Map<String, Long> at, long ofRound) {
    context.callAsync(
        () -> measuring.from(at),
        (result, failure) -> {
          if (failure != null) {
            LOG.warn("Cannot tell how far the source has read.", failure);
          }
          if (ofRound == round) {
            reading = failure == null ? result : reading;
            endRound();
          }
        });
  }

  private void endRound() {
    round++;
    measurement = null;
  }

  /** A reader has failed, and goes back to a checkpoint. */
  @Override
  public void addSplitsBack(List<S> splits, int reader) {
    endRound();
    reading = Backlog.Reading.NONE;
    enumerator.addSplitsBack(splits, reader);
  }

  @Override
  public void addReader(int reader) {
    endRound();
    failing.remove(reader);
    enumerator.addReader(reader);
  }

  @Override
  public void handleSplitRequest(int reader, String host) {
    enumerator.handleSplitRequest(reader, host);
  }

  @Override
  public C snapshotState(long checkpointId) throws Exception {
    return enumerator.snapshotState(checkpointId);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    enumerator.notifyCheckpointComplete(checkpointId);
  }

  @Override
  public void close() throws IOException {
    try (backlog) {
      enumerator.close();
    }
  }

  /** A proxy, since the interface grows with Flink's versions. */
  @SuppressWarnings("unchecked")
  private SplitEnumeratorContext<S> watchedContext() {
    return (SplitEnumeratorContext<S>)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {SplitEnumeratorContext.class},
            (proxy, method, arguments) -> forward(method, arguments));
  }

  /** What an enumerator has called again and again is its search for new input. */
  @SuppressWarnings("unchecked")
  private Object forward(Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("callAsync") && arguments.length == 4) {
      Callable<Object> search = (Callable<Object>) arguments[0];
      BiConsumer<Object, Throwable> intake = (BiConsumer<Object, Throwable>) arguments[1];
      Callable<Tuple2<Long, Object>> timed =
          () -> Tuple2.of(System.currentTimeMillis(), search.call());
      BiConsumer<Tuple2<Long, Object>, Throwable> noting =
          (found, failure) -> {
            intake.accept(failure == null ? found.f1 : null, failure);
            if (failure == null) {
              backlog.discovered(found.f0);
            }
          };
      context.callAsync(timed, noting, (Long) arguments[2], (Long) arguments[3]);
      if (enumerator instanceof ContinuousFileSplitEnumerator) {
        listing =
            () -> context.callAsync(timed, noting.andThen((found, failure) -> isListing = false));
      }
      return null;
    }
    try {
      return method.invoke(context, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
