package flinksql.catalog;

import flinksql.connectors.Jdbc;
import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * Keeps Paimon from writing in a preview. It makes its warehouse and its default database as it
 * opens, and it plans only a table whose schema is on a disk. Scratch folders take those writes.
 */
public final class PaimonPreview {
  private static final String NO_DEFAULT_DATABASE = "disable-create-table-in-default-db";

  private final ClassLoader loader;
  private final ScratchFolders folders;

  public PaimonPreview(ClassLoader loader, ScratchFolders folders) {
    this.loader = loader;
    this.folders = folders;
  }

  static boolean isCatalog(Map<String, String> options) {
    return options.getOrDefault("type", "").startsWith("paimon");
  }

  static boolean makesDefaultDatabase(Map<String, String> options) {
    return !Boolean.parseBoolean(options.get(NO_DEFAULT_DATABASE));
  }

  /** Without a metastore, a scratch warehouse refuses just what the real one would. */
  static boolean isOnlyFiles(Map<String, String> options) {
    return options.get("type").equals("paimon")
        && options.getOrDefault("metastore", "filesystem").equals("filesystem");
  }

  /** A warehouse that is not there yet is read as an empty one. */
  Map<String, String> forReading(Map<String, String> options) {
    // A JDBC metastore makes its own tables as it is first opened.
    boolean isNew =
        "jdbc".equals(options.get("metastore"))
            && Jdbc.lacksTable(options, "paimon_tables", loader);
    Map<String, String> harmless = isNew ? forScratch(options) : new HashMap<>(options);
    harmless.put(NO_DEFAULT_DATABASE, "true");
    String warehouse = isNew ? null : options.get("warehouse");
    // To a REST metastore, the warehouse is only a name.
    if (warehouse != null
        && !"rest".equals(options.get("metastore"))
        && !exists(warehouse, options)) {
      harmless.put("warehouse", folders.next());
    }
    return harmless;
  }

  /** The options of an empty catalog that gives its tables the same defaults. */
  Map<String, String> forScratch(Map<String, String> options) {
    Map<String, String> own = new HashMap<>(options);
    own.keySet()
        .removeIf(key -> !key.startsWith("table-default.") && !key.endsWith("case-sensitive"));
    own.put("type", "paimon");
    own.put("warehouse", folders.next());
    return own;
  }

  /** Where the table will be once it is made. */
  static String locationOf(ObjectPath table, Map<String, String> options) {
    String folder = table.getDatabaseName() + ".db/" + table.getObjectName();
    return new Path(options.getOrDefault("warehouse", "") + "/" + folder).toString();
  }

  /** With 'auto-create', Paimon's connector makes its table as the job is planned. */
  public Map<String, String> forConnector(Map<String, String> options) {
    if (!"paimon".equals(options.get("connector"))
        || !Boolean.parseBoolean(options.get("auto-create"))
        || !options.containsKey("path")
        || exists(options.get("path") + "/schema", options)) {
      return options;
    }
    Map<String, String> harmless = new HashMap<>(options);
    harmless.put("path", folders.next() + "/" + new Path(options.get("path")).getName());
    return harmless;
  }

  /** Asks Paimon, which has file systems and credentials of its own, and is only a dependency. */
  private boolean exists(String location, Map<String, String> options) {
    try {
      Class<?> optionsType = paimon("options.Options");
      Class<?> contextType = paimon("catalog.CatalogContext");
      Class<?> pathType = paimon("fs.Path");
      Class<?> filesType = paimon("fs.FileIO");
      Object context =
          contextType
              .getMethod("create", optionsType, paimon("fs.FileIOLoader"))
              .invoke(
                  null,
                  optionsType.getMethod("fromMap", Map.class).invoke(null, options),
                  paimon("flink.FlinkFileIOLoader").getConstructor().newInstance());
      Object path = pathType.getConstructor(String.class).newInstance(location);
      Object files = filesType.getMethod("get", pathType, contextType).invoke(null, path, context);
      return (Boolean) filesType.getMethod("exists", pathType).invoke(files, path);
    } catch (ClassNotFoundException noPaimon) {
      // Flink says so next, with the catalog types that it does have.
      return false;
    } catch (InvocationTargetException e) {
      throw new CatalogException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new CatalogException("This version of Paimon cannot be previewed.", e);
    }
  }

  private Class<?> paimon(String name) throws ClassNotFoundException {
    return Class.forName("org.apache.paimon." + name, true, loader);
  }
}
