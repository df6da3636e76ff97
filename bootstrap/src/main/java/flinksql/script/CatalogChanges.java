package flinksql.script;

import flinksql.findings.Digests;
import flinksql.sql.Canonical;
import flinksql.sql.Subject;
import flinksql.sql.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.UnresolvedIdentifier;

/**
 * Decides which statements change something outside the job, and which of those are still to run.
 */
final class CatalogChanges {
  /**
   * Options that say which catalog it is. A new password must not make its statements run again.
   */
  private static final Set<String> IDENTIFYING_OPTIONS =
      Set.of("type", "warehouse", "uri", "base-url", "hive-conf-dir", "path");

  /** Nothing tells what a procedure does, so any other one counts as destructive. */
  private static final Pattern HARMLESS_PROCEDURE =
      Pattern.compile("(?i)create_(tag|branch|tag_from_\\w+)|compact(_database|_manifest)?");

  /** A digest starts with this many characters that depend only on its statement's topic. */
  private static final int TOPIC_LENGTH = 16;

  private final Session session;
  private final List<Statement> script;
  private final Set<String> appliedBefore;
  private final Map<String, Integer> occurrences = new HashMap<>();
  private final Set<List<String>> dropped = new HashSet<>();
  private final List<CatalogChange> pending = new ArrayList<>();
  private final List<String> applied = new ArrayList<>();

  CatalogChanges(Session session, List<Statement> script) {
    this.session = session;
    this.script = script;
    this.appliedBefore = session.request.appliedStatements();
  }

  /** Null if the statement's effect ends with the session. */
  CatalogChange of(Statement statement) {
    Subject subject = statement.subject;
    List<String> target = targetOf(subject);
    if (target == null) {
      return null;
    }
    Map<String, String> catalog = session.catalogs.optionsOf(target.get(0));
    boolean isDdl = subject.is("CREATE", "REPLACE", "ALTER", "DROP") && !subject.kind().isEmpty();
    if (!subject.is("CALL", "TRUNCATE", "DELETE", "UPDATE")
        && !(isDdl && catalog != null && !subject.isTemporary())) {
      return null;
    }
    Map<String, String> identity = new TreeMap<>(catalog == null ? Map.of() : catalog);
    identity.keySet().retainAll(IDENTIFYING_OPTIONS);
    String text =
        "1 " + identity + target + Canonical.of(statement.tokens()) + successorOf(statement);
    String topic = identity + subject.verb() + target + topicOf(statement).orElse(text);
    String digest = Digests.of(text + occurrences.merge(text, 1, Integer::sum));
    return new CatalogChange(
        statement,
        target,
        Digests.of(topic).substring(0, TOPIC_LENGTH) + digest.substring(TOPIC_LENGTH));
  }

  /** Statements of one topic overwrite each other. Empty for one that cannot be run twice. */
  private static Optional<String> topicOf(Statement statement) {
    Tokens tokens = statement.tokens();
    boolean alters = statement.subject.is("ALTER");
    if (alters && (tokens.find("SET", "(") >= 0 || tokens.find("RESET", "(") >= 0)) {
      Set<String> keys = new TreeSet<>();
      for (int i = 0; i < tokens.size(); i++) {
        if (tokens.get(i).isString() && tokens.get(i - 1).is("(", ",")) {
          keys.add(tokens.get(i).value());
        }
      }
      return Optional.of(keys.toString());
    }
    boolean redefines =
        alters
            && statement.subject.kind().matches("VIEW|FUNCTION")
            && tokens.find("RENAME", "TO") < 0;
    return redefines || statement.subject.is("REPLACE") ? Optional.of("") : Optional.empty();
  }

  /** The script has gone back to a value that it had before, and that a later release overwrote. */
  private boolean isOverwritten(CatalogChange change) {
    Optional<String> topic = topicOf(change.statement);
    return topic.isPresent()
        && after(change.statement)
            .noneMatch(
                each ->
                    lastOf(each).equals(lastOf(change.statement)) && topicOf(each).equals(topic))
        && appliedBefore.stream()
            .dropWhile(digest -> !digest.equals(change.digest))
            .skip(1)
            .anyMatch(later -> later.regionMatches(0, change.digest, 0, TOPIC_LENGTH));
  }

  private Stream<Statement> after(Statement statement) {
    return script.stream().dropWhile(each -> each != statement).skip(1);
  }

  /** Null if the statement names no object of a catalog. */
  List<String> targetOf(Subject subject) {
    List<String> name = subject.name();
    CatalogManager manager = session.tables.getCatalogManager();
    if (name.isEmpty()
        || name.size() > 3
        || (subject.kind().isEmpty() && !subject.is("CALL"))
        || subject.kind().equals("CATALOG")) {
      return null;
    } else if (subject.kind().equals("DATABASE")) {
      return name.size() > 1 ? name : List.of(manager.getCurrentCatalog(), name.get(0));
    }
    return manager.qualifyIdentifier(UnresolvedIdentifier.of(name)).toList();
  }

  /**
   * A DROP before a CREATE is how people redefine an object, so it is due again when the definition
   * changes. Not so before CREATE TABLE AS, whose job upgrades into the table that it has.
   */
  private String successorOf(Statement drop) {
    if (!drop.subject.is("DROP")) {
      return "";
    }
    return after(drop)
        .filter(each -> each.subject.is("CREATE") && lastOf(each).equals(lastOf(drop)))
        .findFirst()
        .filter(create -> !create.createsTableFromQuery())
        .map(create -> Canonical.of(create.tokens()))
        .orElse("");
  }

  private static String lastOf(Statement statement) {
    List<String> name = statement.subject.name();
    return statement.subject.kind() + (name.isEmpty() ? "" : name.get(name.size() - 1));
  }

  boolean hasRun(CatalogChange change) {
    return session.mode == Mode.DEPLOYED
        || (appliedBefore.contains(change.digest)
            && !isOverwritten(change)
            && !dropped.contains(change.target)
            && !dropped.contains(change.target.subList(0, 2)));
  }

  /** Judges the change as things stand, so it is called before the change takes effect. */
  void assess(CatalogChange change) {
    Subject subject = change.statement.subject;
    if (subject.is("CALL")) {
      change.destructive = !HARMLESS_PROCEDURE.matcher(change.target.get(2)).matches();
    } else if (subject.kind().equals("TABLE") || subject.kind().equals("DATABASE")) {
      boolean removes =
          subject.is("DROP", "REPLACE", "TRUNCATE", "DELETE", "UPDATE")
              || (subject.is("ALTER") && dropsData(change.statement));
      change.destructive = removes && session.catalogs.mayHaveData(change.target);
    }
  }

  private static boolean dropsData(Statement alter) {
    Tokens tokens = alter.tokens();
    int drop = tokens.find("DROP");
    return drop >= 0
        && !tokens.get(drop + 1).is("WATERMARK", "PRIMARY", "CONSTRAINT", "DISTRIBUTION");
  }

  /** The change has taken effect, in the overlay or for real. */
  void record(CatalogChange change) {
    announce(change);
    applied.add(change.digest);
    if (change.statement.subject.is("DROP", "REPLACE")) {
      dropped.add(change.target);
    }
  }

  /** For a change that the job itself makes, each time that it runs. */
  void announce(CatalogChange change) {
    pending.add(change);
  }

  List<CatalogChange> pending() {
    return pending;
  }

  List<String> applied() {
    return applied;
  }
}
