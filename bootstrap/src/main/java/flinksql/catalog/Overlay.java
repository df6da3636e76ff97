package flinksql.catalog;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.factories.Factory;

/**
 * Shows a catalog as it would be after a script's changes. It takes calls by name, since each Flink
 * version adds some, and only a call whose name says that it reads can reach the real catalog.
 */
final class Overlay {
  private static final Pattern READS = Pattern.compile("(get|bulkGet|list).*|.*Exists");

  /** An object that the script has made, changed or dropped. */
  private static final class Shadow {
    final Catalog holder;
    boolean hasData;
    String location;

    Shadow(Catalog holder) {
      this.holder = holder;
    }
  }

  private final String name;
  private final Catalog real;
  private final Catalog empty;
  private final Scratch scratch;

  /** By kind (Table, Function or Model), database and name. */
  private final Map<List<String>, Shadow> shadows = new HashMap<>();

  /** Those made here, and with a null value those dropped here. Each hides the real one. */
  private final Map<String, CatalogDatabase> databases = new HashMap<>();

  Overlay(String name, Catalog real, Scratch scratch, boolean makesDefaultDatabase) {
    this.name = name;
    this.real = real;
    this.scratch = scratch;
    this.empty = new GenericInMemoryCatalog(name);
    if (makesDefaultDatabase && !real.databaseExists(real.getDefaultDatabase())) {
      databases.put(real.getDefaultDatabase(), new CatalogDatabaseImpl(Map.of(), null));
    }
  }

  Object call(Method method, Object[] args) throws Exception {
    String action = method.getName();
    if (action.equals("supportsManagedTable")) {
      // Flink would tell a managed table's connector of each CREATE and DROP.
      return false;
    } else if (action.equals("listDatabases")) {
      Set<String> names = new TreeSet<>(real.listDatabases());
      names.addAll(databases.keySet());
      names.removeIf(database -> databases.containsKey(database) && !hasDatabase(database));
      return new ArrayList<>(names);
    } else if (args.length == 0 || action.contains("Procedure")) {
      return read(real, method, args);
    } else if (args[0] instanceof ObjectPath) {
      return onObject(method, (ObjectPath) args[0], args);
    }
    return action.startsWith("list")
        ? list(method, (String) args[0])
        : onDatabase(method, (String) args[0], args);
  }

  /** Empty if the real catalog's factory serves the table. */
  Optional<Factory> factoryOf(ObjectPath table) {
    return scratch.factoryOf(holderOf("Table", table));
  }

  /** Whether dropping this table would destroy data that is there now. */
  boolean hasData(ObjectPath table) {
    Shadow shadow = shadows.get(keyOf("Table", table));
    return shadow != null ? shadow.hasData : holderOf("Table", table).tableExists(table);
  }

  boolean hasData(String database) throws DatabaseNotExistException {
    List<String> tables = new ArrayList<>();
    if (!databases.containsKey(database) && real.databaseExists(database)) {
      tables.addAll(real.listTables(database));
    }
    shadows.keySet().stream()
        .filter(key -> key.get(1).equals(database))
        .forEach(key -> tables.add(key.get(2)));
    return tables.stream().anyMatch(table -> hasData(new ObjectPath(database, table)));
  }

  private Object onObject(Method method, ObjectPath path, Object[] args) throws Exception {
    String action = method.getName();
    String kind = kindOf(action);
    Catalog holder = holderOf(kind, path);
    if (READS.matcher(action).matches()) {
      Object result = read(holder, method, args);
      Shadow shadow = shadows.get(keyOf(kind, path));
      return shadow != null && result instanceof CatalogBaseTable
          ? scratch.asIfReal(path, (CatalogBaseTable) result, shadow.location)
          : result;
    } else if (action.matches(".*(Partition|Statistics).*")) {
      return null;
    } else if (action.startsWith("create")) {
      create(kind, method, path, args);
    } else if (!exists(kind, path)) {
      method.invoke(empty, args);
    } else if (action.startsWith("drop")) {
      shadows.put(keyOf(kind, path), new Shadow(empty));
    } else {
      change(kind, method, path, args);
    }
    return null;
  }

  private void create(String kind, Method method, ObjectPath path, Object[] args) throws Exception {
    if (!hasDatabase(path.getDatabaseName())) {
      throw new DatabaseNotExistException(name, path.getDatabaseName());
    }
    if (!exists(kind, path)) {
      Shadow shadow = new Shadow(scratch.holderFor(path, args[1]));
      method.invoke(shadow.holder, path, scratch.harmless(args[1]), args[2]);
      shadows.put(keyOf(kind, path), shadow);
    } else if (!(Boolean) args[2]) {
      throw alreadyExists(path);
    }
  }

