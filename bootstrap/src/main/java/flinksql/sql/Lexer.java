package flinksql.sql;

import flinksql.sql.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Cuts SQL into tokens where Flink's parser would. That parser is hidden in a distribution, stops
 * at the first error, and knows neither placeholders nor an unquoted {@code SET}.
 */
public final class Lexer {
  private static final Pattern WORD =
      Pattern.compile("(?:\\$\\{[^}\\s'`;]*+}|[\\p{L}\\p{N}\\p{M}_$])++");
  private static final Pattern BARE_KEY = Pattern.compile("[^\\s\\p{Z};='\\u200B\\uFEFF]++");
  private static final Pattern BARE_VALUE = Pattern.compile("[^\\s\\p{Z};\\u200B\\uFEFF]++");

  private final String text;
  private final List<Token> tokens = new ArrayList<>();
  private int at;
  private String gap = "";
  private boolean inHint;

  /** Inside {@code SET} and {@code RESET}, where {@code file:///tmp} is one word; else null. */
  private Pattern bareWord;

  private Lexer(String text) {
    this.text = text;
  }

  public static Tokens tokensOf(String text) {
    Lexer lexer = new Lexer(text);
    while (lexer.at < text.length()) {
      lexer.step();
    }
    return new Tokens(lexer.tokens);
  }

  private void step() {
    char next = text.charAt(at);
    if (isSpace(next)) {
      skipTo(at + 1);
    } else if (sees("--") || (bareWord == null && sees("//"))) {
      int lineEnd = text.indexOf('\n', at);
      skipTo(lineEnd < 0 ? text.length() : lineEnd);
    } else if (sees("/*+") && bareWord == null && !atStatementStart()) {
      inHint = true;
      emit(Kind.SYMBOL, at + 3);
    } else if (inHint && sees("*/")) {
      inHint = false;
      emit(Kind.SYMBOL, at + 2);
    } else if (sees("/*")) {
      blockComment();
    } else if (next == '\'' || (next == '`' && bareWord == null)) {
      quoted(next);
    } else if (next == ';') {
      bareWord = null;
      inHint = false;
      emit(Kind.SYMBOL, at + 1);
    } else if (next == '=' && bareWord == BARE_KEY) {
      bareWord = BARE_VALUE;
      emit(Kind.SYMBOL, at + 1);
    } else {
      wordOrSymbol();
    }
  }

  /** Text pasted from a page or a chat brings spaces that nobody can see. */
  private static boolean isSpace(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\u200B' || c == '\uFEFF';
  }

  private void blockComment() {
    int close = text.indexOf("*/", at + 2);
    if (close < 0) {
      emit(Kind.UNCLOSED, text.length());
    } else {
      skipTo(close + 2);
    }
  }

  private void quoted(char quote) {
    int close = text.indexOf(quote, at + 1);
    while (close >= 0 && close + 1 < text.length() && text.charAt(close + 1) == quote) {
      close = text.indexOf(quote, close + 2);
    }
    if (close < 0) {
      emit(Kind.UNCLOSED, text.length());
    } else {
      emit(quote == '`' ? Kind.QUOTED_NAME : Kind.STRING, close + 1);
    }
  }

  private void wordOrSymbol() {
    Matcher word = (bareWord == null ? WORD : bareWord).matcher(text).region(at, text.length());
    if (!word.lookingAt()) {
      emit(Kind.SYMBOL, text.offsetByCodePoints(at, 1));
      return;
    }
    boolean first = atStatementStart();
    if (emit(Kind.WORD, word.end()).is("SET", "RESET") && first) {
      bareWord = BARE_KEY;
    }
  }

  private boolean atStatementStart() {
    return tokens.isEmpty() || tokens.get(tokens.size() - 1).is(";");
  }

  private boolean sees(String start) {
    return text.startsWith(start, at);
  }

  private void skipTo(int end) {
    gap = gap.equals("\n") || text.substring(at, end).contains("\n") ? "\n" : " ";
    at = end;
  }

  private Token emit(Kind kind, int end) {
    Token token = new Token(kind, text.substring(at, end), at, gap);
    tokens.add(token);
    at = end;
    gap = "";
    return token;
  }
}
