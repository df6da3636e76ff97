package flinksql.catalog;

import flinksql.connectors.Connectors;
import flinksql.secrets.Passwords;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.factories.DynamicTableFactory.Context;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Serves {@code 'connector' = 'iceberg'} through the table's catalog. Iceberg's own factory creates
 * a missing table as the job is planned, which a preview must not.
 */
public final class IcebergConnector implements Connectors.Detour {
  private final ScratchFolders folders;
  private boolean used;

  /** {@code folders} is null if a missing table is to be created. */
  public IcebergConnector(ScratchFolders folders) {
    this.folders = folders;
  }

  public boolean wasUsed() {
    return used;
  }

  @Override
  public <T> T create(Factory found, Context context, BiFunction<Factory, Context, T> creation) {
    if (!found.factoryIdentifier().equals("iceberg")) {
      return creation.apply(found, context);
    }
    used = true;
    ResolvedCatalogTable table = context.getCatalogTable();
    Map<String, String> options = IcebergCatalogs.flattened(table.getOptions());
    if (!options.containsKey("catalog-name")) {
      throw new ValidationException("Missing required options are:\n\ncatalog-name");
    }
    ObjectIdentifier own = context.getObjectIdentifier();
    ObjectIdentifier id =
        ObjectIdentifier.of(
            options.get("catalog-name"),
            options.getOrDefault("catalog-database", own.getDatabaseName()),
            options.getOrDefault("catalog-table", own.getObjectName()));
    Catalog catalog = holderOf(id, table, options, context.getClassLoader());
    try {
      return creation.apply(
          catalog.getFactory().orElseThrow(),
          new FactoryUtil.DefaultDynamicTableContext(
              id,
              table,
              context.getEnrichmentOptions(),
              context.getConfiguration(),
              context.getClassLoader(),
              context.isTemporary()));
    } finally {
      catalog.close();
    }
  }

  /** A catalog that has the table. */
  private Catalog holderOf(
      ObjectIdentifier id,
      ResolvedCatalogTable table,
      Map<String, String> options,
      ClassLoader loader) {
    String name = id.getCatalogName();
    Catalog catalog =
        folders == null
            ? IcebergInternals.catalog(name, options, loader)
            : IcebergCatalogs.forReading(name, options, folders, loader);
    if (catalog.tableExists(id.toObjectPath())) {
      return catalog;
    }
    // The options become the table's properties, which all its readers see.
    Map<String, String> properties = new HashMap<>(table.getOptions());
    properties
        .entrySet()
        .removeIf(each -> !Passwords.mask(each.getKey(), each.getValue()).equals(each.getValue()));
    if (folders != null) {
      catalog.close();
      catalog = IcebergCatalogs.scratch(name, options, folders, loader);
      properties = IcebergScratch.withoutPlaces(properties);
    }
    createIn(catalog, id.toObjectPath(), table.copy(properties));
    return catalog;
  }

  private static void createIn(Catalog catalog, ObjectPath path, ResolvedCatalogTable table) {
    try {
      if (!catalog.databaseExists(path.getDatabaseName())) {
        catalog.createDatabase(
            path.getDatabaseName(), new CatalogDatabaseImpl(new HashMap<>(), null), true);
      }
    } catch (DatabaseAlreadyExistException e) {
      throw new CatalogException(e);
    }
    IcebergInternals.createTable(catalog, path, table);
  }
}
