package flinksql.sql;

import java.util.Locale;

/** A piece of SQL that layout and comments cannot change. */
public final class Token {
  /** Numbers are words and symbols: nothing here needs their value. */
  public enum Kind {
    WORD,
    STRING,
    QUOTED_NAME,
    SYMBOL,
    /** A quote or a comment that runs to the end of the text. */
    UNCLOSED
  }

  private final Kind kind;
  private final String text;
  private final int offset;
  private final String gap;

  Token(Kind kind, String text, int offset, String gap) {
    this.kind = kind;
    this.text = text;
    this.offset = offset;
    this.gap = gap;
  }

  public Kind kind() {
    return kind;
  }

  public String text() {
    return text;
  }

  public int offset() {
    return offset;
  }

  public int end() {
    return offset + text.length();
  }

  /** What stands for the space and comments before it: nothing, a space or a line break. */
  public String gap() {
    return gap;
  }

  /** Whether it is one of these keywords or symbols, in any case. */
  public boolean is(String... spellings) {
    for (String spelling : spellings) {
      if (text.equalsIgnoreCase(spelling)) {
        return true;
      }
    }
    return false;
  }

  public boolean isString() {
    return kind == Kind.STRING;
  }

  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }

  public String upperCase() {
    return text.toUpperCase(Locale.ROOT);
  }

  /** Without its quotes. */
  public String value() {
    if (kind != Kind.STRING && kind != Kind.QUOTED_NAME) {
      return text;
    }
    String quote = text.substring(0, 1);
    return text.substring(1, text.length() - 1).replace(quote + quote, quote);
  }
}
