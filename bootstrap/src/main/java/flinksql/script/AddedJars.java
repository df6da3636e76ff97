package flinksql.script;

import flinksql.findings.Refusal;
import flinksql.sql.SqlText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;

/**
 * Under the provider, a job's jars are its dependencies, which are stored with the release. A path
 * in {@code ADD JAR} or {@code USING JAR} may mean nothing on the cluster, or other bytes tomorrow.
 */
final class AddedJars {
  private AddedJars() {}

  /** Refuses each jar that the statement names and that is not among the dependencies. */
  static void requireShipped(Statement statement, Session session) {
    Tokens tokens = statement.tokens();
    for (int i = 0; i < tokens.size() && session.mode != Mode.DEPLOYED; i++) {
      Token path = tokens.get(i + 1);
      String name = fileNameOf(path);
      if (tokens.get(i).is("JAR")
          && path.isString()
          && !session.request.dependencyNames().contains(name)) {
        throw new Refusal(
            "jar-not-shipped",
            name
                + " would not reach the cluster from here. List it in 'dependencies'; this line can then stay.",
            statement.sql.position(path));
      }
    }
  }

  static String fileNameOf(Token path) {
    return path.value().replaceFirst("\\?.*", "").replaceFirst(".*[/\\\\]", "");
  }

  static boolean isAddJar(Statement statement) {
    return statement.tokens().size() == 3 && statement.tokens().matchAt(0, "ADD", "JAR");
  }

  static boolean usesJars(Statement statement) {
    return statement.subject.kind().equals("FUNCTION")
        && statement.tokens().find("USING", "JAR") >= 0;
  }

  static SqlText withoutUsingClause(Statement statement) {
    Tokens tokens = statement.tokens();
    int start = tokens.find("USING", "JAR");
    int path = start + 2;
    while (tokens.matchAt(path + 1, ",", "JAR")) {
      path += 3;
    }
    return tokens.get(path).isString()
        ? statement.sql.replace(tokens.get(start).offset(), tokens.get(path).end(), " ")
        : statement.sql;
  }
}
