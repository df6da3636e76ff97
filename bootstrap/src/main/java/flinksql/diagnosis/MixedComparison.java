package flinksql.diagnosis;

import flinksql.findings.Finding;
import flinksql.sql.SqlText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Finds where text is compared with a number. Flink notices only as it generates code. */
final class MixedComparison {
  private MixedComparison() {}

  static Optional<Finding> in(Causes causes, SqlText sql, Vocabulary vocabulary) {
    return causes
        .match("implicit type conversion between (\\w+) and (\\w+)")
        .map(
            found ->
                Finding.error(
                    "type-mismatch",
                    "Flink does not compare "
                        + found.group(1)
                        + " with "
                        + found.group(2)
                        + ". Add a CAST.",
                    sql.position(culpritIn(sql.tokens(), vocabulary))));
  }

  /** The left side of the first such comparison of columns or literals; else the first token. */
  private static Token culpritIn(Tokens tokens, Vocabulary vocabulary) {
    Map<String, LogicalTypeFamily> columns = new HashMap<>();
    vocabulary.tablesReadBy(tokens).values().stream()
        .flatMap(table -> table.getResolvedSchema().getColumns().stream())
        .forEach(
            column -> {
              for (LogicalTypeFamily family :
                  List.of(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.NUMERIC)) {
                if (column.getDataType().getLogicalType().is(family)) {
                  columns.put(column.getName(), family);
                }
              }
            });
    for (int i = 0; i < tokens.size(); i++) {
      int operatorLength =
          tokens.matchAt(i + 1, "<", ">") || tokens.matchAt(i + 1, "!", "=")
              ? 2
              : tokens.get(i + 1).is("=") ? 1 : 0;
      if (operatorLength > 0) {
        int right = i + 1 + operatorLength;
        right += 2 * Math.max(0, tokens.nameAt(right).size() - 1);
        LogicalTypeFamily first = familyOf(tokens.get(i), columns);
        LogicalTypeFamily second = familyOf(tokens.get(right), columns);
        if (first != null && second != null && first != second) {
          return tokens.get(i);
        }
      }
    }
    return tokens.get(0);
  }

  private static LogicalTypeFamily familyOf(Token operand, Map<String, LogicalTypeFamily> columns) {
    if (operand.isString()) {
      return LogicalTypeFamily.CHARACTER_STRING;
    }
    return operand.text().matches("\\d+")
        ? LogicalTypeFamily.NUMERIC
        : columns.get(operand.value());
  }
}
