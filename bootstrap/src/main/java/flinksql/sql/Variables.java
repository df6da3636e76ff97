package flinksql.sql;

import flinksql.findings.Finding;
import flinksql.findings.Position;
import flinksql.findings.Refusal;
import flinksql.findings.Suggestions;
import flinksql.secrets.Secrets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Fills in variables. A secret's placeholder is only checked: it stays in the text. */
public final class Variables {
  private static final Pattern PLACEHOLDER =
      Pattern.compile("\\$\\$\\{|\\$\\{(?:(secret:)?(" + Secrets.NAME + ")})?");
  private static final int MAX_NESTING = 100;
  private static final int MAX_NAME_LENGTH = 1000;

  private final Map<String, String> values;
  private final Set<String> secretNames;
  private final boolean keepsPlaceholders;

  /** {@code secretNames} is null where only the secrets in use are at hand. */
  public Variables(Map<String, String> values, Set<String> secretNames) {
    this(values, secretNames, false);
  }

  private Variables(Map<String, String> values, Set<String> secretNames, boolean keeps) {
    this.values = values;
    this.secretNames = secretNames;
    this.keepsPlaceholders = keeps;
  }

  /** Leaves a placeholder wherever Flink can read the statement with it: in names and strings. */
  public static Variables keepingPlaceholders(Map<String, String> values) {
    return new Variables(values, null, true);
  }

  /** Fills a text that is one value. Only an option's value may hold a secret. */
  public String inValue(String text, boolean isOption, IntFunction<Position> place) {
    if (!text.contains("${")) {
      return text;
    }
    SqlText filled = new SqlText();
    List<Finding> faults = new ArrayList<>();
    fill(text, place, isOption, UnaryOperator.identity(), filled, faults);
    return orRefuse(filled, faults).text();
  }

