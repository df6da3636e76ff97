package flinksql.snapshot;

import flinksql.findings.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.FunctionAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;

/**
 * An in-memory catalog that takes in a snapshot's entry when it is first asked for it. Every method
 * of Flink's class starts by asking whether its object exists, so that is where entries load.
 */
public final class SnapshotCatalog extends GenericInMemoryCatalog {
  private static final int MAX_VIEW_DEPTH = 50;

  private final Outline outline;
  private final EntryLoader loader;
  private final Set<Entry> used = new HashSet<>();
  private final Set<String> usedDatabases = new HashSet<>();
  private final Set<Entry> loading = new LinkedHashSet<>();
  private final Map<Entry, Refusal> refused = new HashMap<>();

  public SnapshotCatalog(Outline outline, EntryLoader loader) {
    super(outline.catalog(), outline.defaultDatabase());
    this.outline = outline;
    this.loader = loader;
    try {
      for (String database : outline.databases()) {
        createDatabase(database, new CatalogDatabaseImpl(new HashMap<>(), null), true);
      }
    } catch (DatabaseAlreadyExistException e) {
      throw new IllegalStateException("An existing database was to be ignored", e);
    }
    usedDatabases.clear();
  }

  @Override
  public boolean databaseExists(String database) {
    usedDatabases.add(database);
    return super.databaseExists(database);
  }

  @Override
  public boolean tableExists(ObjectPath path) {
    load(outline.tables.get(path));
    return super.tableExists(path);
  }

  @Override
  public boolean functionExists(ObjectPath path) {
    load(outline.functions.get(Outline.inLowerCase(path)));
    return super.functionExists(path);
  }

  // On Flink 2.3 the next three read its maps without asking.

  @Override
  public CatalogFunction getFunction(ObjectPath path) throws FunctionNotExistException {
    load(outline.functions.get(Outline.inLowerCase(path)));
    return super.getFunction(path);
  }

  @Override
  public void alterFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfNotExists)
      throws FunctionNotExistException {
    load(outline.functions.get(Outline.inLowerCase(path)));
    super.alterFunction(path, function, ignoreIfNotExists);
  }

  @Override
  public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfNotExists)
      throws TableNotExistException {
    load(outline.tables.get(path));
    super.alterTable(path, table, ignoreIfNotExists);
  }

  /** Throws a {@link Refusal} if the entry, or one that it needs, is at fault. */
  public void load(Entry entry) {
    if (entry == null || used.contains(entry)) {
      return;
    }
    if (refused.containsKey(entry)) {
      throw refused.get(entry);
    }
    requireNoCycle(entry);
    loading.add(entry);
    try {
      store(entry, outline.pathOf(entry));
    } catch (Refusal refusal) {
      refused.put(entry, refusal);
      throw refusal;
    } finally {
      loading.remove(entry);
    }
  }

  private void requireNoCycle(Entry entry) {
    if (loading.contains(entry)) {
      String cycle =
          loading.stream()
              .dropWhile(each -> each != entry)
              .map(outline::writtenNameOf)
              .collect(Collectors.joining(", which reads "));
      throw new Refusal(
          "view-cycle",
          "A view reads itself: " + cycle + ", which reads the first.",
          entry.position());
    }
    if (loading.size() > MAX_VIEW_DEPTH) {
      throw new Refusal(
          "limit-exceeded",
          "Views may stand " + MAX_VIEW_DEPTH + " deep on each other.",
          entry.position());
    }
  }

  private void store(Entry entry, ObjectPath path) {
    try {
      if (entry instanceof FunctionEntry) {
        CatalogFunction function = loader.function((FunctionEntry) entry);
        used.add(entry);
        createFunction(path, function, false);
      } else {
        CatalogBaseTable table = loader.tableOrView(entry, identifierOf(entry));
        used.add(entry);
        createTable(path, table, false);
      }
    } catch (DatabaseNotExistException
        | TableAlreadyExistException
        | FunctionAlreadyExistException e) {
      throw new IllegalStateException("An entry loads once, and before its database is dropped", e);
    }
  }

  public ObjectIdentifier identifierOf(Entry entry) {
    ObjectPath path = outline.pathOf(entry);
    return ObjectIdentifier.of(getName(), path.getDatabaseName(), path.getObjectName());
  }

  @Override
  public void dropDatabase(String database, boolean ignoreIfNotExists, boolean cascade)
      throws DatabaseNotExistException, DatabaseNotEmptyException {
    waiting(outline.tables, database).forEach(this::load);
    waiting(outline.functions, database).forEach(this::load);
    super.dropDatabase(database, ignoreIfNotExists, cascade);
  }

  @Override
  public List<String> listTables(String database) throws DatabaseNotExistException {
    return withWaiting(super.listTables(database), waiting(outline.tables, database), each -> true);
  }

  @Override
  public List<String> listViews(String database) throws DatabaseNotExistException {
    return withWaiting(
        super.listViews(database), waiting(outline.tables, database), ViewEntry.class::isInstance);
  }

  @Override
  public List<String> listFunctions(String database) throws DatabaseNotExistException {
    return withWaiting(
        super.listFunctions(database), waiting(outline.functions, database), each -> true);
  }

  private List<Entry> waiting(Map<ObjectPath, Entry> entries, String database) {
    return entries.values().stream()
        .filter(entry -> !used.contains(entry))
        .filter(entry -> outline.pathOf(entry).getDatabaseName().equals(database))
        .collect(Collectors.toList());
  }

  private List<String> withWaiting(
      List<String> loaded, List<Entry> waiting, Predicate<Entry> wanted) {
    List<String> names = new ArrayList<>(loaded);
    waiting.stream()
        .filter(wanted)
        .forEach(entry -> names.add(outline.pathOf(entry).getObjectName()));
    return names;
  }

  public Outline outline() {
    return outline;
  }

  public Set<Entry> usedEntries() {
    return used;
  }

  /** A snapshot that plans the same job as this one did. */
  public ObjectNode usedPart() {
    return outline.cutDownTo(used, usedDatabases);
  }
}
