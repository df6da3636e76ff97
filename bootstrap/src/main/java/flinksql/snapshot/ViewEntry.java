package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.secrets.Passwords;
import flinksql.sql.Lexer;
import flinksql.sql.OptionPair;
import flinksql.sql.SqlText;
import flinksql.sql.Variables;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** One view of a snapshot. */
final class ViewEntry extends Entry {
  private static final Set<String> FIELDS = Set.of("database", "name", "expandedQuery", "comment");

  ViewEntry(LocatedJson json) {
    super(json);
  }

  @Override
  public String kind() {
    return "view";
  }

  SqlText ddl(Variables variables) {
    return new Ddl("CREATE VIEW entry AS", json, variables).sql(json.get("expandedQuery")).text();
  }

  @Override
  public Map<String, String> description() {
    Map<String, String> fields = new LinkedHashMap<>();
    putIfGiven(fields, "comment", json.get("comment"));
    StringBuilder query = new StringBuilder(compactSql(json.get("expandedQuery")));
    List<OptionPair> hinted = OptionPair.allIn(Lexer.tokensOf(query.toString()));
    Collections.reverse(hinted);
    for (OptionPair pair : hinted) {
      String masked = Passwords.mask(pair.key().value(), pair.value().value());
      query.replace(pair.value().offset() + 1, pair.value().end() - 1, masked.replace("'", "''"));
    }
    fields.put("query", query.toString());
    return fields;
  }

  @Override
  void writeEssentials(ObjectNode out) {
    out.put("expandedQuery", compactSql(json.get("expandedQuery")));
  }

  @Override
  public void warnOfUnknownFields(Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
  }
}
