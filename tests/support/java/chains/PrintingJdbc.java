package chains;

import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.print.table.PrintTableSinkFactory;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Stands in for the JDBC sink, which likewise stores nothing and takes upserts. The print sink asks
 * for every retraction, so it alone would never show the plans that an upsert sink gets.
 */
public final class PrintingJdbc implements DynamicTableSinkFactory {
  @Override
  public String factoryIdentifier() {
    return "jdbc";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context table) {
    String identifier = table.getCatalogTable().getOptions().get("print-identifier");
    Context printing =
        new FactoryUtil.DefaultDynamicTableContext(
            table.getObjectIdentifier(),
            table
                .getCatalogTable()
                .copy(Map.of("connector", "print", "print-identifier", identifier)),
            Map.of(),
            table.getConfiguration(),
            table.getClassLoader(),
            table.isTemporary());
    return new Upserts(new PrintTableSinkFactory().createDynamicTableSink(printing));
  }

  private record Upserts(DynamicTableSink print) implements DynamicTableSink {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
      return ChangelogMode.upsert();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      return print.getSinkRuntimeProvider(context);
    }

    @Override
    public DynamicTableSink copy() {
      return new Upserts(print.copy());
    }

    @Override
    public String asSummaryString() {
      return "JDBC";
    }
  }
}
