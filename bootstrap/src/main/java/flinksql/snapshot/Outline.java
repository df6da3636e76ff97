package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Refusal;
import flinksql.sql.Variables;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.ObjectPath;

/** The names in a snapshot, with one job's variables filled in. */
public final class Outline {
  private final Variables variables;
  private final String writtenCatalog;
  private final String writtenDatabase;
  private final String catalog;
  private final String defaultDatabase;

  /** From each name to the way the file writes it. */
  private final Map<String, String> databases = new TreeMap<>();

  private final Map<Entry, ObjectPath> paths = new IdentityHashMap<>();
  final Map<ObjectPath, Entry> tables = new HashMap<>();
  final Map<ObjectPath, Entry> functions = new HashMap<>();

  public Outline(Snapshot snapshot, Variables variables, Findings findings) {
    this.variables = variables;
    LocatedJson json = snapshot.json();
    writtenCatalog = orElse(json.get("catalogName"), "default_catalog");
    writtenDatabase = orElse(json.get("databaseName"), "default_database");
    catalog = filled(writtenCatalog);
    defaultDatabase = database(writtenDatabase);
    json.get("databases").elements().forEach(name -> database(name.requiredText()));
    for (Entry entry : snapshot.entries()) {
      ObjectPath path = new ObjectPath(database(databaseOf(entry)), filled(nameOf(entry)));
      paths.put(entry, path);
      Entry twin =
          entry instanceof FunctionEntry
              ? functions.putIfAbsent(inLowerCase(path), entry)
              : tables.putIfAbsent(path, entry);
      if (twin != null) {
        findings.error(
            "already-exists",
            path.getFullName() + " is also defined on line " + twin.position().line() + ".",
            entry.position());
      }
    }
  }

  static ObjectPath inLowerCase(ObjectPath function) {
    return new ObjectPath(
        function.getDatabaseName(), function.getObjectName().toLowerCase(Locale.ROOT));
  }

  private String database(String written) {
    String name = filled(written);
    databases.putIfAbsent(name, written);
    return name;
  }

  /** A job need not have the variables of entries that it does not use. */
  private String filled(String written) {
    try {
      return variables.inValue(written, false, offset -> null);
    } catch (Refusal missingVariable) {
      return written;
    }
  }

  private static String orElse(LocatedJson field, String fallback) {
    return Entry.textOf(field) == null ? fallback : field.text();
  }

  private String databaseOf(Entry entry) {
    return orElse(entry.json.get("database"), writtenDatabase);
  }

  private static String nameOf(Entry entry) {
    return entry.json.get("name").text();
  }

  public String catalog() {
    return catalog;
  }

  String defaultDatabase() {
    return defaultDatabase;
  }

  Set<String> databases() {
    return databases.keySet();
  }

  /** False for the second entry of a name. */
  public boolean defines(Entry entry) {
    return tables.get(pathOf(entry)) == entry || functions.get(inLowerCase(pathOf(entry))) == entry;
  }

  public ObjectPath pathOf(Entry entry) {
    return paths.get(entry);
  }

  /** Database and name, as the file writes them. */
  public String writtenNameOf(Entry entry) {
    return databaseOf(entry) + "." + nameOf(entry);
  }

  /** A snapshot of just these. Its text depends on nothing else in the file, nor on variables. */
  ObjectNode cutDownTo(Collection<Entry> entries, Collection<String> usedDatabases) {
    ObjectNode out = JsonNodeFactory.instance.objectNode();
    out.put("version", 1).put("catalogName", writtenCatalog).put("databaseName", writtenDatabase);
    Set<String> otherwiseLost = new TreeSet<>();
    usedDatabases.stream()
        .filter(databases::containsKey)
        .map(databases::get)
        .forEach(otherwiseLost::add);
    otherwiseLost.remove(writtenDatabase);
    entries.stream().map(this::databaseOf).forEach(otherwiseLost::remove);
    otherwiseLost.forEach(name -> out.withArray("databases").add(name));
    entries.stream()
        .sorted(Comparator.comparing(Entry::kind).thenComparing(this::writtenNameOf))
        .forEach(
            entry -> {
              String list = entry instanceof FunctionEntry ? "udfs" : entry.kind() + "s";
              ObjectNode each = out.withArray(list).addObject();
              entry.writeEssentials(
                  each.put("database", databaseOf(entry)).put("name", nameOf(entry)));
            });
    return out;
  }
}