  /** Fills SQL and drops its comments. {@code place} locates the offsets of the tokens. */
  public SqlText inSql(Tokens tokens, IntFunction<Position> place) {
    requireWithinLimits(tokens, place);
    Set<Token> optionValues =
        OptionPair.allIn(tokens).stream().map(OptionPair::value).collect(Collectors.toSet());
    // These options reach no connector, so nothing would put the secret in.
    boolean takesSecrets = !Set.of("DATABASE", "MODEL", "FUNCTION").contains(kindOf(tokens));
    SqlText sql = new SqlText();
    List<Finding> faults = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      IntFunction<Position> inToken = offset -> place.apply(token.offset() + offset);
      sql.append(i == 0 ? "" : token.gap());
      if (keepsPlaceholders && token.text().contains("${") && isNameOfObject(tokens, i)) {
        sql.append(SqlText.quoteName(token.value()), inToken);
      } else if (keepsPlaceholders && isQuoted(token) && !tokens.get(i - 1).is("INTERVAL")) {
        sql.append(token.text(), inToken);
      } else {
        boolean isOption = takesSecrets && optionValues.contains(token);
        fill(token.text(), inToken, isOption, escapeFor(token, inToken), sql, faults);
      }
    }
    return orRefuse(sql, faults);
  }

  private static String kindOf(Tokens tokens) {
    return new Subject(tokens).kind();
  }

  private static boolean isQuoted(Token token) {
    return token.isString() || token.kind() == Token.Kind.QUOTED_NAME;
  }

  private static boolean isNameOfObject(Tokens tokens, int index) {
    Token before = tokens.get(index - 1);
    return tokens.get(index).isName()
        && (tokens.get(index + 1).is(".")
            || before.is(".", "TABLE", "VIEW", "DATABASE", "CATALOG", "EXISTS", "USE")
            || before.is("FROM", "JOIN", "LIKE"));
  }

  /** Whatever a value holds, it ends neither its quotes nor its statement. */
  private static UnaryOperator<String> escapeFor(Token token, IntFunction<Position> place) {
    if (isQuoted(token)) {
      String quote = token.text().substring(0, 1);
      return value -> value.replace(quote, quote + quote);
    }
    return value -> {
      // The last word is lost if the value opens a quote or a comment.
      Tokens tokens = Lexer.tokensOf("( " + value + " end");
      if (tokens.find(";") >= 0 || !tokens.get(tokens.size() - 1).is("end")) {
        throw new Refusal(
            "invalid-variable",
            "The value of "
                + token.text()
                + " holds a semicolon, a comment or an open quote. To use it as text, write '"
                + token.text()
                + "' in quotes.",
            place.apply(0));
      }
      return value;
    };
  }

  private void fill(
      String text,
      IntFunction<Position> place,
      boolean isOption,
      UnaryOperator<String> escape,
      SqlText out,
      List<Finding> faults) {
    if (text.indexOf('\uFFFD') >= 0) {
      String message = "The text here is not UTF-8. Save the file as UTF-8.";
      faults.add(Finding.error("invalid-encoding", message, place.apply(text.indexOf('\uFFFD'))));
    }
    int done = 0;
    for (Matcher found = PLACEHOLDER.matcher(text); found.find(); done = found.end()) {
      int from = done;
      Position at = place.apply(found.start());
      out.append(text.substring(from, found.start()), offset -> place.apply(from + offset));
      try {
        out.append(replacementOf(found, text, isOption, escape, at), offset -> at);
      } catch (Refusal refusal) {
        faults.add(refusal.finding());
      }
    }
    int rest = done;
    out.append(text.substring(rest), offset -> place.apply(rest + offset));
  }

  private String replacementOf(
      Matcher found, String text, boolean isOption, UnaryOperator<String> escape, Position at) {
    String name = found.group(2);
    if (found.group().equals("$${")) {
      // Secrets are put in later, and that step must still see the escape.
      return isOption && text.startsWith("secret:", found.end()) ? "$${" : "${";
    }
    if (name == null) {
      throw new Refusal(
          "invalid-variable",
          "Write ${name} or ${secret:name} here, or $${ for the two characters themselves.",
          at);
    }
    if (found.group(1) != null) {
      requireSecret(name, isOption, at);
      return found.group();
    }
    if (values.get(name) == null) {
      throw new Refusal(
          "missing-variable",
          "The variable '"
              + name
              + "' has no value."
              + Suggestions.closest(name, values.keySet())
                  .map(close -> " Did you mean '" + close + "'?")
                  .orElse(
                      " Give it in 'variables', or write $${" + name + "} for the text itself."),
          at);
    }
    return escape.apply(values.get(name));
  }

  private void requireSecret(String name, boolean isOption, Position at) {
    if (!isOption) {
      throw new Refusal(
          "misplaced-secret",
          "A secret may stand only in the value of a SET, of an OPTIONS hint, or of an option of a"
              + " table, a catalog or a module. Here it would show in the plan.",
          at);
    }
    if (secretNames != null && !secretNames.contains(name)) {
      throw Secrets.missing(name, secretNames, at);
    }
  }

  /** Past these, Flink's parser takes very long to give up. */
  private static void requireWithinLimits(Tokens tokens, IntFunction<Position> place) {
    int depth = 0;
    for (Token token : tokens) {
      depth += token.is("(", "[", "CASE") ? 1 : token.is(")", "]", "END") ? -1 : 0;
      if (token.isName() && token.text().length() > MAX_NAME_LENGTH) {
        throw new Refusal(
            "limit-exceeded",
            "A name may have " + MAX_NAME_LENGTH + " characters.",
            place.apply(token.offset()));
      }
      if (depth > MAX_NESTING) {
        throw new Refusal(
            "limit-exceeded",
            "Brackets and CASE may nest " + MAX_NESTING + " levels deep. Move a part into a view.",
            place.apply(token.offset()));
      }
    }
  }

  private static SqlText orRefuse(SqlText sql, List<Finding> faults) {
    if (!faults.isEmpty()) {
      throw new Refusal(faults);
    }
    return sql;
  }
}
