package flinksql.probe;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A table as its database has it. */
final class StoredTable {
  /** One column's type. */
  static final class Type {
    /** One of {@link java.sql.Types}. */
    final int code;

    final String name;

    Type(int code, String name) {
      this.code = code;
      this.name = name;
    }
  }

  final String name;
  final Map<String, Type> columns = new LinkedHashMap<>();

  /** The columns that an INSERT must name. */
  final List<String> required = new ArrayList<>();

  /** Whether the database's catalog lists it, so that its keys are known. */
  boolean isListed;

  private final Map<String, Set<String>> uniqueIndexes = new HashMap<>();

  /** {@code inSql} is how a query names it. The others are as the catalog has them, or null. */
  StoredTable(Connection connection, String inSql, String database, String schema, String name)
      throws SQLException {
    this.name = name;
    try (Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(Probes.TIMEOUT_SECONDS);
      ResultSetMetaData row =
          statement.executeQuery("SELECT * FROM " + inSql + " WHERE 1 = 0").getMetaData();
      for (int i = 1; i <= row.getColumnCount(); i++) {
        columns.put(
            row.getColumnLabel(i), new Type(row.getColumnType(i), row.getColumnTypeName(i)));
      }
    }
    DatabaseMetaData catalog = connection.getMetaData();
    try (ResultSet column = catalog.getColumns(database, schema, name, null)) {
      while (column.next()) {
        // The name is taken as a pattern, in which an underscore is any character.
        if (column.getString("TABLE_NAME").equals(name)) {
          isListed = true;
          if (isRequired(column)) {
            required.add(column.getString("COLUMN_NAME"));
          }
        }
      }
    }
    if (isListed) {
      readKeys(catalog.getIndexInfo(database, schema, name, true, true));
    }
  }

  private static boolean isRequired(ResultSet column) throws SQLException {
    return column.getString("COLUMN_DEF") == null
        && "NO".equals(column.getString("IS_NULLABLE"))
        && !"YES".equals(column.getString("IS_AUTOINCREMENT"))
        && !"YES".equals(column.getString("IS_GENERATEDCOLUMN"));
  }

  private void readKeys(ResultSet indexes) throws SQLException {
    try (ResultSet index = indexes) {
      while (index.next()) {
        if (index.getString("INDEX_NAME") != null) {
          uniqueIndexes
              .computeIfAbsent(index.getString("INDEX_NAME"), key -> new HashSet<>())
              .add(index.getString("COLUMN_NAME"));
        }
      }
    }
  }

  Collection<Set<String>> uniqueKeys() {
    return uniqueIndexes.values();
  }
}
