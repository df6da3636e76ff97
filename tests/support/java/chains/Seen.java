package chains;

import org.apache.flink.table.api.dataview.ListView;
import org.apache.flink.table.api.dataview.MapView;
import org.apache.flink.table.functions.AggregateFunction;
import org.apache.flink.table.functions.FunctionContext;

/** A user's aggregate with both kinds of view: each value in the order of its first sight, and how often it came. */
public final class Seen extends AggregateFunction<String, Seen.Values> {
  public static final class Values {
    public String lead = "seen";
    public ListView<Integer> order = new ListView<>();
    public MapView<Integer, Long> counts = new MapView<>();
  }

  /** Not serializable, so a function that was opened too early could not be submitted. */
  private Object opened;

  @Override
  public void open(FunctionContext context) {
    context.getMetricGroup().counter("seen" + System.identityHashCode(this));
    context.getJobParameter("any", null);
    opened = new Object();
  }

  @Override
  public Values createAccumulator() {
    return new Values();
  }

  public void accumulate(Values values, Integer value) throws Exception {
    if (value == null) {
      return;
    }
    Long count = values.counts.get(value);
    if (count == null) {
      values.order.add(value);
    }
    values.counts.put(value, count == null ? 1 : count + 1);
  }

  @Override
  public String getValue(Values values) {
    try {
      StringBuilder text = new StringBuilder(values.lead);
      for (Integer value : values.order.get()) {
        text.append(' ').append(value).append('x').append(values.counts.get(value));
      }
      return text.toString();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
