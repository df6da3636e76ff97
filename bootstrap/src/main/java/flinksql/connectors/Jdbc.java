package flinksql.connectors;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/** Reaches a database with the driver among a job's jars. */
public final class Jdbc {
  /** By the name that follows {@code jdbc:}, the class that Flink's dialect loads. */
  private static final Map<String, String> DRIVERS =
      Map.of(
          "mysql", "com.mysql.cj.jdbc.Driver",
          "postgresql", "org.postgresql.Driver",
          "oracle", "oracle.jdbc.OracleDriver",
          "sqlserver", "com.microsoft.sqlserver.jdbc.SQLServerDriver",
          "db2", "com.ibm.db2.jcc.DB2Driver",
          "trino", "io.trino.jdbc.TrinoDriver",
          "crate", "io.crate.client.jdbc.CrateDriver",
          "oceanbase", "com.oceanbase.jdbc.Driver");

  private Jdbc() {}

  /** Empty for what is no JDBC URL. */
  public static String dialectOf(String url) {
    return url.matches("(?s)jdbc:\\w+:.*") ? url.split(":")[1] : "";
  }

  /** The dialect of a table whose driver no jar has. Its options have their secrets put in. */
  public static Optional<String> missingDriver(Map<String, String> options, ClassLoader loader) {
    String connector = options.getOrDefault("connector", "");
    String dialect =
        connector.equals("mysql-cdc")
            ? "mysql"
            : connector.equals("jdbc") ? dialectOf(options.getOrDefault("url", "")) : "";
    return Optional.ofNullable(options.getOrDefault("driver", DRIVERS.get(dialect)))
        .filter(driver -> !dialect.isEmpty())
        .filter(driver -> loader.getResource(driver.replace('.', '/') + ".class") == null)
        .map(driver -> dialect);
  }

  /** Read-only. Empty if no jar has the driver; {@code driver} is null for the usual one. */
  public static Optional<Connection> connect(
      String url, String driver, Properties properties, ClassLoader loader) throws SQLException {
    String className = driver != null ? driver : DRIVERS.getOrDefault(dialectOf(url), "");
    Connection connection;
    try {
      // DriverManager hands out only the drivers that its caller's class loader has.
      Object instance = Class.forName(className, true, loader).getConstructor().newInstance();
      connection = ((Driver) instance).connect(url, properties);
    } catch (ReflectiveOperationException noDriver) {
      return Optional.empty();
    }
    if (connection != null) {
      connection.setReadOnly(true);
    }
    return Optional.ofNullable(connection);
  }

  /**
   * For a lake's metastore, which has a {@code uri} and passes on the options under {@code jdbc.}.
   */
  public static boolean lacksTable(
      Map<String, String> metastore, String table, ClassLoader loader) {
    try (Connection connection =
        connect(metastore.getOrDefault("uri", ""), null, under("jdbc.", metastore), loader)
            .orElse(null)) {
      if (connection == null) {
        return false;
      }
      boolean inCapitals = connection.getMetaData().storesUpperCaseIdentifiers();
      String name = inCapitals ? table.toUpperCase(Locale.ROOT) : table;
      try (ResultSet found =
          connection.getMetaData().getTables(connection.getCatalog(), null, name, null)) {
        return !found.next();
      }
    } catch (SQLException e) {
      throw new CatalogException(e);
    }
  }

  /** The options with this prefix, without it. */
  public static Properties under(String prefix, Map<String, String> options) {
    Properties properties = new Properties();
    options.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            properties.put(key.substring(prefix.length()), value);
          }
        });
    return properties;
  }
}
