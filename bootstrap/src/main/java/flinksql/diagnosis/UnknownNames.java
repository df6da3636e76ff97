package flinksql.diagnosis;

import flinksql.findings.Finding;
import flinksql.findings.Suggestions;
import flinksql.sql.SqlText;
import flinksql.sql.Subject;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds the name that Flink did not know, and the one that was meant. */
final class UnknownNames {
  private static final List<String> TYPES =
      List.of(
          ("STRING VARCHAR CHAR BOOLEAN BYTES BINARY DECIMAL TINYINT SMALLINT INT INTEGER BIGINT FLOAT"
                  + " DOUBLE DATE TIME TIMESTAMP TIMESTAMP_LTZ")
              .split(" "));

  private final Causes causes;
  private final SqlText sql;
  private final Tokens tokens;
  private final int blamed;
  private final Vocabulary vocabulary;
  private SqlText repaired;

  /** {@code blamed} is the index of the token where Flink places the error. */
  UnknownNames(Causes causes, SqlText sql, int blamed, Vocabulary vocabulary) {
    this.causes = causes;
    this.sql = sql;
    this.tokens = sql.tokens();
    this.blamed = blamed;
    this.vocabulary = vocabulary;
  }

  Optional<Finding> finding() {
    return type().or(this::column).or(this::function).or(this::table).or(this::databaseOrCatalog);
  }

  /** The statement with the suggestion taken, if {@link #finding} made one that is safe to take. */
  Optional<SqlText> repaired() {
    return Optional.ofNullable(repaired);
  }

  /** Flink has the same words for an unknown type as for an unknown column of an expression. */
  private Optional<Finding> type() {
    return causes
        .match("Unknown identifier '(.+?)'")
        .map(found -> found.group(1))
        .filter(name -> standsForType(indexOf(name)))
        .map(
            name ->
                unknown("unknown-type", name, "There is no type '" + name + "'.", TYPES, false));
  }

  private boolean standsForType(int index) {
    Token before = tokens.get(index - 1);
    return before.is("AS")
        ? tokens.get(index + 1).is(")") && tokens.subList(0, index).find("CAST", "(") >= 0
        : tokens.get(index - 2).is("ARRAY", "MAP", "MULTISET")
            || tokens.get(index + 1).is(">")
            || (before.isName() && tokens.get(index - 2).is("(", ",", "<", "ADD", "MODIFY"));
  }

  private Optional<Finding> column() {
    return causes
        .match(
            "(?:Column(?= '.+' not found)|Unknown (?:identifier|field|target column)"
                + "|(?:Primary key|Partition) column(?= '.+' (?:is )?not defined)"
                + "|rowtime attribute field(?= '.+' is not defined)|Invalid column name"
                + "|The column(?= `.+` does not exist)) ['`](.+?)['`]")
        .map(found -> found.group(1))
        .map(this::unknownColumn);
  }

  private Finding unknownColumn(String written) {
    String name = written.substring(written.lastIndexOf('.') + 1);
    Map<String, List<String>> columns = new TreeMap<>();
    if (causes.mention("Unknown target column|does not exist in the base table")) {
      vocabulary
          .table(new Subject(tokens).name())
          .ifPresent(
              table ->
                  columns.put(
                      table.getIdentifier().getObjectName(),
                      table.getResolvedSchema().getColumnNames()));
    } else {
      vocabulary
          .tablesReadBy(tokens)
          .forEach((key, table) -> columns.put(key, table.getResolvedSchema().getColumnNames()));
    }
    List<String> candidates = Vocabulary.namesGivenBy(tokens);
    columns.values().forEach(candidates::addAll);
    boolean isOutOfReach = !columns.isEmpty() && candidates.contains(name);
    String where =
        causes
            .match("not found in table '(.+?)'")
            .map(found -> found.group(1))
            .orElse(
                columns.isEmpty() || isOutOfReach ? null : String.join(" or ", columns.keySet()));
    String message =
        "'" + name + (where == null ? "' is not a column here." : "' is not in " + where + ".");
    return unknown("unknown-column", name, message, isOutOfReach ? List.of() : candidates, true);
  }

