package flinksql.script;

import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** A statement whose effect outlives the job. */
final class CatalogChange {
  final Statement statement;
  final String digest;

  /** The full name of its table, function, procedure or database. */
  final List<String> target;

  boolean destructive;

  CatalogChange(Statement statement, List<String> target, String digest) {
    this.statement = statement;
    this.target = target;
    this.digest = digest;
  }

  String summary() {
    String kind = statement.subject.is("DELETE") ? "FROM" : statement.subject.kind();
    return (statement.subject.verb() + " " + kind).trim() + " " + String.join(".", target);
  }

  ObjectNode toJson() {
    return JsonNodeFactory.instance
        .objectNode()
        .put("digest", digest)
        .put("kind", kind())
        .put("summary", summary())
        .put("line", statement.position().line())
        .put("destructive", destructive);
  }

  private String kind() {
    switch (statement.subject.verb()) {
      case "CREATE":
      case "REPLACE":
        return "create";
      case "ALTER":
      case "UPDATE":
        return "alter";
      case "CALL":
        return "call";
      default:
        return "drop";
    }
  }
}
