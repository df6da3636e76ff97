package flinksql.sql;

import flinksql.findings.Findings;
import flinksql.findings.SourceText;
import java.util.ArrayList;
import java.util.List;

/** Cuts a script into statements. A statement set gives its members. */
public final class Splitter {
  private static final int MAX_CHARACTERS = 5_000_000;

  /** One statement, and the first token of its statement set or else its own. */
  public static final class Part {
    public final Tokens tokens;
    public final Token group;

    Part(Tokens tokens, Token group) {
      this.tokens = tokens;
      this.group = group;
    }
  }

  private final SourceText script;
  private final Findings findings;
  private final List<Part> statements = new ArrayList<>();
  private Token openSet;

  private Splitter(SourceText script, Findings findings) {
    this.script = script;
    this.findings = findings;
  }

  public static List<Part> statementsOf(SourceText script, Findings findings) {
    script.requireReadable(MAX_CHARACTERS);
    Splitter splitter = new Splitter(script, findings);
    splitter.split(Lexer.tokensOf(script.text()));
    return splitter.statements;
  }

  private void split(Tokens tokens) {
    Token unclosed = unclosedIn(tokens);
    int start = 0;
    for (int i = 0; i <= tokens.size(); i++) {
      if (tokens.get(i) == unclosed) {
        String what = unclosed.text().startsWith("/*") ? "comment" : "quote";
        refuse(unclosed, "This " + what + " is never closed.");
        return;
      }
      if (i == tokens.size() || (tokens.get(i).is(";") && isWhole(tokens.subList(start, i)))) {
        take(tokens.subList(start, i));
        start = i + 1;
      }
    }
    if (openSet != null) {
      refuse(openSet, "This statement set has no END.");
    }
  }

  /** A lost quote pairs up with the next one, so the last one is seldom the culprit. */
  private static Token unclosedIn(Tokens tokens) {
    Token last = tokens.get(tokens.size() - 1);
    if (last.kind() != Token.Kind.UNCLOSED) {
      return null;
    }
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      boolean sameQuote = token.text().charAt(0) == last.text().charAt(0);
      if (sameQuote && token.text().contains("\n") && tokens.get(i + 1).gap().isEmpty()) {
        return token;
      }
    }
    return last;
  }

  /** A set inside {@code EXPLAIN} or {@code COMPILE PLAN} stays one statement up to its END. */
  private static boolean isWhole(Tokens statement) {
    int last = statement.size() - 1;
    return !statement.get(0).is("EXPLAIN", "COMPILE")
        || statement.find("STATEMENT", "SET", "BEGIN") < 0
        || statement.matchAt(last - 1, ";", "END");
  }

  private void take(Tokens statement) {
    if (statement.isEmpty()) {
      return;
    }
    int execute = statement.get(0).is("EXECUTE") ? 1 : 0;
    if (statement.matchAt(execute, "STATEMENT", "SET", "BEGIN")) {
      open(statement.get(0));
      take(statement.subList(execute + 3, statement.size()));
    } else if (statement.size() == 3 && statement.matchAt(0, "BEGIN", "STATEMENT", "SET")) {
      open(statement.get(0));
    } else if (statement.size() == 1 && statement.get(0).is("END")) {
      if (openSet == null) {
        refuse(statement.get(0), "This END closes no statement set.");
      }
      openSet = null;
    } else {
      if (openSet != null && !mayStandInSet(statement)) {
        refuse(statement.get(0), "A statement set holds only writes. Is its END missing above?");
        openSet = null;
      }
      statements.add(new Part(statement, openSet == null ? statement.get(0) : openSet));
    }
  }

  /** What is no statement at all gets its own syntax error later. */
  private static boolean mayStandInSet(Tokens statement) {
    return statement.get(0).is("CREATE")
        ? new Subject(statement).kind().equals("TABLE") && statement.find("SELECT") >= 0
        : !statement.get(0).is("SET", "RESET", "USE", "ALTER", "DROP", "CALL", "SELECT", "ADD");
  }

  private void open(Token start) {
    if (openSet != null) {
      refuse(start, "A statement set begins before the one above has its END.");
    }
    openSet = start;
  }

  private void refuse(Token token, String message) {
    findings.error("syntax-error", message, script.position(token.offset()));
  }
}
