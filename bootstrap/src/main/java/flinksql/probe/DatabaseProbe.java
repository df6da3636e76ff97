package flinksql.probe;

import flinksql.connectors.Jdbc;
import flinksql.probe.TableFit.Kind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.BiPredicate;
import org.apache.flink.table.catalog.ResolvedSchema;

/** Whether the login works, and the table of MySQL or PostgreSQL has the columns and the key. */
final class DatabaseProbe {
  private static final int MAX_TABLES_OF_A_PATTERN = 20;
  private static final String NOT_PERMITTED_IN_POSTGRES = "42501";
  private static final int NOT_PERMITTED_IN_MYSQL = 1142;

  private interface Questions {
    List<String> misfits(Connection connection) throws SQLException;
  }

  private final Map<String, String> options;
  private final ResolvedSchema schema;
  private final String url;
  private final boolean isMySql;

  private DatabaseProbe(Map<String, String> options, ResolvedSchema schema, String url) {
    this.options = options;
    this.schema = schema;
    this.url = url;
    this.isMySql = Jdbc.dialectOf(url).equals("mysql");
  }

  static Outcome ofJdbc(
      Map<String, String> options, ResolvedSchema schema, boolean isSink, ClassLoader loader) {
    String url = options.get("url");
    if (!Jdbc.dialectOf(url).matches("mysql|postgresql")) {
      return Outcome.unchecked("There is a check only for MySQL and PostgreSQL.");
    }
    DatabaseProbe probe = new DatabaseProbe(options, schema, url);
    return probe.ask(connection -> probe.jdbcMisfits(connection, isSink), isSink, loader);
  }

  static Outcome ofChangeLog(
      Map<String, String> options, ResolvedSchema schema, ClassLoader loader) {
    String host = options.get("hostname");
    String url =
        options.get("connector").equals("mysql-cdc")
            ? String.format("jdbc:mysql://%s:%s/", host, options.getOrDefault("port", "3306"))
            : String.format(
                "jdbc:postgresql://%s:%s/%s",
                host, options.getOrDefault("port", "5432"), options.get("database-name"));
    DatabaseProbe probe = new DatabaseProbe(options, schema, url);
    return probe.ask(probe::changeLogMisfits, false, loader);
  }

  private Outcome ask(Questions questions, boolean isSink, ClassLoader loader) {
    Properties properties = Jdbc.under("jdbc.properties.", options);
    properties.putAll(Jdbc.under("debezium.database.", options));
    Optional.ofNullable(options.get("username")).ifPresent(user -> properties.put("user", user));
    Optional.ofNullable(options.get("password"))
        .ifPresent(word -> properties.put("password", word));
    for (String key : List.of("connectTimeout", "socketTimeout")) {
      properties.put(key, String.valueOf(Probes.TIMEOUT_SECONDS * (isMySql ? 1000 : 1)));
    }
    try (Connection connection =
        Jdbc.connect(url, options.get("driver"), properties, loader).orElse(null)) {
      return connection == null
          ? Outcome.unchecked("No dependency has the database's driver.")
          : Outcome.of(questions.misfits(connection));
    } catch (SQLException e) {
      String state = String.valueOf(e.getSQLState());
      String message = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      if (isSink
          && (state.equals(NOT_PERMITTED_IN_POSTGRES)
              || e.getErrorCode() == NOT_PERMITTED_IN_MYSQL)) {
        return Outcome.unchecked("The login may not read the table: " + message);
      }
      // The classes of SQL's states for a wrong login, database, schema and name. A server may
      // also refuse a right login because it comes from this machine.
      boolean refusesThisMachine =
          message.matches("(?i).*(pg_hba\\.conf|is not allowed to connect).*");
      return state.matches("(28|3D|3F|42).*") && !refusesThisMachine
          ? Outcome.misfit("The database answers: " + message)
          : Outcome.unreachable(message);
    }
  }

