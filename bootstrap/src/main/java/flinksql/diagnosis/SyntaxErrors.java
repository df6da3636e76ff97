package flinksql.diagnosis;

import flinksql.findings.Finding;
import flinksql.findings.Suggestions;
import flinksql.secrets.Passwords;
import flinksql.sql.SqlText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.text.Normalizer;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Words a parser's error anew: its own lists hundreds of tokens, and may quote a password. */
final class SyntaxErrors {
  private static final int MAX_EXPECTED = 6;
  private static final List<String> VERBS =
      List.of(
          "INSERT CREATE ALTER DROP SET RESET USE ADD LOAD UNLOAD CALL BEGIN EXECUTE SELECT"
              .split(" "));
  private static final List<String> CLAUSES = List.of("FROM", "WHERE", "JOIN", "GROUP", "ORDER");
  private static final String[] RESERVED_BUT_TEMPTING =
      ("USER VALUE ORDER TIMESTAMP TIME DATE DATETIME YEAR MONTH DAY HOUR MINUTE SECOND COUNT SUM MIN MAX"
              + " RESULT POSITION LANGUAGE SYSTEM GROUP RANK METHOD MODULE MODEL DEFAULT COMMENT START"
              + " OFFSET PARTITION RANGE ROW WINDOW MEMBER CONDITION PERIOD STRING RAW CLOSE OPEN")
          .split(" ");

  private SyntaxErrors() {}

  static Finding of(Causes causes, SqlText sql) {
    Tokens tokens = sql.tokens();
    int index =
        causes
            .match("line (\\d+), column (\\d+)")
            .map(at -> sql.offsetOf(Integer.parseInt(at.group(1)), Integer.parseInt(at.group(2))))
            .map(tokens::indexAt)
            .orElse(0);
    index = Math.min(index, tokens.size() - 1);
    List<String> expected = expectedIn(causes);
    if (causes.mention("Encountered \"<EOF>\"")) {
      return error("The statement ends too early." + wanted(expected), sql, index);
    }
    if (causes.mention("Lexical error") && isForeign(tokens.get(index - 1))) {
      index--;
    }
    // The parser looks ahead, and then blames the token before the one it cannot take.
    boolean joins = tokens.get(index).kind() == Token.Kind.SYMBOL || tokens.get(index).is("AS");
    if (joins && causes.mention("Encountered \"\\S+ \\S+\" at") && index + 1 < tokens.size()) {
      index++;
    }
    boolean isGeneric = causes.mention("Encountered|Incorrect syntax|Non-query expression");
    String advice = adviceAt(tokens, index, expected).orElse(wanted(expected));
    String message =
        isGeneric
            ? shown(tokens, index) + " cannot stand here." + advice
            : Sentences.tidy(causes.explanation().replace("SQL parse failed. ", ""));
    return error(message, sql, index);
  }

  private static Optional<String> adviceAt(Tokens tokens, int index, List<String> expected) {
    Token token = tokens.get(index);
    if (isForeign(token)) {
      String plain =
          Normalizer.normalize(token.text(), Normalizer.Form.NFKC).replaceAll("[‘’“”]", "'");
      return plain.equals(token.text())
          ? Optional.empty()
          : Optional.of(" It only looks like " + plain + " and is another character.");
    } else if (token.is("\"")) {
      return Optional.of(" Text takes 'single quotes', and a name takes `backticks`.");
    } else if (token.text().startsWith("```")) {
      return Optional.of(" Remove the Markdown fence around the script.");
    } else if (token.is("#")) {
      return Optional.of(" A comment starts with --.");
    } else if (index > 0 && token.gap().equals("\n") && VERBS.contains(token.upperCase())) {
      return Optional.of(" Is a semicolon missing before it?");
    } else if (token.is(")", "FROM") && tokens.get(index - 1).is(",")) {
      return Optional.of(" Remove the comma before it.");
    } else if (token.is(",") && tokens.get(index + 1).is(")", "FROM")) {
      return Optional.of(" Remove it.");
    } else if ((index > 0 && token.is(RESERVED_BUT_TEMPTING))
        || (token.text().matches("[A-Za-z_]+")
            && (tokens.get(index - 1).is(".")
                || (expected.contains("a name") && expected.size() <= 2)))) {
      return Optional.of(" It is a reserved word: as a name, write `" + token.text() + "`.");
    }
    // A mistyped keyword reads as an alias, and the parser stumbles only over the next word.
    Token before = tokens.get(index - 1);
    return Suggestions.closest(before.upperCase(), CLAUSES)
        .filter(keyword -> !CLAUSES.contains(before.upperCase()))
        .map(keyword -> " Did you mean " + keyword + " for '" + before.text() + "'?")
        .or(
            () ->
                Suggestions.closest(token.upperCase(), index == 0 ? VERBS : expected)
                    .map(keyword -> " Did you mean " + keyword + "?"));
  }

  private static boolean isForeign(Token token) {
    return token.kind() == Token.Kind.SYMBOL && token.text().chars().anyMatch(c -> c > 127);
  }

  private static String shown(Tokens tokens, int index) {
    Token token = tokens.get(index);
    if (token.isString() || token.text().contains("\n")) {
      return "This quoted text";
    }
    for (int back = 1; back <= 3 && token.isName(); back++) {
      Token before = tokens.get(index - back);
      if (before.isString() && (back == 1 || Passwords.isSensitive(before.value()))) {
        return token.gap().isEmpty() || back > 1 ? "This word" : "'" + token.text() + "'";
      }
    }
    return "'" + token.text() + "'";
  }

  private static List<String> expectedIn(Causes causes) {
    return causes
        .match("(?s)Was expecting(?: one of)?:(.*)")
        .map(
            list ->
                Pattern.compile("(?m)^\\s*(?:\"(\\S+)\"|<(\\w+)>)")
                    .matcher(list.group(1))
                    .results()
                    .map(each -> each.group(1) != null ? each.group(1) : inWords(each.group(2)))
                    .distinct()
                    .collect(Collectors.toList()))
        .orElse(List.of());
  }

  private static String inWords(String tokenKind) {
    if (tokenKind.contains("IDENTIFIER")) {
      return "a name";
    }
    return tokenKind.equals("EOF")
        ? ";"
        : tokenKind.contains("STRING") ? "quoted text" : "a number";
  }

  private static String wanted(List<String> expected) {
    return expected.isEmpty() || expected.size() > MAX_EXPECTED
        ? ""
        : expected.stream()
            .map(each -> each.contains(" ") ? each : "'" + each + "'")
            .collect(Collectors.joining(" or ", " Flink expects ", "."));
  }

  private static Finding error(String message, SqlText sql, int index) {
    return Finding.error("syntax-error", message, sql.position(sql.tokens().get(index)));
  }
}
