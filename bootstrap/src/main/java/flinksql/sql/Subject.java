package flinksql.sql;

import java.util.List;

/**
 * What a statement acts on, read from its first words. Flink's parser cannot tell for a statement
 * that has run already, since it checks the statement against the catalog as it reads it.
 */
public final class Subject {
  private final String verb;
  private String kind = "";
  private boolean temporary;
  private boolean conditional;
  private final List<String> name;
  private final Token nameToken;

  public Subject(Tokens tokens) {
    int at = tokens.get(0).is("EXECUTE") ? 1 : 0;
    if (tokens.matchAt(at, "CREATE", "OR", "REPLACE")) {
      at += 2;
    }
    verb = tokens.get(at++).upperCase();
    while (tokens.get(at).is("TEMPORARY", "SYSTEM")) {
      temporary = true;
      at++;
    }
    if (is("INSERT", "DELETE", "UPDATE")) {
      kind = "TABLE";
      at += tokens.get(at).is("INTO", "OVERWRITE", "FROM") ? 1 : 0;
    } else if (tokens.get(at).is("TABLE", "VIEW", "FUNCTION", "MODEL", "DATABASE", "CATALOG")) {
      kind = tokens.get(at++).upperCase();
    }
    conditional = tokens.get(at).is("IF");
    while (conditional && tokens.get(at).is("IF", "NOT", "EXISTS")) {
      at++;
    }
    name = tokens.nameAt(at);
    nameToken = tokens.get(name.isEmpty() ? 0 : at);
  }

  /** In upper case. {@code CREATE OR REPLACE} is {@code REPLACE}. */
  public String verb() {
    return verb;
  }

  public boolean is(String... verbs) {
    return List.of(verbs).contains(verb);
  }

  /** Such as {@code TABLE}; empty if the statement names none. */
  public String kind() {
    return kind;
  }

  public boolean isTemporary() {
    return temporary;
  }

  /** It says {@code IF EXISTS} or {@code IF NOT EXISTS}. */
  public boolean isConditional() {
    return conditional;
  }

  /** As far as it is written out. */
  public List<String> name() {
    return name;
  }

  /** The name's first token, or else the statement's. */
  public Token nameToken() {
    return nameToken;
  }
}
