package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** One column of a snapshot's table. */
final class ColumnEntry {
  private static final Set<String> FIELDS =
      Set.of(
          "name",
          "type",
          "nullable",
          "comment",
          "isComputed",
          "computedExpr",
          "isMetadata",
          "metadataKey",
          "virtual",
          "watermarkExpr");

  final LocatedJson json;
  private final boolean computed;
  private final boolean metadata;
  private final String metadataKey;

  ColumnEntry(LocatedJson json) {
    this.json = json;
    metadataKey = Entry.textOf(json.get("metadataKey"));
    computed = json.get("isComputed").flag(Entry.textOf(json.get("computedExpr")) != null);
    metadata = json.get("isMetadata").flag(metadataKey != null);
    if (computed && metadata) {
      throw json.get("isMetadata").invalid("cannot be true of a computed column");
    }
  }

  String name() {
    return json.get("name").requiredText();
  }

  void writeDdl(Ddl ddl) {
    ddl.name(json.get("name"));
    if (computed) {
      ddl.words(" AS").sql(json.get("computedExpr"));
      return;
    }
    ddl.sql(json.get("type")).words(notNull()).words(metadata ? " METADATA" : "");
    if (metadata && metadataKey != null) {
      ddl.words(" FROM ").literal(json.get("metadataKey"));
    }
    ddl.words(isVirtual() ? " VIRTUAL" : "");
  }

  String description() {
    if (computed) {
      return "AS " + Entry.compactSql(json.get("computedExpr"));
    }
    String from = metadataKey == null ? "" : " FROM '" + metadataKey + "'";
    return type() + (metadata ? " METADATA" + from : "") + (isVirtual() ? " VIRTUAL" : "");
  }

  void writeEssentials(ObjectNode out) {
    out.put("name", name());
    if (computed) {
      out.put("isComputed", true).put("computedExpr", Entry.compactSql(json.get("computedExpr")));
      return;
    }
    out.put("type", type());
    if (metadata) {
      out.put("isMetadata", true).put("metadataKey", metadataKey).put("virtual", isVirtual());
    }
  }

  private String type() {
    return Entry.compactSql(json.get("type")) + notNull();
  }

  private String notNull() {
    boolean saidInType = Entry.compactSql(json.get("type")).matches("(?is).*NOT NULL");
    return json.get("nullable").flag(true) || saidInType ? "" : " NOT NULL";
  }

  private boolean isVirtual() {
    return metadata && json.get("virtual").flag(false);
  }

  void warnOfUnknownFields(Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
  }
}
