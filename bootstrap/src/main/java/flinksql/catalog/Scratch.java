package flinksql.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;

/**
 * Makes the throw-away catalogs of an overlay. Each holds one object, so that none ever has to drop
 * a table: Paimon would delete the table's external folders, which are real.
 */
final class Scratch {
  private final String name;
  private final Map<String, String> options;
  private final PaimonPreview paimon;
  private final Function<Map<String, String>, Catalog> open;
  private final UnaryOperator<CatalogBaseTable> resolve;

  /** {@code paimon} is null for any other kind of catalog. */
  Scratch(
      String name,
      Map<String, String> options,
      PaimonPreview paimon,
      Function<Map<String, String>, Catalog> open,
      UnaryOperator<CatalogBaseTable> resolve) {
    this.name = name;
    this.options = options;
    this.paimon = paimon;
    this.open = open;
    this.resolve = resolve;
  }

  Catalog holderFor(ObjectPath path, Object content) throws DatabaseAlreadyExistException {
    boolean needsPaimon =
        paimon != null && (isPaimonTable(content) || PaimonPreview.isOnlyFiles(options));
    if (!needsPaimon) {
      return new GenericInMemoryCatalog(name, path.getDatabaseName());
    }
    Catalog holder = open.apply(paimon.forScratch(options));
    holder.createDatabase(path.getDatabaseName(), new CatalogDatabaseImpl(Map.of(), null), true);
    return holder;
  }

  private boolean isPaimonTable(Object content) {
    return paimon != null
        && content instanceof CatalogTable
        && ((CatalogTable) content)
            .getOptions()
            .getOrDefault("connector", "paimon")
            .equals("paimon");
  }

  /** A copy that no longer points at the real table's folder. */
  CatalogBaseTable detached(CatalogBaseTable table) {
    CatalogBaseTable resolved = resolve.apply(table);
    if (!isPaimonTable(resolved)) {
      return resolved;
    }
    ResolvedCatalogTable real = (ResolvedCatalogTable) resolved;
    Map<String, String> own = new HashMap<>(real.getOptions());
    own.remove("path");
    CatalogTable.Builder copy =
        CatalogTable.newBuilder()
            .schema(real.getUnresolvedSchema())
            .comment(real.getComment())
            .partitionKeys(real.getPartitionKeys())
            .distribution(real.getDistribution().orElse(null))
            .options(own);
    return new ResolvedCatalogTable(copy.build(), real.getResolvedSchema());
  }

  /** With the path that it will really have, so that this plan equals the next one. */
  CatalogBaseTable asIfReal(ObjectPath path, CatalogBaseTable table, String knownLocation) {
    if (!isPaimonTable(table) || !table.getOptions().containsKey("path")) {
      return table;
    }
    Map<String, String> shown = new HashMap<>(table.getOptions());
    shown.put(
        "path", knownLocation != null ? knownLocation : PaimonPreview.locationOf(path, options));
    return ((CatalogTable) table).copy(shown);
  }
}
