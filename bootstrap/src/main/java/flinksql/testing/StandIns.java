package flinksql.testing;

import static org.apache.flink.table.api.config.TableConfigOptions.LOCAL_TIME_ZONE;

import flinksql.findings.Findings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.types.Row;

/** Takes the place of every connector, and notes the tables that the job uses. */
final class StandIns implements DynamicTableSourceFactory, DynamicTableSinkFactory {
  private final List<ListedRows> given;
  private final Findings findings;
  private final Map<ObjectIdentifier, Shape> sources = new LinkedHashMap<>();
  private final Map<ObjectIdentifier, Shape> sinks = new LinkedHashMap<>();

  StandIns(List<ListedRows> given, Findings findings) {
    this.given = given;
    this.findings = findings;
  }

  /** The tables that the job reads, once it is translated. */
  Map<ObjectIdentifier, Shape> sources() {
    return sources;
  }

  Map<ObjectIdentifier, Shape> sinks() {
    return sinks;
  }

  /** A table's rows while the planner is at work, which may yet find that it needs none. */
  List<Row> peek(Shape shape) {
    return rowsOf(shape, new Findings());
  }

  List<Row> read(Shape shape) {
    sources.put(shape.table, shape);
    return rowsOf(shape, findings);
  }

  void write(Shape shape) {
    sinks.put(shape.table, shape);
  }

  private List<Row> rowsOf(Shape shape, Findings complaints) {
    return given.stream()
        .filter(listed -> listed.names(shape.table))
        .findFirst()
        .map(listed -> listed.changelog(shape, complaints))
        .orElseGet(ArrayList::new);
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new FixtureSource(this, shapeOf(context));
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return new CollectingSink(this, shapeOf(context));
  }

  private static Shape shapeOf(Context context) {
    TableConfig config = TableConfig.getDefault();
    config.set(LOCAL_TIME_ZONE, context.getConfiguration().get(LOCAL_TIME_ZONE));
    return new Shape(
        context.getObjectIdentifier(),
        context.getCatalogTable().getResolvedSchema(),
        config.getLocalTimeZone(),
        List.of());
  }

  @Override
  public String factoryIdentifier() {
    return "flinksql-test";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }
}
