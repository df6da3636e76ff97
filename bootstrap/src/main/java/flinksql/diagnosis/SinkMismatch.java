package flinksql.diagnosis;

import flinksql.findings.Finding;
import flinksql.sql.SqlText;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.stream.IntStream;

/** Says which column of a query does not fit its sink. Flink gives two schemas and no place. */
final class SinkMismatch {
  private SinkMismatch() {}

  static Optional<Finding> in(Causes causes, SqlText sql) {
    return causes
        .match(
            "sink for '(?:.*\\.)?(.+?)' do not match\\.\\nCause: (?:.* column '(.+)' at position.*|.*)\\n\\n"
                + "Query schema: \\[(.*)]\\nSink schema: +\\[(.*)]")
        .map(found -> describe(found, sql));
  }

  private static Finding describe(MatchResult found, SqlText sql) {
    String sink = found.group(1);
    List<String> given = fieldsOf(found.group(3));
    List<String> wanted = fieldsOf(found.group(4));
    Token at = new Subject(sql.tokens()).nameToken();
    String message;
    int column =
        IntStream.range(0, Math.min(given.size(), wanted.size()))
            .filter(index -> wanted.get(index).startsWith(found.group(2) + ": "))
            .findFirst()
            .orElse(-1);
    if (column < 0) {
      message =
          String.format(
              "The query gives %s %s, and %s takes %s: %s.",
              given.size(),
              given.size() == 1 ? "column" : "columns",
              sink,
              wanted.size(),
              String.join(", ", wanted));
    } else {

      String[] target = wanted.get(column).split(": ", 2);
      message =
          String.format(
              "The column '%s' of %s is %s, and the query gives it %s. Columns go by position;"
                  + " reorder them, or add a CAST.",
              target[0], sink, target[1], given.get(column).split(": ", 2)[1]);
      List<Token> items = selectItemsOf(sql.tokens());
      at = items.size() == given.size() ? items.get(column) : at;
    }
    return Finding.error("type-mismatch", Sentences.tidy(message), sql.position(at));
  }

  /** Within a type, no field's name is followed by a colon. */
  private static List<String> fieldsOf(String schema) {
    return List.of(schema.split(", (?=[^,:]+: )"));
  }

  /**
   * The first token of each item of the outermost SELECT; none if they are not the sink's columns.
   */
  private static List<Token> selectItemsOf(Tokens tokens) {
    List<Token> items = new ArrayList<>();
    Subject insert = new Subject(tokens);
    int afterName = tokens.indexOf(insert.nameToken()) + 2 * insert.name().size() - 1;
    int depth = 0;
    for (int i = afterName; i < tokens.size() && !tokens.get(afterName).is("(", "PARTITION"); i++) {
      Token token = tokens.get(i);
      depth += token.is("(", "[", "/*+") ? 1 : token.is(")", "]", "*/") ? -1 : 0;
      if (depth == 0 && token.is("FROM") && !items.isEmpty()) {
        break;
      } else if (depth == 0 && (items.isEmpty() ? token.is("SELECT") : token.is(","))) {
        items.add(tokens.get(i + 1));
      }
    }
    return items;
  }
}
