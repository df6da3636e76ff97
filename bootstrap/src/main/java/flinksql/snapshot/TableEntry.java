package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.secrets.Passwords;
import flinksql.sql.SqlText;
import flinksql.sql.Variables;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** One table of a snapshot. */
final class TableEntry extends Entry {
  private static final Set<String> FIELDS =
      Set.of(
          "database",
          "name",
          "comment",
          "columns",
          "primaryKey",
          "watermark",
          "partitionKeys",
          "options");

  TableEntry(LocatedJson json) {
    super(json);
  }

  @Override
  public String kind() {
    return "table";
  }

  /** Without the options, which are no SQL. */
  SqlText ddl(Variables variables) {
    Ddl ddl = new Ddl("CREATE TABLE entry", json, variables);
    String separator = " (";
    for (ColumnEntry column : columns()) {
      column.writeDdl(ddl.words(separator));
      separator = ", ";
    }
    if (!primaryKey().isEmpty()) {
      ddl.words(", ");
      if (textOf(constraintName()) != null) {
        ddl.words("CONSTRAINT ").name(constraintName());
      }
      // Flink enforces no key, and refuses DDL that says it does.
      ddl.words(" PRIMARY KEY").names(primaryKey()).words(" NOT ENFORCED");
    }
    List<LocatedJson> watermark = watermark();
    if (!watermark.isEmpty()) {
      ddl.words(", WATERMARK FOR ").name(watermark.get(0)).words(" AS").sql(watermark.get(1));
    }
    ddl.words(")");
    if (!partitionKeys().isEmpty()) {
      ddl.words(" PARTITIONED BY").names(partitionKeys());
    }
    return ddl.text();
  }

  List<ColumnEntry> columns() {
    if (json.get("columns").elements().isEmpty()) {
      throw json.get("columns").invalid("must list at least one column");
    }
    return json.get("columns").elements().stream()
        .map(ColumnEntry::new)
        .collect(Collectors.toList());
  }

  /** Sorted by key, without those that are null. */
  Map<String, LocatedJson> options() {
    Map<String, LocatedJson> options = new TreeMap<>(json.get("options").fields());
    options.values().removeIf(LocatedJson::isAbsent);
    return options;
  }

  private List<LocatedJson> primaryKey() {
    return json.get("primaryKey").get("columnNames").elements();
  }

  private LocatedJson constraintName() {
    return json.get("primaryKey").get("constraintName");
  }

  private List<LocatedJson> partitionKeys() {
    return json.get("partitionKeys").elements();
  }

  /** Its column and its expression, or nothing. */
  private List<LocatedJson> watermark() {
    LocatedJson watermark = json.get("watermark");
    if (watermark.fields().values().stream().anyMatch(field -> textOf(field) != null)) {
      return List.of(watermark.get("rowtimeColumn"), watermark.get("expression"));
    }
    return json.get("columns").elements().stream()
        .filter(column -> textOf(column.get("watermarkExpr")) != null)
        .map(column -> List.of(column.get("name"), column.get("watermarkExpr")))
        .findFirst()
        .orElse(List.of());
  }

  @Override
  public Map<String, String> description() {
    Map<String, String> fields = new LinkedHashMap<>();
    putIfGiven(fields, "comment", json.get("comment"));
    for (ColumnEntry column : columns()) {
      fields.put("column " + column.name(), column.description());
      putIfGiven(fields, "comment on " + column.name(), column.json.get("comment"));
    }
    if (!primaryKey().isEmpty()) {
      fields.put("primary key", joined(primaryKey()));
    }
    List<LocatedJson> watermark = watermark();
    if (!watermark.isEmpty()) {
      fields.put(
          "watermark", watermark.get(0).requiredText() + " AS " + compactSql(watermark.get(1)));
    }
    if (!partitionKeys().isEmpty()) {
      fields.put("partition keys", joined(partitionKeys()));
    }
    options()
        .forEach((key, value) -> fields.put("option " + key, Passwords.mask(key, value.text())));
    return fields;
  }

  private static String joined(List<LocatedJson> names) {
    return names.stream().map(LocatedJson::requiredText).collect(Collectors.joining(", "));
  }

  @Override
  void writeEssentials(ObjectNode out) {
    ArrayNode columns = out.putArray("columns");
    columns().forEach(column -> column.writeEssentials(columns.addObject()));
    if (!primaryKey().isEmpty()) {
      ObjectNode key = out.putObject("primaryKey").put("constraintName", textOf(constraintName()));
      primaryKey().forEach(name -> key.withArray("columnNames").add(name.text()));
    }
    List<LocatedJson> watermark = watermark();
    if (!watermark.isEmpty()) {
      out.putObject("watermark")
          .put("rowtimeColumn", watermark.get(0).text())
          .put("expression", compactSql(watermark.get(1)));
    }
    partitionKeys().forEach(name -> out.withArray("partitionKeys").add(name.text()));
    ObjectNode options = out.putObject("options");
    options().forEach((key, value) -> options.put(key, value.text()));
  }

  @Override
  public void warnOfUnknownFields(Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
    json.get("primaryKey")
        .warnOfUnknownFields(Set.of("constraintName", "columnNames", "enforced"), findings);
    json.get("watermark").warnOfUnknownFields(Set.of("rowtimeColumn", "expression"), findings);
    columns().forEach(column -> column.warnOfUnknownFields(findings));
  }
}
