package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Position;
import flinksql.sql.Lexer;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** A table, a view or a function of a snapshot. */
public abstract class Entry {
  final LocatedJson json;

  Entry(LocatedJson json) {
    this.json = json;
    json.get("name").requiredText();
  }

  /** {@code table}, {@code view} or {@code function}. */
  public abstract String kind();

  /** For a reviewer: field by field, as written and with passwords masked. */
  public abstract Map<String, String> description();

  public abstract void warnOfUnknownFields(Findings findings);

  /** Adds the fields that can change a plan, each in one spelling. */
  abstract void writeEssentials(ObjectNode out);

  public Position position() {
    return json.get("name").position();
  }

  /** Null for a field that is missing, null or blank. */
  static String textOf(LocatedJson field) {
    return field.text() == null || field.text().isBlank() ? null : field.text();
  }

  static String compactSql(LocatedJson field) {
    return Lexer.tokensOf(field.requiredText()).compact().replaceFirst(" ?;$", "");
  }

  static void putIfGiven(Map<String, String> description, String key, LocatedJson field) {
    if (textOf(field) != null) {
      description.put(key, field.text());
    }
  }
}
