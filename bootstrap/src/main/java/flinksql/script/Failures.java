package flinksql.script;

import flinksql.diagnosis.Vocabulary;
import flinksql.findings.Finding;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ContextResolvedTable;

/** Reports each statement that fails, unless it only fails because an earlier one did. */
final class Failures {
  private static final Set<String> UNKNOWN_OBJECT =
      Set.of("unknown-table", "unknown-function", "unknown-database", "unknown-catalog");

  private final Session session;
  private final Set<String> neverMade = new HashSet<>();
  private final Set<String> neverChanged = new HashSet<>();
  private final Set<String> expectedCodes = new HashSet<>();
  private boolean lostItsPlace;
  private boolean any;

  Failures(Session session) {
    this.session = session;
  }

  boolean any() {
    return any;
  }

  void report(Throwable failure, Statement statement) {
    add(session.diagnosis.of(failure, statement.sql), statement);
    if (statement.subject.is("INSERT") && statement.tokens().find("/*+") < 0) {
      checkConnectorsOf(statement);
    }
    expectConsequencesOf(statement);
  }

  private void add(List<Finding> found, Statement statement) {
    found.stream().filter(each -> !isConsequence(each, statement)).forEach(session.findings::add);
  }

  private boolean isConsequence(Finding finding, Statement statement) {
    return expectedCodes.contains(finding.code())
        || (UNKNOWN_OBJECT.contains(finding.code()) && mentions(statement, neverMade))
        || (!finding.code().equals("syntax-error")
            && (mentions(statement, neverChanged) || isInWrongCatalog(statement.subject)));
  }

  private boolean isInWrongCatalog(Subject subject) {
    return lostItsPlace && subject.is("CREATE", "ALTER", "DROP") && !subject.isTemporary();
  }

  private static boolean mentions(Statement statement, Set<String> names) {
    return statement.tokens().stream()
        .anyMatch(each -> each.isName() && names.contains(keyOf(each.value())));
  }

  private static String keyOf(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  /** Flink asks the connectors last, so their faults hide behind any other. */
  private void checkConnectorsOf(Statement insert) {
    Vocabulary vocabulary = new Vocabulary(session.tables);
    vocabulary.tablesReadBy(insert.tokens()).values().forEach(table -> check(table, false, insert));
    vocabulary.table(insert.subject.name()).ifPresent(table -> check(table, true, insert));
  }

  private void check(ContextResolvedTable table, boolean asSink, Statement insert) {
    try {
      if (table.getTable() instanceof CatalogTable
          && table.getTable().getOptions().containsKey("connector")) {
        session.checkConnector(table, asSink);
      }
    } catch (RuntimeException refused) {
      add(session.diagnosis.of(refused, insert.sql), insert);
    }
  }

  /** Takes note of a statement that has had no effect. */
  void expectConsequencesOf(Statement statement) {
    any = true;
    Subject subject = statement.subject;
    Tokens tokens = statement.tokens();
    if (subject.is("USE")) {
      expectedCodes.addAll(UNKNOWN_OBJECT);
      lostItsPlace = true;
    } else if (subject.is("LOAD")) {
      expectedCodes.add("unknown-function");
    } else if (subject.is("ADD")) {
      expectedCodes.addAll(Set.of("missing-class", "missing-connector", "missing-format"));
    } else if (subject.is("ALTER", "DROP")) {
      neverChanged.addAll(lastPartAt(tokens, tokens.indexOf(subject.nameToken())));
      neverMade.addAll(lastPartAt(tokens, tokens.find("RENAME", "TO") + 2));
    }
    // A lost semicolon joins statements, so one that fails may have been meant to make several
    // things.
    for (int i = 0; i < tokens.size() && !subject.is("USE"); i++) {
      Token word = tokens.get(i);
      if (word.is("TABLE", "VIEW", "FUNCTION", "DATABASE", "CATALOG")
          && tokens.get(i - 1).kind() == Token.Kind.WORD) {
        neverMade.addAll(lastPartAt(tokens, i + (tokens.get(i + 1).is("IF") ? 4 : 1)));
      }
    }
  }

  private static List<String> lastPartAt(Tokens tokens, int index) {
    List<String> name = tokens.nameAt(index);
    return name.isEmpty() ? name : List.of(keyOf(name.get(name.size() - 1)));
  }
}
