package flinksql.connectors;

import java.util.Map;
import org.apache.flink.table.catalog.ObjectIdentifier;

/**
 * A connector refused a table. Its reason may quote a secret, so it is no cause for a log to print.
 */
public final class ConnectorFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ObjectIdentifier table;
  private final transient Map<String, String> options;
  private final transient Throwable reason;

  ConnectorFailure(ObjectIdentifier table, Map<String, String> options, Throwable reason) {
    super("The connector refuses " + table.asSummaryString(), null, false, false);
    this.table = table;
    this.options = options;
    this.reason = reason;
  }

  public ObjectIdentifier table() {
    return table;
  }

  /** With hints applied, and placeholders for secrets. */
  public Map<String, String> options() {
    return options;
  }

  public Throwable reason() {
    return reason;
  }
}
