package flinksql.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.factories.Factory;

/** Iceberg's connector loads each table from its catalog, so a preview's tables need real ones. */
final class IcebergScratch extends Scratch {
  private static final String METADATA_PATH = "write.metadata.path";
  private static final String SET_ASIDE = "flinksql." + METADATA_PATH;

  private final Supplier<Catalog> emptyCatalogs;

  IcebergScratch(
      String name, Supplier<Catalog> emptyCatalogs, UnaryOperator<CatalogBaseTable> resolve) {
    super(name, resolve);
    this.emptyCatalogs = emptyCatalogs;
  }

  /** Without the options by which a new table's metadata would go to a real folder. */
  static Map<String, String> withoutPlaces(Map<String, String> options) {
    Map<String, String> own = renamed(options, METADATA_PATH, SET_ASIDE);
    own.keySet().removeIf("location"::equalsIgnoreCase);
    return own;
  }

  @Override
  Catalog holderFor(ObjectPath path, Object content) throws DatabaseAlreadyExistException {
    return withDatabase(emptyCatalogs.get(), path);
  }

  @Override
  Object harmless(Object content) {
    return content instanceof CatalogTable
        ? ((CatalogTable) content).copy(withoutPlaces(((CatalogTable) content).getOptions()))
        : content;
  }

  @Override
  CatalogBaseTable detached(CatalogBaseTable table) {
    return (CatalogBaseTable) harmless(super.detached(table));
  }

  @Override
  CatalogBaseTable asIfReal(ObjectPath path, CatalogBaseTable table, String knownLocation) {
    return table.getOptions().containsKey(SET_ASIDE)
        ? ((CatalogTable) table).copy(renamed(table.getOptions(), SET_ASIDE, METADATA_PATH))
        : table;
  }

  @Override
  Optional<Factory> factoryOf(Catalog holder) {
    return holder.getFactory();
  }

  private static Map<String, String> renamed(Map<String, String> options, String from, String to) {
    Map<String, String> own = new HashMap<>(options);
    Optional.ofNullable(own.remove(from)).ifPresent(value -> own.put(to, value));
    return own;
  }
}
