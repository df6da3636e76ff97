package flinksql.diagnosis;

import flinksql.connectors.ConnectorFailure;
import flinksql.connectors.Connectors;
import flinksql.findings.Finding;
import flinksql.findings.Position;
import flinksql.findings.Refusal;
import flinksql.secrets.Redaction;
import flinksql.secrets.Secrets;
import flinksql.sql.SqlText;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.api.SqlParserEOFException;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;

/**
 * Turns whatever Flink throws for a statement into findings with a place and without a password.
 */
public final class Diagnosis {
  private static final int MAX_REPAIRS = 20;
  private static final String WRONG_TYPE =
      "Cannot apply '|No match found for function signature|Cast function cannot convert"
          + "|Illegal mixing of types|Type mismatch|must have compatible types|must be a condition"
          + "|Invalid function call|Invalid input arguments|Invalid number of arguments"
          + "|Parameters must be of the same type|Incomparable types|Unsupported cast"
          + "|implicit type conversion|Incompatible types|Invalid data type of time field"
          + "|Number of INSERT target columns";

  private final TableEnvironmentImpl tables;
  private final Connectors connectors;
  private final Vocabulary vocabulary;
  private final Declarations declarations;
  private final Secrets secrets;
  private final Redaction redaction;

  public Diagnosis(
      TableEnvironmentImpl tables,
      Connectors connectors,
      Declarations declarations,
      Secrets secrets,
      Redaction redaction) {
    this.tables = tables;
    this.connectors = connectors;
    this.vocabulary = new Vocabulary(tables);
    this.declarations = declarations;
    this.secrets = secrets;
    this.redaction = redaction;
  }

  /** At least one finding. */
  public List<Finding> of(Throwable failure, SqlText sql) {
    Causes causes = new Causes(failure);
    Optional<ConnectorFailure> refused =
        causes
            .ofType(ConnectorFailure.class)
            .or(() -> connectors.blame(causes.root(), name -> sql.tokens().hasName(name)));
    Optional<Refusal> own =
        refused.map(each -> new Causes(each.reason())).orElse(causes).ofType(Refusal.class);
    if (own.isPresent()) {
      return own.get().findings();
    }
    if (refused.isPresent()) {
      return new ConnectorErrors(refused.get(), sql, declarations).findings(secrets, redaction);
    }
    if (causes.ofType(StackOverflowError.class).isPresent()) {
      String message =
          "The statement is too deep for Flink's planner. Split it, or use IN for a long OR.";
      return List.of(Finding.error("limit-exceeded", message, sql.position(0)));
    }
    if (failure instanceof SqlParserException || failure instanceof SqlParserEOFException) {
      return List.of(SyntaxErrors.of(causes, sql));
    }
    List<Finding> unknown = unknownNames(causes, sql);
    return unknown.isEmpty() ? List.of(ofMeaning(causes, sql)) : unknown;
  }

  /** Flink stops at a statement's first error. With that one put right, it shows the next. */
  private List<Finding> unknownNames(Causes first, SqlText original) {
    List<Finding> found = new ArrayList<>();
    Causes causes = first;
    for (SqlText sql = original; found.size() < MAX_REPAIRS; ) {
      UnknownNames names = new UnknownNames(causes, sql, blamedIn(causes, sql), vocabulary);
      names.finding().ifPresent(found::add);
      if (names.repaired().isEmpty()) {
        break;
      }
      sql = names.repaired().get();
      try {
        tables.getParser().parse(sql.text());
        break;
      } catch (RuntimeException next) {
        causes = new Causes(next);
      }
    }
    return found;
  }

  private Finding ofMeaning(Causes causes, SqlText sql) {
    Position at = sql.position(sql.tokens().get(blamedIn(causes, sql)));
    if (causes.mention("do not contain an option key 'connector'")) {
      return Finding.error("missing-connector", "The table needs the option 'connector'.", at);
    }
    if (causes.mention("getProcedure is not implemented")) {
      return Finding.error("unknown-function", "This catalog has no procedures.", at);
    }
    return pythonFunction(causes, at)
        .or(() -> SinkMismatch.in(causes, sql))
        .or(() -> MixedComparison.in(causes, sql, vocabulary))
        .or(() -> missingFactory(causes, sql))
        .or(() -> missingClass(causes, declarations.ofClass(causes.root().getMessage()).orElse(at)))
        .orElseGet(() -> Finding.error(codeOf(causes), explain(causes), at));
  }

