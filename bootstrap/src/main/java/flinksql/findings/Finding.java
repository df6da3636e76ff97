package flinksql.findings;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** One thing to tell the user. Its position is null if it belongs to no file. */
public final class Finding {
  private final String severity;
  private final String code;
  private final String message;
  private final Position position;

  private Finding(String severity, String code, String message, Position position) {
    this.severity = severity;
    this.code = code;
    this.message = message;
    this.position = position;
  }

  public static Finding error(String code, String message, Position position) {
    return new Finding("error", code, message, position);
  }

  public static Finding warning(String code, String message, Position position) {
    return new Finding("warning", code, message, position);
  }

  public static Finding info(String code, String message, Position position) {
    return new Finding("info", code, message, position);
  }

  public boolean isError() {
    return severity.equals("error");
  }

  public String severity() {
    return severity;
  }

  public String code() {
    return code;
  }

  public String message() {
    return message;
  }

  public Position position() {
    return position;
  }

  public ObjectNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("severity", severity).put("code", code).put("message", message);
    if (position != null) {
      json.put("file", position.file());
      if (position.line() > 0) {
        json.put("line", position.line()).put("column", position.column());
      }
    }
    return json;
  }

  @Override
  public String toString() {
    return (position == null ? "" : position + ": ") + code + ": " + message;
  }
}
