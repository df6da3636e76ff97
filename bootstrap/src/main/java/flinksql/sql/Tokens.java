package flinksql.sql;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;

/** A run of tokens that can be read past either end. */
public final class Tokens extends AbstractList<Token> {
  private static final Token NOTHING = new Token(Token.Kind.SYMBOL, "", 0, "");

  private final List<Token> tokens;

  Tokens(List<Token> tokens) {
    this.tokens = tokens;
  }

  /** Outside the run there is a token that matches nothing. */
  @Override
  public Token get(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index) : NOTHING;
  }

  @Override
  public int size() {
    return tokens.size();
  }

  @Override
  public Tokens subList(int from, int to) {
    return new Tokens(tokens.subList(from, to));
  }

  public boolean matchAt(int index, String... spellings) {
    for (int i = 0; i < spellings.length; i++) {
      if (!get(index + i).is(spellings[i])) {
        return false;
      }
    }
    return true;
  }

  /** Where these spellings first follow each other, or -1. */
  public int find(String... spellings) {
    for (int i = 0; i < size(); i++) {
      if (matchAt(i, spellings)) {
        return i;
      }
    }
    return -1;
  }

  public boolean hasName(String name) {
    return stream().anyMatch(token -> token.isName() && token.value().equals(name));
  }

  /** The parts of the dotted name that starts here; none if no name does. */
  public List<String> nameAt(int index) {
    List<String> parts = new ArrayList<>();
    for (int i = index; get(i).isName() && (i == index || get(i - 1).is(".")); i += 2) {
      parts.add(get(i).value());
    }
    return parts;
  }

  /** The index of the token that holds this offset or follows it; the size if none does. */
  public int indexAt(int offset) {
    int index = 0;
    while (index < size() && get(index).end() <= offset) {
      index++;
    }
    return index;
  }

  /** The text without comments, and with the least layout. */
  public String compact() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < size(); i++) {
      // A literal may go on in a second one, but only on a new line.
      String gap = get(i - 1).isString() && get(i).isString() ? get(i).gap() : " ";
      text.append(i == 0 || get(i).gap().isEmpty() ? "" : gap).append(get(i).text());
    }
    return text.toString();
  }
}
