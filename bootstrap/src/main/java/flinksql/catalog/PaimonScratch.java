package flinksql.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;

/** Paimon plans only a table whose schema is on a disk. */
final class PaimonScratch extends Scratch {
  private final Map<String, String> options;
  private final Supplier<Catalog> emptyCatalogs;

  PaimonScratch(
      String name,
      Map<String, String> options,
      Supplier<Catalog> emptyCatalogs,
      UnaryOperator<CatalogBaseTable> resolve) {
    super(name, resolve);
    this.options = options;
    this.emptyCatalogs = emptyCatalogs;
  }

  @Override
  Catalog holderFor(ObjectPath path, Object content) throws DatabaseAlreadyExistException {
    return isPaimonTable(content) || PaimonPreview.isOnlyFiles(options)
        ? withDatabase(emptyCatalogs.get(), path)
        : super.holderFor(path, content);
  }

  private static boolean isPaimonTable(Object content) {
    return content instanceof CatalogTable
        && ((CatalogTable) content)
            .getOptions()
            .getOrDefault("connector", "paimon")
            .equals("paimon");
  }

  @Override
  CatalogBaseTable detached(CatalogBaseTable table) {
    CatalogBaseTable resolved = super.detached(table);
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

  @Override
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
