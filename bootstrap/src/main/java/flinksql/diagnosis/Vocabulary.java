package flinksql.diagnosis;

import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.UnresolvedIdentifier;

/**
 * The names that a failed statement could have meant. A look-up that fails in its turn gives none.
 */
public final class Vocabulary {
  /** Calcite's own, which Flink's list of functions lacks or spells another way. */
  private static final String OPERATORS =
      "COUNT SUM AVG MIN MAX CAST TRY_CAST COALESCE NULLIF SUBSTRING SUBSTR TRIM UPPER LOWER CONCAT"
          + " CONCAT_WS CHAR_LENGTH ROW_NUMBER RANK DENSE_RANK LAG LEAD FIRST_VALUE LAST_VALUE LISTAGG"
          + " TUMBLE HOP CUMULATE SESSION PROCTIME NOW DATE_FORMAT TO_DATE TO_TIMESTAMP"
          + " TO_TIMESTAMP_LTZ FROM_UNIXTIME UNIX_TIMESTAMP TIMESTAMPADD TIMESTAMPDIFF CONVERT_TZ"
          + " REGEXP_EXTRACT REGEXP_REPLACE SPLIT_INDEX STR_TO_MAP JSON_VALUE";

  private final TableEnvironmentImpl tables;
  private final CatalogManager catalogs;

  public Vocabulary(TableEnvironmentImpl tables) {
    this.tables = tables;
    this.catalogs = tables.getCatalogManager();
  }

  /** By the name's last part, the tables that follow FROM, JOIN and their like. */
  public Map<String, ContextResolvedTable> tablesReadBy(Tokens tokens) {
    Map<String, ContextResolvedTable> found = new LinkedHashMap<>();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).is("FROM", "JOIN") || tokens.matchAt(i - 1, "(", "TABLE")) {
        for (int name = i + 1; name > 0; name = nextInList(tokens, name)) {
          table(tokens.nameAt(name))
              .ifPresent(table -> found.put(table.getIdentifier().getObjectName(), table));
        }
      }
    }
    return found;
  }

  /** In {@code FROM a AS x, b}, from the index of a to that of b; 0 at the list's end. */
  private static int nextInList(Tokens tokens, int name) {
    int end = name + 2 * tokens.nameAt(name).size() - 1;
    end += tokens.get(end).is("AS") ? 2 : tokens.get(end).isName() ? 1 : 0;
    return end > name && tokens.get(end).is(",") ? end + 1 : 0;
  }

  public Optional<ContextResolvedTable> table(List<String> name) {
    return attempt(() -> catalogs.getTable(qualified(name))).flatMap(table -> table);
  }

  private ObjectIdentifier qualified(List<String> name) {
    return catalogs.qualifyIdentifier(UnresolvedIdentifier.of(name));
  }

  /** What could stand for the last part of a table's name, or for a database or catalog in it. */
  Collection<String> namesAfter(List<String> prefix) {
    List<String> names = new ArrayList<>();
    List<String> any = new ArrayList<>(prefix);
    any.add("any");
    attempt(() -> qualified(any))
        .flatMap(
            id -> attempt(() -> catalogs.listTables(id.getCatalogName(), id.getDatabaseName())))
        .ifPresent(names::addAll);
    if (prefix.size() < 2) {
      names.addAll(databasesOf(prefix.isEmpty() ? catalogs.getCurrentCatalog() : prefix.get(0)));
    }
    if (prefix.isEmpty()) {
      names.addAll(catalogs.listCatalogs());
    }
    return names;
  }

  Collection<String> databasesOf(String catalog) {
    return attempt(() -> catalogs.listSchemas(catalog)).orElse(Set.of());
  }

  Collection<String> catalogs() {
    return catalogs.listCatalogs();
  }

  String currentDatabase() {
    return catalogs.getCurrentCatalog() + "." + catalogs.getCurrentDatabase();
  }

  Collection<String> functions() {
    List<String> names = new ArrayList<>(Arrays.asList(OPERATORS.split(" ")));
    attempt(tables::listFunctions).ifPresent(listed -> names.addAll(Arrays.asList(listed)));
    return names;
  }

  /** The names that the statement gives itself: aliases, and the columns that it declares. */
  static List<String> namesGivenBy(Tokens tokens) {
    List<Token> given = new ArrayList<>();
    for (int i = 0; i < tokens.size(); i++) {
      boolean declared = tokens.get(i - 1).is("(", ",") && tokens.get(i + 1).isName();
      boolean names = tokens.get(i - 1).is("AS") || tokens.matchAt(i + 1, "AS", "(");
      if (tokens.get(i).isName() && (names || (declared && tokens.get(0).is("CREATE")))) {
        given.add(tokens.get(i));
      }
    }
    return given.stream().map(Token::value).collect(Collectors.toList());
  }

  private static <T> Optional<T> attempt(Supplier<T> lookUp) {
    try {
      return Optional.of(lookUp.get());
    } catch (RuntimeException failed) {
      return Optional.empty();
    }
  }
}
