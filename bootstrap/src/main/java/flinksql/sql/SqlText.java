package flinksql.sql;

import flinksql.findings.Position;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;

/** SQL as Flink gets it, put together from pieces that each know their place in a user's file. */
public final class SqlText {
  private final StringBuilder text = new StringBuilder();
  private final TreeMap<Integer, IntFunction<Position>> pieces = new TreeMap<>();
  private Tokens tokens;

  /** {@code place} gives the position of each offset in the piece. */
  public SqlText append(String piece, IntFunction<Position> place) {
    pieces.put(text.length(), place);
    return append(piece);
  }

  /** Text of our own, which counts as the end of the piece before it. */
  public SqlText append(String filler) {
    text.append(filler);
    tokens = null;
    return this;
  }

  public SqlText append(SqlText other) {
    return append(other.text(), other::position);
  }

  public SqlText replace(int from, int to, String replacement) {
    return new SqlText()
        .append(text.substring(0, from), this::position)
        .append(replacement, offset -> position(from))
        .append(text.substring(to), offset -> position(to + offset));
  }

  public String text() {
    return text.toString();
  }

  public Tokens tokens() {
    if (tokens == null) {
      tokens = Lexer.tokensOf(text());
    }
    return tokens;
  }

  public Position position(int offset) {
    Map.Entry<Integer, IntFunction<Position>> piece = pieces.floorEntry(offset);
    return piece.getValue().apply(offset - piece.getKey());
  }

  public Position position(Token token) {
    return position(token.offset());
  }

  /** The offset of a place as Flink's parser counts it, from 1. */
  public int offsetOf(int line, int column) {
    int lineStart = 0;
    for (int seen = 1; seen < line && text.indexOf("\n", lineStart) >= 0; seen++) {
      lineStart = text.indexOf("\n", lineStart) + 1;
    }
    return Math.max(0, Math.min(lineStart + column - 1, text.length() - 1));
  }

  public static String quoteName(String name) {
    return "`" + name.replace("`", "``") + "`";
  }
}
