package flinksql.rebuild;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.aggregate.GroupAggFunction;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/**
 * A shadow's group aggregate, of whose rows only the latest count. Once it has passed on more
 * updates than it has keys, it drops them, and gives every key's row before the next snapshot. A
 * key's insert and its delete always pass.
 */
final class MutedAggregate extends KeyedProcessOperator<RowData, RowData, RowData> {
  /** For each task. A snapshot waits while their rows go out. */
  private static final long MOST_KEYS = 1_000_000;

  /** So many that no deletes bring them below the limit. */
  private static final long UNCOUNTED = Long.MAX_VALUE / 2;

  private final Muting muting;
  private transient AggregateRows rows;

  private MutedAggregate(Muting muting) {
    super(muting);
    this.muting = muting;
  }

  /** One that works in mini-batches stays as it is, since it gives few updates anyway. */
  static void install(StreamNode node) {
    Object function = AggregateInternals.functionOf(node);
    if (function instanceof GroupAggFunction) {
      Muting muting = new Muting((GroupAggFunction) function);
      AggregateInternals.setOperator(node, new MutedAggregate(muting));
    }
  }

  @Override
  public void open() throws Exception {
    super.open();
    rows = new AggregateRows(muting.function, getKeyedStateBackend());
    long keys = rows.countUpTo(MOST_KEYS);
    muting.keys = keys < MOST_KEYS ? keys : UNCOUNTED;
  }

  @Override
  public void processElement(StreamRecord<RowData> record) throws Exception {
    super.processElement(record);
    if (muting.keys > MOST_KEYS) {
      finish();
    } else if (muting.updates > muting.keys) {
      muting.isOn = true;
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    finish();
  }

  @Override
  public void finish() throws Exception {
    if (muting.isOn) {
      rows.emit(output);
    }
    muting.isOn = false;
    muting.updates = 0;
  }

  private static final class Muting extends KeyedProcessFunction<RowData, RowData, RowData> {
    final GroupAggFunction function;
    transient boolean isOn;
    transient long keys;

    /** Since the last snapshot. */
    transient long updates;

    private transient Collector<RowData> out;
    private transient Collector<RowData> filter;

    Muting(GroupAggFunction function) {
      this.function = function;
    }

    @Override
    public void open(OpenContext context) throws Exception {
      function.setRuntimeContext(getRuntimeContext());
      function.open(context);
      filter =
          new Collector<>() {
            @Override
            public void collect(RowData row) {
              pass(row);
            }

            @Override
            public void close() {}
          };
    }

    @Override
    public void processElement(RowData row, Context context, Collector<RowData> out)
        throws Exception {
      this.out = out;
      function.processElement(row, context, filter);
    }

    private void pass(RowData row) {
      RowKind kind = row.getRowKind();
      if (kind == RowKind.INSERT || kind == RowKind.DELETE) {
        keys += kind == RowKind.INSERT ? 1 : -1;
        out.collect(row);
      } else if (!isOn) {
        updates++;
        out.collect(row);
      }
    }

    @Override
    public void close() throws Exception {
      function.close();
    }
  }
}