  private Optional<Finding> function() {
    String kind = tokens.get(0).is("CALL") ? "procedure" : "function";
    return causes
        .match("No match found for function signature ([^(]+)\\(")
        .map(found -> found.group(1))
        .filter(name -> vocabulary.functions().stream().noneMatch(name::equalsIgnoreCase))
        .map(
            name -> {
              String message = "There is no " + kind + " '" + name + "'.";
              return unknown("unknown-function", name, message, vocabulary.functions(), true);
            });
  }

  private Optional<Finding> table() {
    Optional<String> read =
        causes.match("(?:Object|Table) '(.+?)' not found").map(found -> found.group(1));
    String written =
        "Cannot find table '|(?:Table|View)(?: with identifier)? \\S+ (?:does not|doesn't) exist"
            + "|to be replaced doesn't exist";
    return read.or(() -> causes.match(written).map(found -> lastPartOf(new Subject(tokens).name())))
        .or(() -> causes.match("Source table '.*`(.+?)`' of the LIKE").map(found -> found.group(1)))
        .map(this::unknownTable);
  }

  private Finding unknownTable(String name) {
    int index = indexOf(name);
    int start = index;
    while (tokens.get(start - 1).is(".")) {
      start -= 2;
    }
    List<String> parts = tokens.nameAt(start);
    List<String> prefix = parts.subList(0, Math.min(parts.size(), (index - start) / 2));
    List<String> candidates = Vocabulary.namesGivenBy(tokens);
    candidates.addAll(vocabulary.namesAfter(prefix));
    String where = prefix.isEmpty() ? vocabulary.currentDatabase() : String.join(".", prefix);
    String message =
        tokens.get(index + 1).is(".")
            ? "'" + name + "' names no table, alias, database or catalog here."
            : "There is no table or view '" + name + "' in " + where + ".";
    return unknown("unknown-table", name, message, candidates, false);
  }

  private Optional<Finding> databaseOrCatalog() {
    return causes
        .match(
            "(?:database with name \\[|Database )(.+?)]? does not exist in (?:the )?[cC]atalog:? \\[?(.+?)]?\\.$")
        .map(
            found ->
                unknown(
                    "unknown-database",
                    found.group(1),
                    "There is no database '" + found.group(1) + "' in " + found.group(2) + ".",
                    vocabulary.databasesOf(found.group(2)),
                    false))
        .or(
            () ->
                causes
                    .match("(?:catalog with name \\[|^Catalog )(.+?)]? does not exist")
                    .map(
                        found ->
                            unknown(
                                "unknown-catalog",
                                found.group(1),
                                "There is no catalog '" + found.group(1) + "'.",
                                vocabulary.catalogs(),
                                false)));
  }

  /** A wrong guess at a table would make all its columns unknown, so not each guess is taken. */
  private Finding unknown(
      String code, String name, String message, Collection<String> candidates, boolean takeGuess) {
    Token token = tokens.get(indexOf(name));
    if (takeGuess && token.value().equals(name)) {
      repaired =
          Suggestions.closest(name, candidates)
              .map(meant -> sql.replace(token.offset(), token.end(), SqlText.quoteName(meant)))
              .orElse(null);
    }
    return Finding.error(
        code, message + Suggestions.didYouMean(name, candidates), sql.position(token));
  }

  /** Flink's own place is the start of a dotted name, or missing, or in a text that it rewrote. */
  private int indexOf(String name) {
    for (int step = 0; step < tokens.size(); step++) {
      int index = (blamed + step) % tokens.size();
      if (tokens.get(index).isName() && tokens.get(index).value().equals(name)) {
        return index;
      }
    }
    return blamed;
  }

  private static String lastPartOf(List<String> name) {
    return name.isEmpty() ? "" : name.get(name.size() - 1);
  }
}
