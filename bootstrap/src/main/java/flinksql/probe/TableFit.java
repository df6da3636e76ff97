package flinksql.probe;

import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Holds a declared table against the stored one. It tells only what is sure to go wrong. */
final class TableFit {
  /** The kinds of type that no driver takes for one another. */
  enum Kind {
    TEXT,
    NUMBER,
    TIME
  }

  private final ResolvedSchema declared;
  private final StoredTable stored;
  private final BiPredicate<String, String> isSameName;

  /** {@code isSameName} takes the declared name first. */
  TableFit(ResolvedSchema declared, StoredTable stored, BiPredicate<String, String> isSameName) {
    this.declared = declared;
    this.stored = stored;
    this.isSameName = isSameName;
  }

  /** {@code converts} takes the declared kind and another, the stored one. */
  List<String> columns(BiPredicate<Kind, Kind> converts) {
    List<String> misfits = new ArrayList<>();
    for (Column column : declared.getColumns()) {
      if (!column.isPhysical()) {
        continue;
      }
      StoredTable.Type type = storedName(column.getName()).map(stored.columns::get).orElse(null);
      if (type == null) {
        misfits.add(
            String.format(
                "%s has no column %s. It has %s.",
                stored.name, column.getName(), String.join(", ", stored.columns.keySet())));
        continue;
      }
      Kind own = kindOf(column.getDataType().getLogicalType());
      Kind theirs = kindOf(type);
      if (own != null && theirs != null && own != theirs && !converts.test(own, theirs)) {
        misfits.add(
            String.format(
                "%s is declared %s, and is %s in %s.",
                column.getName(), column.getDataType(), type.name, stored.name));
      }
    }
    return misfits;
  }

  /** For a sink. */
  List<String> requiredColumns() {
    List<String> misfits = new ArrayList<>();
    for (String name : stored.required) {
      if (declared.getColumnNames().stream().noneMatch(own -> isSameName.test(own, name))) {
        misfits.add(
            String.format(
                "%s.%s is NOT NULL with no default, and the job does not write it.",
                stored.name, name));
      }
    }
    return misfits;
  }

  /** An upsert needs a unique index of just its key. To be read, a key need only include one. */
  List<String> key(boolean exactly) {
    if (declared.getPrimaryKey().isEmpty() || !stored.isListed) {
      return List.of();
    }
    List<String> key = declared.getPrimaryKey().get().getColumns();
    Set<String> own = new TreeSet<>();
    key.forEach(name -> own.add(storedName(name).orElse(name)));
    if (stored.uniqueKeys().stream()
        .anyMatch(index -> exactly ? own.equals(index) : own.containsAll(index))) {
      return List.of();
    }
    return List.of(
        String.format(
            "%s has no primary key or unique index on (%s), which is declared as its key.",
            stored.name, String.join(", ", key)));
  }

  private Optional<String> storedName(String own) {
    return stored.columns.keySet().stream().filter(name -> isSameName.test(own, name)).findFirst();
  }

  /** Null for any other. */
  private static Kind kindOf(LogicalType type) {
    if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return Kind.TEXT;
    }
    return type.is(LogicalTypeFamily.NUMERIC)
        ? Kind.NUMBER
        : type.is(LogicalTypeFamily.DATETIME) ? Kind.TIME : null;
  }

  private static Kind kindOf(StoredTable.Type type) {
    switch (type.code) {
      case Types.CHAR:
      case Types.VARCHAR:
      case Types.LONGVARCHAR:
        return Kind.TEXT;
      case Types.TINYINT:
      case Types.SMALLINT:
      case Types.INTEGER:
      case Types.BIGINT:
      case Types.REAL:
      case Types.DOUBLE:
      case Types.NUMERIC:
      case Types.DECIMAL:
        return Kind.NUMBER;
      case Types.DATE:
      case Types.TIME:
      case Types.TIMESTAMP:
        // MySQL calls its YEAR a date, and gives a number.
        return type.name.equals("YEAR") ? null : Kind.TIME;
      default:
        return null;
    }
  }
}