  private Optional<Finding> pythonFunction(Causes causes, Position at) {
    return causes
        .match("Instantiating python function '(.+)' failed")
        .map(found -> found.group(1))
        .map(
            name ->
                Finding.error(
                    "unsupported-function",
                    "The function "
                        + declarations.functionOf(name)
                        + " is written in Python. A job's functions must be Java or Scala classes,"
                        + " in a jar among its dependencies.",
                    declarations.ofClass(name).orElse(at)));
  }

  private static String codeOf(Causes causes) {
    if (causes.mention(WRONG_TYPE)) {
      return "type-mismatch";
    } else if (causes.mention("Column '.+' is ambiguous")) {
      return "ambiguous-column";
    } else if (causes.mention("already exists")) {
      return "already-exists";
    }
    return causes.mention("doesn't support consuming") ? "changelog-mismatch" : "invalid-statement";
  }

  private String explain(Causes causes) {
    String words =
        causes
            .match("(?s)Invalid function call:\\s*(.*)")
            .map(call -> "The call " + call.group(1) + " is not valid. " + causes.explanation())
            .orElse(causes.explanation());
    // Calcite's validator has never seen a secret, and a short one would garble its words.
    boolean fromValidator = causes.mention("^(From|At) line \\d+");
    return Sentences.tidy(fromValidator ? redaction.ofPlan(words) : redaction.ofMessage(words));
  }

  /** For a failure that belongs to no statement. */
  public Finding of(Throwable failure, Position at) {
    Causes causes = new Causes(failure);
    return causes
        .ofType(Refusal.class)
        .map(Refusal::finding)
        .or(() -> missingClass(causes, at))
        .orElseGet(() -> Finding.error(codeOf(causes), explain(causes), at));
  }

  /** The index of the token at fault, as far as Flink says. */
  private static int blamedIn(Causes causes, SqlText sql) {
    Subject of = new Subject(sql.tokens());
    int subject = of.kind().isEmpty() ? 0 : sql.tokens().indexOf(of.nameToken());
    // Such an expression was printed and parsed again, so its places are not the statement's.
    if (causes.mention("Invalid SQL expression")) {
      return subject;
    }
    return causes
        .match("(?:From|At|at) line (\\d+), column (\\d+)")
        .map(at -> sql.offsetOf(Integer.parseInt(at.group(1)), Integer.parseInt(at.group(2))))
        .map(sql.tokens()::indexAt)
        .or(() -> calledIn(causes, sql))
        .or(() -> clauseIn(causes, sql))
        .orElse(subject);
  }

  private static Optional<Integer> clauseIn(Causes causes, SqlText sql) {
    return causes
        .match("(?i)primary key|watermark")
        .map(found -> sql.tokens().find(found.group().split(" ")[0]))
        .filter(index -> index >= 0);
  }

  private static Optional<Integer> calledIn(Causes causes, SqlText sql) {
    return causes
        .match("(?:Invalid function call:\\s*|function '(?:[^']*\\.)?)(\\w+)")
        .map(call -> sql.tokens().find(call.group(1), "("))
        .filter(index -> index >= 0);
  }

  private static Optional<Finding> missingFactory(Causes causes, SqlText sql) {
    return causes
        .match(ConnectorErrors.NO_FACTORY)
        .map(
            found -> {
              String role = String.valueOf(found.group(2));
              String kind =
                  role.contains("Catalog")
                      ? "catalog type"
                      : role.contains("Module")
                          ? "module"
                          : role.contains("Format") ? "format" : "plug-in";
              return ConnectorErrors.noFactory(kind, found, placeOf(found.group(1), sql));
            });
  }

  static Optional<Finding> missingClass(Causes causes, Position at) {
    return causes
        .ofType(ClassNotFoundException.class)
        .map(missing -> missingClass(missing.getMessage(), "the jar that has it", at));
  }

  public static Finding missingClass(String name, String jar, Position at) {
    return Finding.error(
        "missing-class",
        "There is no class " + name + ". Add " + jar + " to the dependencies.",
        at);
  }

  /** Where the statement first has this name or text; else its start. */
  static Position placeOf(String value, SqlText sql) {
    for (Token token : sql.tokens()) {
      if (token.value().equals(value)) {
        return sql.position(token);
      }
    }
    return sql.position(0);
  }
}
