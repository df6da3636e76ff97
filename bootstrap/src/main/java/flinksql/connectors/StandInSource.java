package flinksql.connectors;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.types.DataType;

/** Lets Flink work out a view's columns without the connectors under it. It cannot be planned. */
final class StandInSource implements ScanTableSource, SupportsReadingMetadata {
  private final ResolvedSchema schema;

  StandInSource(ResolvedSchema schema) {
    this.schema = schema;
  }

  @Override
  public Map<String, DataType> listReadableMetadata() {
    Map<String, DataType> metadata = new LinkedHashMap<>();
    for (Column column : schema.getColumns()) {
      if (column instanceof Column.MetadataColumn) {
        String key = ((Column.MetadataColumn) column).getMetadataKey().orElse(column.getName());
        metadata.put(key, column.getDataType());
      }
    }
    return metadata;
  }

  @Override
  public void applyReadableMetadata(List<String> keys, DataType producedType) {}

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    return () -> true;
  }

  @Override
  public DynamicTableSource copy() {
    return this;
  }

  @Override
  public String asSummaryString() {
    return "stand-in";
  }
}
