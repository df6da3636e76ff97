package flinksql.catalog;

import java.util.Map;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;

/** Takes the place of an external catalog in a SQL test. */
public final class EmptyCatalog extends GenericInMemoryCatalog {
  public EmptyCatalog(String name, Map<String, String> options) {
    super(name, options.getOrDefault("default-database", DEFAULT_DB));
  }

  /** Or Flink 1.20 would refuse a table without a connector, as a lake's tables are. */
  @Override
  public boolean supportsManagedTable() {
    return false;
  }
}
