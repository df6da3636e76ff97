package flinksql.sql;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Spells tokens in one way, for digests that layout, quoting and a keyword's case leave alone. */
public final class Canonical {
  private static final Set<String> KEYWORDS =
      Set.of(
          ("ADD AFTER ALL ALTER AND ARRAY AS ASC BETWEEN BIGINT BINARY BOOLEAN BY BYTES CALL CASCADE"
                  + " CASE CAST CATALOG CHAR COLUMN COMMENT CONSTRAINT CREATE CROSS CURRENT DATABASE"
                  + " DATE DAY DECIMAL DELETE DESC DISTINCT DISTRIBUTED DOUBLE DROP ELSE END ENFORCED"
                  + " EXCEPT EXCLUDING EXISTS FALSE FIRST FLOAT FOR FROM FULL FUNCTION GROUP HAVING HOUR"
                  + " IF IN INCLUDING INNER INSERT INT INTEGER INTERSECT INTERVAL INTO IS JOIN KEY"
                  + " LANGUAGE LATERAL LEFT LIKE LIMIT MAP METADATA MINUTE MODIFY NOT NULL OF ON OPTIONS"
                  + " OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED PRECEDING PRIMARY RANGE RENAME"
                  + " REPLACE RESET RESTRICT RIGHT ROW ROWS SECOND SELECT SET SMALLINT STRING SYSTEM"
                  + " SYSTEM_TIME TABLE TEMPORARY THEN TIME TIMESTAMP TIMESTAMP_LTZ TINYINT TO TRUE"
                  + " TRUNCATE UNBOUNDED UNION UPDATE USE USING VALUES VARBINARY VARCHAR VIEW VIRTUAL"
                  + " WATERMARK WHEN WHERE WITH")
              .split(" "));

  private Canonical() {}

  public static String of(List<Token> tokens) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < tokens.size(); i++) {
      boolean called = i + 1 < tokens.size() && tokens.get(i + 1).is("(");
      text.append(spelling(tokens.get(i), called)).append(' ');
    }
    return text.toString();
  }

  /** Without option lists' values and {@code COMMENT} clauses. */
  public static String withoutOptions(Tokens tokens) {
    Set<Token> dropped =
        OptionPair.allIn(tokens).stream()
            .flatMap(pair -> List.of(pair.key(), pair.value()).stream())
            .collect(Collectors.toSet());
    for (int i = 0; i < tokens.size(); i++) {
      boolean joinsOptions = tokens.get(i).is("=", ",") && dropped.contains(tokens.get(i + 1));
      if (joinsOptions || (tokens.get(i).is("COMMENT") && tokens.get(i + 1).isString())) {
        dropped.add(tokens.get(i));
        dropped.add(tokens.get(i + 1));
      }
    }
    return of(tokens.stream().filter(each -> !dropped.contains(each)).collect(Collectors.toList()));
  }

  /** Flink finds a function whatever its case, but not a table or a column. */
  private static String spelling(Token token, boolean called) {
    if (!token.isName()) {
      return token.text();
    }
    String upperCase = token.value().toUpperCase(Locale.ROOT);
    return called || KEYWORDS.contains(upperCase) ? upperCase : token.value();
  }
}
