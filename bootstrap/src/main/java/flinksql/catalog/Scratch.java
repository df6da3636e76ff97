package flinksql.catalog;

import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.factories.Factory;

/**
 * Makes the throw-away catalogs of an overlay, in memory. Each holds one object, so that none ever
 * has to drop a table: a lake would delete the table's external folders, which are real.
 */
class Scratch {
  private final String name;
  private final UnaryOperator<CatalogBaseTable> resolve;

  Scratch(String name, UnaryOperator<CatalogBaseTable> resolve) {
    this.name = name;
    this.resolve = resolve;
  }

  Catalog holderFor(ObjectPath path, Object content) throws DatabaseAlreadyExistException {
    return new GenericInMemoryCatalog(name, path.getDatabaseName());
  }

  /** What a script creates, as its holder can take it without writing elsewhere. */
  Object harmless(Object content) {
    return content;
  }

  /** A copy that no longer points at the real table's folder. */
  CatalogBaseTable detached(CatalogBaseTable table) {
    return resolve.apply(table);
  }

  /** With the options that it will really have, so that this plan equals the next one. */
  CatalogBaseTable asIfReal(ObjectPath path, CatalogBaseTable table, String knownLocation) {
    return table;
  }

  /** Empty where the real catalog's factory can serve the holder's table. */
  Optional<Factory> factoryOf(Catalog holder) {
    return Optional.empty();
  }

  static Catalog withDatabase(Catalog holder, ObjectPath path)
      throws DatabaseAlreadyExistException {
    holder.createDatabase(path.getDatabaseName(), new CatalogDatabaseImpl(Map.of(), null), true);
    return holder;
  }
}
