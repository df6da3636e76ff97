package flinksql.options;

import flinksql.findings.Position;
import flinksql.findings.Refusal;
import flinksql.findings.SourceText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import flinksql.sql.Variables;

/** A {@code SET} or {@code RESET} statement, in its quoted or its bare spelling. */
public final class Setting {
  private final boolean reset;
  private String key;
  private String value;
  private Position keyPosition;
  private Position valuePosition;

  public static boolean isOne(Tokens statement) {
    return statement.get(0).is("SET", "RESET");
  }

  public Setting(Tokens statement, SourceText script, Variables variables) {
    reset = statement.get(0).is("RESET");
    if (statement.size() == 1) {
      return;
    }
    requireForm(statement, script);
    keyPosition = script.position(statement.get(1).offset());
    key = filled(statement.get(1), false, script, variables).trim();
    if (!reset) {
      valuePosition = script.position(statement.get(3).offset());
      value = filled(statement.get(3), true, script, variables);
    }
  }

  private void requireForm(Tokens statement, SourceText script) {
    int length = reset ? 2 : 4;
    String advice = reset ? "Write RESET 'key'." : "Write SET 'key' = 'value'.";
    Token at;
    if (!reset && (!statement.get(2).is("=") || statement.size() < length)) {
      at = statement.get(1);
    } else if (statement.size() > length) {
      at = statement.get(length);
      advice =
          at.gap().equals("\n")
              ? "A semicolon is missing before this."
              : "A value with spaces needs quotes. " + advice;
    } else if (!reset && statement.get(1).isString() && !statement.get(3).isString()) {
      at = statement.get(3);
      advice = "A quoted key needs a quoted value. " + advice;
    } else if (statement.get(1).text().matches("(?s)[\"`‘“].*")) {
      at = statement.get(1);
      advice = "A key takes plain single quotes, or none. " + advice;
    } else {
      return;
    }
    throw new Refusal("syntax-error", advice, script.position(at.offset()));
  }

  private static String filled(
      Token token, boolean isValue, SourceText script, Variables variables) {
    int start = token.offset() + (token.isString() ? 1 : 0);
    return variables.inValue(token.value(), isValue, offset -> script.position(start + offset));
  }

  boolean isReset() {
    return reset;
  }

  /** Null if the statement names none. */
  String key() {
    return key;
  }

  String value() {
    return value;
  }

  Position keyPosition() {
    return keyPosition;
  }

  Position valuePosition() {
    return valuePosition;
  }
}
