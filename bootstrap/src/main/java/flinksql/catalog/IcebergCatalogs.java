package flinksql.catalog;

import flinksql.connectors.Jdbc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.Catalog;

/** Opens Iceberg's catalogs for a preview, in which nothing may be written. */
final class IcebergCatalogs {
  /** In each table of a catalog, as JSON: the catalog's options, for {@code CREATE TABLE LIKE}. */
  static final String SOURCE_CATALOG = "src-catalog";

  private static final String CATALOG_OPTIONS = "catalog-props";
  private static final ObjectMapper JSON = new ObjectMapper();

  private IcebergCatalogs() {}

  static boolean isCatalog(Map<String, String> options, ClassLoader loader) {
    return "iceberg".equals(options.get("type")) && IcebergInternals.isPresent(loader);
  }

  /** A catalog that is not set up yet is read as an empty one. */
  static Catalog forReading(
      String name, Map<String, String> options, ScratchFolders folders, ClassLoader loader) {
    Map<String, String> harmless = new LinkedHashMap<>(options);
    if (options.getOrDefault("catalog-impl", "").endsWith(".JdbcCatalog")) {
      if (Jdbc.lacksTable(options, "iceberg_tables", loader)) {
        return scratch(name, options, folders, loader);
      }
      // Either would have it change its own tables as it opens.
      harmless.put("jdbc.init-catalog-tables", "false");
      harmless.remove("jdbc.schema-version");
    }
    Catalog real = IcebergInternals.catalog(name, harmless, loader);
    if ("hadoop".equalsIgnoreCase(options.get("catalog-type")) && lacksWarehouse(real)) {
      real.close();
      return scratch(name, options, folders, loader);
    }
    return real;
  }

  private static boolean lacksWarehouse(Catalog catalog) {
    try {
      catalog.listDatabases();
      return false;
    } catch (RuntimeException e) {
      if (e.getClass().getSimpleName().equals("NoSuchNamespaceException")) {
        return true;
      }
      throw e;
    }
  }

  /** An empty catalog that gives its tables the same defaults. */
  static Catalog scratch(
      String name, Map<String, String> options, ScratchFolders folders, ClassLoader loader) {
    Map<String, String> own = new HashMap<>(options);
    own.keySet()
        .removeIf(
            key -> !key.matches("default-database|table-(default|override)\\.(?!.*\\.path$).*"));
    own.put("catalog-type", "hadoop");
    own.put("warehouse", folders.nextMade());
    return IcebergInternals.catalog(name, own, loader);
  }

  /** The table's options, naming these as its catalog's. */
  static Map<String, String> withCatalog(Map<String, String> table, Map<String, String> catalog) {
    Map<String, String> options = new HashMap<>(table);
    options.computeIfPresent(
        SOURCE_CATALOG,
        (key, text) -> {
          ObjectNode json = parse(text);
          catalog.forEach(json.putObject(CATALOG_OPTIONS)::put);
          return json.toString();
        });
    return options;
  }

  /** The options of a table that was made {@code LIKE} one of a catalog, with the catalog's. */
  static Map<String, String> flattened(Map<String, String> table) {
    Map<String, String> options = new HashMap<>();
    if (table.containsKey(SOURCE_CATALOG)) {
      ObjectNode json = parse(table.get(SOURCE_CATALOG));
      json.remove(CATALOG_OPTIONS)
          .fields()
          .forEachRemaining(field -> options.put(field.getKey(), field.getValue().asText()));
      json.fields()
          .forEachRemaining(field -> options.put(field.getKey(), field.getValue().asText()));
    }
    options.putAll(table);
    options.remove(SOURCE_CATALOG);
    return options;
  }

  private static ObjectNode parse(String text) {
    try {
      return JSON.readValue(text, ObjectNode.class);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
