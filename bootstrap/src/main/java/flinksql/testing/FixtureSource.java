package flinksql.testing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.RuntimeConverter;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Gives a test's rows in place of a table, to a scan and to a lookup alike. */
final class FixtureSource
    implements ScanTableSource,
        LookupTableSource,
        SupportsReadingMetadata,
        SupportsWatermarkPushDown,
        SupportsSourceWatermark {
  private final StandIns standIns;
  private Shape shape;
  private WatermarkStrategy<RowData> watermarks = WatermarkStrategy.noWatermarks();

  FixtureSource(StandIns standIns, Shape shape) {
    this.standIns = standIns;
    this.shape = shape;
  }

  /** Any query takes inserts, so the source has updates only if its rows do. */
  @Override
  public ChangelogMode getChangelogMode() {
    Shape whole = shape.withMetadata(new ArrayList<>(shape.metadataTypes().keySet()));
    List<Row> rows = standIns.peek(whole);
    boolean inserts = rows.stream().allMatch(row -> row.getKind() == RowKind.INSERT);
    if (inserts && whole.finalRows(rows).size() == rows.size()) {
      return ChangelogMode.insertOnly();
    }
    return shape.primaryKey().length > 0 ? ChangelogMode.upsert() : ChangelogMode.all();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    DataStructureConverter converter = context.createDataStructureConverter(shape.dataType());
    TypeInformation<RowData> type = context.createTypeInformation(shape.dataType());
    return new DataStreamScanProvider() {
      @Override
      public DataStream<RowData> produceDataStream(
          ProviderContext provider, StreamExecutionEnvironment environment) {
        return environment
            .fromSequence(0, 0)
            .flatMap(new Emit(standIns.read(shape), converter), type)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.forGenerator(afterEachRow(watermarks)));
      }

      @Override
      public boolean isBounded() {
        return true;
      }
    };
  }

  @Override
  public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
    return LookupFunctionProvider.of(
        new Lookup(
            shape.finalRows(standIns.read(shape)),
            context.createDataStructureConverter(shape.dataType()),
            shape.rowType(),
            Arrays.stream(context.getKeys()).mapToInt(path -> path[0]).toArray()));
  }

  @Override
  public Map<String, DataType> listReadableMetadata() {
    return shape.metadataTypes();
  }

  @Override
  public void applyReadableMetadata(List<String> keys, DataType producedType) {
    shape = shape.withMetadata(keys);
  }

  @Override
  public boolean supportsMetadataProjection() {
    return false;
  }

  @Override
  public void applyWatermark(WatermarkStrategy<RowData> strategy) {
    watermarks = strategy;
  }

  /** The connector's own watermarks are unknown here, so only the end of the input gives one. */
  @Override
  public void applySourceWatermark() {}

  @Override
  public DynamicTableSource copy() {
    FixtureSource copy = new FixtureSource(standIns, shape);
    copy.watermarks = watermarks;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "fixture rows";
  }

  /** Flink advances watermarks by the clock, which would make rows late in some runs only. */
  private static WatermarkGeneratorSupplier<RowData> afterEachRow(
      WatermarkStrategy<RowData> strategy) {
    return context ->
        new WatermarkGenerator<>() {
          private final WatermarkGenerator<RowData> declared =
              strategy.createWatermarkGenerator(context);

          @Override
          public void onEvent(RowData row, long timestamp, WatermarkOutput output) {
            declared.onEvent(row, timestamp, output);
            declared.onPeriodicEmit(output);
          }

          @Override
          public void onPeriodicEmit(WatermarkOutput output) {}
        };
  }

  private static List<RowData> convert(List<Row> rows, DataStructureConverter converter) {
    converter.open(RuntimeConverter.Context.create(Thread.currentThread().getContextClassLoader()));
    return rows.stream()
        .map(row -> (RowData) converter.toInternal(row))
        .collect(Collectors.toList());
  }

  private static final class Emit implements FlatMapFunction<Long, RowData> {
    private final List<Row> rows;
    private final DataStructureConverter converter;

    Emit(List<Row> rows, DataStructureConverter converter) {
      this.rows = rows;
      this.converter = converter;
    }

    @Override
    public void flatMap(Long start, Collector<RowData> output) {
      convert(rows, converter).forEach(output::collect);
    }
  }

  /** Flink generates code that calls it, so it is public. */
  public static final class Lookup extends LookupFunction {
    private final List<Row> rows;
    private final DataStructureConverter converter;
    private final RowType type;
    private final int[] keys;
    private transient List<RowData> table;

    Lookup(List<Row> rows, DataStructureConverter converter, RowType type, int[] keys) {
      this.rows = rows;
      this.converter = converter;
      this.type = type;
      this.keys = keys;
    }

    @Override
    public void open(FunctionContext context) {
      table = convert(rows, converter);
    }

    @Override
    public Collection<RowData> lookup(RowData key) {
      return table.stream()
          .filter(row -> IntStream.range(0, keys.length).allMatch(at -> matches(row, key, at)))
          .collect(Collectors.toList());
    }

    private boolean matches(RowData row, RowData key, int at) {
      var keyType = type.getTypeAt(keys[at]).copy(true);
      Object wanted = RowData.createFieldGetter(keyType, at).getFieldOrNull(key);
      Object stored = RowData.createFieldGetter(keyType, keys[at]).getFieldOrNull(row);
      return wanted != null && Objects.deepEquals(wanted, stored);
    }
  }
}