  private void change(String kind, Method method, ObjectPath path, Object[] args) throws Exception {
    Shadow shadow = shadows.get(keyOf(kind, path));
    if (shadow == null) {
      shadow = copyOf(kind, path);
    }
    ObjectPath target = path;
    if (method.getName().startsWith("rename")) {
      target = new ObjectPath(path.getDatabaseName(), (String) args[1]);
      shadow.location = null;
      if (exists(kind, target)) {
        throw alreadyExists(target);
      }
    }
    method.invoke(shadow.holder, args);
    shadows.put(keyOf(kind, path), new Shadow(empty));
    shadows.put(keyOf(kind, target), shadow);
  }

  private Shadow copyOf(String kind, ObjectPath path) throws Exception {
    if (kind.equals("Model")) {
      throw new CatalogException("A change to a stored model cannot be previewed.");
    }
    Object content = kind.equals("Table") ? real.getTable(path) : real.getFunction(path);
    Shadow shadow = new Shadow(scratch.holderFor(path, content));
    if (content instanceof CatalogBaseTable) {
      CatalogBaseTable table = (CatalogBaseTable) content;
      shadow.holder.createTable(path, scratch.detached(table), false);
      shadow.hasData = !(table instanceof CatalogView);
      shadow.location = table.getOptions().get("path");
    } else {
      shadow.holder.createFunction(path, (CatalogFunction) content, false);
    }
    return shadow;
  }

  private Object onDatabase(Method method, String database, Object[] args) throws Exception {
    String action = method.getName();
    boolean exists = hasDatabase(database);
    if (action.equals("databaseExists")) {
      return exists;
    } else if (action.equals("createDatabase")) {
      if (!exists) {
        databases.put(database, (CatalogDatabase) args[1]);
      } else if (!(Boolean) args[2]) {
        throw new DatabaseAlreadyExistException(name, database);
      }
    } else if (!exists) {
      if (!action.equals("dropDatabase") || !(Boolean) args[1]) {
        throw new DatabaseNotExistException(name, database);
      }
    } else if (action.equals("getDatabase")) {
      return databases.containsKey(database) ? databases.get(database) : real.getDatabase(database);
    } else if (action.equals("dropDatabase")) {
      boolean cascade = args.length > 2 && (Boolean) args[2];
      if (!cascade
          && !list(Catalog.class.getMethod("listTables", String.class), database).isEmpty()) {
        throw new DatabaseNotEmptyException(name, database);
      }
      databases.put(database, null);
      shadows.keySet().removeIf(key -> key.get(1).equals(database));
    }
    return null;
  }

  private List<String> list(Method method, String database) throws Exception {
    if (!hasDatabase(database)) {
      throw new DatabaseNotExistException(name, database);
    }
    Set<String> names = new TreeSet<>();
    if (!databases.containsKey(database)) {
      ((List<?>) read(real, method, database)).forEach(each -> names.add((String) each));
    }
    for (Map.Entry<List<String>, Shadow> entry : shadows.entrySet()) {
      List<String> key = entry.getKey();
      Catalog holder = entry.getValue().holder;
      if (key.get(0).equals(kindOf(method.getName())) && key.get(1).equals(database)) {
        names.remove(key.get(2));
        if (holder != empty) {
          ((List<?>) method.invoke(holder, database)).forEach(each -> names.add((String) each));
        }
      }
    }
    return new ArrayList<>(names);
  }

  private static Object read(Catalog catalog, Method method, Object... args) throws Exception {
    if (!READS.matcher(method.getName()).matches()) {
      throw new CatalogException(method.getName() + " cannot be previewed.");
    }
    return method.invoke(catalog, args);
  }

  private boolean exists(String kind, ObjectPath path) throws ReflectiveOperationException {
    Method test =
        Catalog.class.getMethod(kind.toLowerCase(Locale.ROOT) + "Exists", ObjectPath.class);
    return (Boolean) test.invoke(holderOf(kind, path), path);
  }

  private boolean hasDatabase(String database) {
    return databases.containsKey(database)
        ? databases.get(database) != null
        : real.databaseExists(database);
  }

  private Catalog holderOf(String kind, ObjectPath path) {
    // A system table such as orders$audit_log is kept wherever its table is.
    String owner = path.getObjectName().replaceFirst("(?<=.)\\$.*", "");
    Shadow shadow =
        shadows.getOrDefault(
            keyOf(kind, path), shadows.get(List.of(kind, path.getDatabaseName(), owner)));
    return shadow != null
        ? shadow.holder
        : databases.containsKey(path.getDatabaseName()) ? empty : real;
  }

  private static String kindOf(String action) {
    return action.matches("(?i).*function.*")
        ? "Function"
        : action.matches("(?i).*model.*") ? "Model" : "Table";
  }

  private static List<String> keyOf(String kind, ObjectPath path) {
    String object = path.getObjectName();
    return List.of(
        kind,
        path.getDatabaseName(),
        kind.equals("Function") ? object.toLowerCase(Locale.ROOT) : object);
  }

  private CatalogException alreadyExists(ObjectPath path) {
    return new CatalogException(name + "." + path.getFullName() + " already exists.");
  }
}
