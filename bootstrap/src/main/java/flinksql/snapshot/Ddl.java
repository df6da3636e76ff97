package flinksql.snapshot;

import flinksql.findings.LocatedJson;
import flinksql.sql.Lexer;
import flinksql.sql.SqlText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import flinksql.sql.Variables;
import java.util.List;

/** Spells an entry as DDL, so that it means just what the same statement would in a script. */
final class Ddl {
  private final SqlText sql = new SqlText();
  private final Variables variables;

  Ddl(String start, LocatedJson entry, Variables variables) {
    this.variables = variables;
    sql.append(start, offset -> entry.get("name").position());
  }

  Ddl words(String words) {
    sql.append(words);
    return this;
  }

  Ddl name(LocatedJson field) {
    sql.append(SqlText.quoteName(valueOf(field)), offset -> field.position());
    return this;
  }

  Ddl names(List<LocatedJson> fields) {
    for (int i = 0; i < fields.size(); i++) {
      words(i == 0 ? " (" : ", ").name(fields.get(i));
    }
    return words(")");
  }

  Ddl literal(LocatedJson field) {
    sql.append("'" + valueOf(field).replace("'", "''") + "'", offset -> field.position());
    return this;
  }

  /** A type, an expression or a query. It cannot reach into the statement around it. */
  Ddl sql(LocatedJson field) {
    Tokens tokens = Lexer.tokensOf(field.requiredText());
    if (tokens.get(tokens.size() - 1).is(";")) {
      tokens = tokens.subList(0, tokens.size() - 1);
    }
    int depth = 0;
    for (Token token : tokens) {
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
      if (depth < 0 || token.is(";") || token.kind() == Token.Kind.UNCLOSED) {
        throw field.invalid("has a stray bracket, quote or semicolon");
      }
    }
    if (tokens.isEmpty()) {
      throw field.invalid("holds no SQL");
    }
    sql.append(" ").append(variables.inSql(tokens, field::positionInText));
    return this;
  }

  private String valueOf(LocatedJson field) {
    return variables.inValue(field.requiredText(), false, field::positionInText);
  }

  SqlText text() {
    return sql;
  }
}