  /** Flink quotes the names for MySQL, and gives them to PostgreSQL as they stand. */
  private List<String> jdbcMisfits(Connection connection, boolean isSink) throws SQLException {
    String written = options.get("table-name");
    int dot = written.lastIndexOf('.');
    StoredTable stored =
        isMySql
            ? new StoredTable(connection, quoted(written), connection.getCatalog(), null, written)
            : new StoredTable(
                connection,
                written,
                null,
                dot < 0 ? connection.getSchema() : folded(written.substring(0, dot)),
                folded(written.substring(dot + 1)));
    BiPredicate<String, String> isSameName =
        isMySql ? String::equalsIgnoreCase : (own, theirs) -> folded(own).equals(theirs);
    TableFit fit = new TableFit(schema, stored, isSameName);
    boolean parsesText = isMySql || url.contains("stringtype=unspecified");
    List<String> misfits =
        fit.columns(
            (own, theirs) ->
                isSink && (isMySql || theirs == Kind.TEXT || (own == Kind.TEXT && parsesText)));
    if (isSink) {
      misfits.addAll(fit.requiredColumns());
      misfits.addAll(fit.key(true));
    }
    return misfits;
  }

  private List<String> changeLogMisfits(Connection connection) throws SQLException {
    List<String> misfits = new ArrayList<>();
    String logging = isMySql ? "SELECT IF(@@log_bin, @@binlog_format, 'off')" : "SHOW wal_level";
    String level = valueOf(connection, logging);
    if (!level.equals(isMySql ? "ROW" : "logical")) {
      misfits.add(
          isMySql
              ? "The binary log is " + level + ", and must be in the format ROW."
              : "wal_level is " + level + ", and must be logical.");
    }
    String pattern =
        options.get(isMySql ? "database-name" : "schema-name") + "\\." + options.get("table-name");
    List<String[]> tables = tablesMatching(connection, pattern);
    if (tables.isEmpty()) {
      misfits.add("No table that this login can see matches " + pattern.replace("\\.", ".") + ".");
    }
    for (String[] path : tables) {
      String inSql = quoted(path[0]) + "." + quoted(path[1]);
      StoredTable stored =
          new StoredTable(
              connection, inSql, isMySql ? path[0] : null, isMySql ? null : path[0], path[1]);
      TableFit fit = new TableFit(schema, stored, String::equals);
      // Debezium's values are turned into text, and parsed from it.
      misfits.addAll(fit.columns((own, theirs) -> own == Kind.TEXT || theirs == Kind.TEXT));
      misfits.addAll(fit.key(false));
      String identity = "SELECT relreplident FROM pg_class WHERE oid = CAST(? AS regclass)";
      if (!isMySql
          && !"upsert".equalsIgnoreCase(options.get("changelog-mode"))
          && !valueOf(connection, identity, inSql).equals("f")) {
        misfits.add(
            "Updates and deletes would lack their old rows. Run ALTER TABLE "
                + inSql
                + " REPLICA IDENTITY FULL.");
      }
    }
    return misfits;
  }

  /** Each as its database or schema, and its name. */
  private List<String[]> tablesMatching(Connection connection, String pattern) throws SQLException {
    List<String[]> found = new ArrayList<>();
    String[] kinds = {"TABLE", "PARTITIONED TABLE"};
    try (ResultSet table = connection.getMetaData().getTables(null, null, "%", kinds)) {
      while (table.next() && found.size() < MAX_TABLES_OF_A_PATTERN) {
        String[] path = {
          table.getString(isMySql ? "TABLE_CAT" : "TABLE_SCHEM"), table.getString("TABLE_NAME")
        };
        if (String.join(".", path).matches("(?i)" + pattern)) {
          found.add(path);
        }
      }
    }
    return found;
  }

  private static String valueOf(Connection connection, String query, String... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setString(i + 1, parameters[i]);
      }
      ResultSet row = statement.executeQuery();
      return row.next() ? row.getString(1) : "";
    }
  }

  private String quoted(String name) {
    String quote = isMySql ? "`" : "\"";
    return quote + name.replace(quote, quote + quote) + quote;
  }

  /** As PostgreSQL reads a name in a query. */
  private static String folded(String name) {
    return name.matches("\".*\"")
        ? name.substring(1, name.length() - 1)
        : name.toLowerCase(Locale.ROOT);
  }
}
