package flinksql.diagnosis;

import flinksql.findings.Position;
import flinksql.sql.OptionPair;
import flinksql.sql.SqlText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.catalog.ObjectIdentifier;

/** Where tables, their options and functions' classes were written. Each fails where it is used. */
public final class Declarations {
  /** The positions of an option's key and of its value. */
  static final class Place {
    final Position key;
    final Position value;

    Place(Position key, Position value) {
      this.key = key;
      this.value = value;
    }
  }

  private final Map<String, Position> classes = new HashMap<>();
  private final Map<String, String> functions = new HashMap<>();
  private final Map<ObjectIdentifier, Position> tables = new HashMap<>();
  private final Map<List<Object>, Place> ofTables = new HashMap<>();
  private final Map<List<Object>, Place> ofAnyTable = new HashMap<>();

  public void addFunction(String function, String name, Position at) {
    functions.put(name, function);
    classes.put(name, at);
  }

  /** What the function of this class is called in SQL. */
  String functionOf(String name) {
    return functions.getOrDefault(name, name);
  }

  Optional<Position> ofClass(String name) {
    return Optional.ofNullable(classes.get(name));
  }

  public void addTable(ObjectIdentifier table, Position at) {
    tables.put(table, at);
  }

  public void addOption(
      ObjectIdentifier table, String key, String value, Position keyAt, Position valueAt) {
    Place place = new Place(keyAt, valueAt);
    ofTables.put(List.of(table, key, value), place);
    ofAnyTable.put(List.of(key, value), place);
  }

  public Optional<Position> ofTable(ObjectIdentifier table) {
    return Optional.ofNullable(tables.get(table));
  }

  /** In a hint, or with the table, or with another that it was made LIKE or renamed from. */
  Optional<Place> ofOption(ObjectIdentifier table, String key, String value, SqlText statement) {
    if (value == null) {
      return Optional.empty();
    }
    for (OptionPair pair : OptionPair.allIn(statement.tokens())) {
      if (pair.key().value().equals(key) && pair.value().value().equals(value)) {
        return Optional.of(
            new Place(statement.position(pair.key()), statement.position(pair.value())));
      }
    }
    return Optional.ofNullable(
        ofTables.getOrDefault(List.of(table, key, value), ofAnyTable.get(List.of(key, value))));
  }
}
