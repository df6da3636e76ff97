package flinksql.script;

import flinksql.findings.Position;
import flinksql.sql.SqlText;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.Map;

/** One statement of a script, with the options in force where it stands. */
final class Statement {
  final Tokens written;

  /** The same for the members of a statement set. */
  final Token group;

  /** With variables filled in; null if that failed. */
  final SqlText sql;

  final Subject subject;
  final Map<String, String> options;

  Statement(Tokens written, Token group, SqlText sql, Map<String, String> options) {
    this.written = written;
    this.group = group;
    this.sql = sql;
    this.subject = new Subject(tokens());
    this.options = options;
  }

  Tokens tokens() {
    return sql == null ? written : sql.tokens();
  }

  Position position() {
    return sql.position(0);
  }

  Position subjectPosition() {
    return sql.position(subject.nameToken());
  }

  /** {@code CREATE TABLE AS}, or {@code REPLACE TABLE AS}. */
  boolean createsTableFromQuery() {
    int depth = 0;
    for (int i = 0; i < tokens().size() && subject.is("CREATE", "REPLACE"); i++) {
      depth += tokens().get(i).is("(") ? 1 : tokens().get(i).is(")") ? -1 : 0;
      if (depth == 0 && tokens().get(i).is("AS")) {
        return subject.kind().equals("TABLE");
      }
    }
    return false;
  }
}
