package flinksql.sql;

import java.util.ArrayList;
import java.util.List;

/** One {@code 'key' = 'value'} of a {@code WITH} or {@code SET} list, or of an OPTIONS hint. */
public final class OptionPair {
  private final Token key;
  private final Token value;
  private final boolean hinted;

  private OptionPair(Token key, Token value, boolean hinted) {
    this.key = key;
    this.value = value;
    this.hinted = hinted;
  }

  public static List<OptionPair> allIn(Tokens tokens) {
    List<OptionPair> pairs = new ArrayList<>();
    boolean inHint = false;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      inHint = token.is("/*+") || (inHint && !token.is("*/"));
      boolean opensList = inHint ? token.is("OPTIONS", "`OPTIONS`") : token.is("WITH", "SET");
      for (int key = i + 2; opensList && tokens.get(key - 1).is("(", ","); key += 4) {
        if (!tokens.get(key + 1).is("=") || !tokens.get(key + 2).isString()) {
          break;
        }
        pairs.add(new OptionPair(tokens.get(key), tokens.get(key + 2), inHint));
      }
    }
    return pairs;
  }

  public Token key() {
    return key;
  }

  public Token value() {
    return value;
  }

  public boolean hinted() {
    return hinted;
  }
}
