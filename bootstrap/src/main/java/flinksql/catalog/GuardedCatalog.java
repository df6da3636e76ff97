package flinksql.catalog;

import flinksql.connectors.Connectors;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.factories.Factory;

/** An external catalog as Flink's planner gets it. A proxy fits each version's interface. */
final class GuardedCatalog implements InvocationHandler {
  private static final int UNMISTAKABLE_LENGTH = 8;

  private final Catalog real;
  private final Overlay overlay;
  private final Connectors connectors;
  private final Map<String, String> written;
  private final Map<String, String> resolved;

  /** {@code overlay} is null if changes are to reach the catalog. */
  GuardedCatalog(
      Catalog real,
      Overlay overlay,
      Connectors connectors,
      Map<String, String> written,
      Map<String, String> resolved) {
    this.real = real;
    this.overlay = overlay;
    this.connectors = connectors;
    this.written = written;
    this.resolved = resolved;
  }

  Catalog asCatalog() {
    Class<?>[] types = {Catalog.class};
    return (Catalog) Proxy.newProxyInstance(Catalog.class.getClassLoader(), types, this);
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
    Object[] args = given == null ? new Object[0] : given;
    try {
      switch (method.getName()) {
        case "open":
          return null;
        case "equals":
          return proxy == args[0];
        case "hashCode":
        case "toString":
        case "close":
          return method.invoke(real);
        case "getFactory":
          return real.getFactory().map(own -> connectors.guard(table -> factoryOf(table, own)));
        default:
          Object result = overlay == null ? method.invoke(real, args) : overlay.call(method, args);
          return result instanceof CatalogTable ? withPlaceholders((CatalogTable) result) : result;
      }
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private Factory factoryOf(ObjectIdentifier table, Factory own) {
    return overlay == null ? own : overlay.factoryOf(table.toObjectPath()).orElse(own);
  }

  /** A catalog on files shortens its own location in this way. */
  private static String asPath(String location) {
    return location.replaceFirst("^file:/+", "file:/").replaceFirst("(?<=\\w)/+$", "");
  }

  /** A catalog such as JDBC's hands its own password and URL on to each of its tables. */
  private CatalogTable withPlaceholders(CatalogTable table) {
    Map<String, String> options = new HashMap<>(table.getOptions());
    resolved.forEach(
        (catalogKey, secret) -> {
          String placeholder = written.get(catalogKey);
          if (!secret.equals(placeholder)) {
            options.replaceAll(
                (key, value) ->
                    key.equals(catalogKey) && value.equals(secret)
                        ? placeholder
                        : secret.length() >= UNMISTAKABLE_LENGTH
                            ? value
                                .replace(secret, placeholder)
                                .replace(asPath(secret), placeholder)
                            : value);
          }
        });
    Map<String, String> shown =
        "iceberg".equals(resolved.get("type"))
            ? IcebergCatalogs.withCatalog(options, written)
            : options;
    return shown.equals(table.getOptions()) ? table : table.copy(shown);
  }
}
