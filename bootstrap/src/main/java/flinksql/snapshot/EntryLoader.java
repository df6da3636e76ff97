package flinksql.snapshot;

import flinksql.diagnosis.Declarations;
import flinksql.diagnosis.Diagnosis;
import flinksql.findings.Finding;
import flinksql.findings.Refusal;
import flinksql.reflection.FlinkInternals;
import flinksql.secrets.Redaction;
import flinksql.sql.OptionPair;
import flinksql.sql.SqlText;
import flinksql.sql.Variables;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;
import org.apache.flink.table.operations.ddl.CreateViewOperation;

/** Has Flink's parser make an entry into a catalog object. A fault is a {@link Refusal}. */
public final class EntryLoader {
  private final TableEnvironmentImpl tables;
  private final ClassLoader loader;
  private final Variables variables;
  private final Diagnosis diagnosis;
  private final Declarations declarations;
  private final Redaction redaction;
  private boolean toleratesMissingValues;

  public EntryLoader(
      TableEnvironmentImpl tables,
      ClassLoader loader,
      Variables variables,
      Diagnosis diagnosis,
      Declarations declarations,
      Redaction redaction) {
    this.tables = tables;
    this.loader = loader;
    this.variables = variables;
    this.diagnosis = diagnosis;
    this.declarations = declarations;
    this.redaction = redaction;
  }

  /**
   * From now on a table loads although an option lacks a value; {@link #optionsOf} still says so.
   */
  public void tolerateMissingValues() {
    toleratesMissingValues = true;
  }

  CatalogFunction function(FunctionEntry entry) {
    try {
      CatalogFunction function = entry.load(variables, loader);
      declarations.addFunction(
          entry.json.get("name").text(),
          function.getClassName(),
          entry.json.get("className").position());
      return function;
    } catch (RuntimeException | LinkageError e) {
      throw new Refusal(diagnosis.of(e, entry.json.get("className").position()));
    }
  }

  CatalogBaseTable tableOrView(Entry entry, ObjectIdentifier id) {
    boolean isView = entry instanceof ViewEntry;
    SqlText ddl = isView ? ((ViewEntry) entry).ddl(variables) : ((TableEntry) entry).ddl(variables);
    OptionPair.allIn(ddl.tokens())
        .forEach(pair -> redaction.notice(pair.key().value(), pair.value().value()));
    CatalogManager catalogs = tables.getCatalogManager();
    String catalog = catalogs.getCurrentCatalog();
    String database = catalogs.getCurrentDatabase();
    // Names in an entry mean the same, whichever database the script is in.
    catalogs.setCurrentCatalog(id.getCatalogName());
    catalogs.setCurrentDatabase(id.getDatabaseName());
    try {
      Operation operation = tables.getParser().parse(ddl.text()).get(0);
      return isView
          ? ((CreateViewOperation) operation).getCatalogView()
          : table((TableEntry) entry, id, (CreateTableOperation) operation);
    } catch (RuntimeException | AssertionError e) {
      throw new Refusal(diagnosis.of(e, ddl));
    } finally {
      catalogs.setCurrentCatalog(catalog);
      catalogs.setCurrentDatabase(database);
    }
  }

  private CatalogBaseTable table(TableEntry entry, ObjectIdentifier id, CreateTableOperation ddl) {
    ResolvedCatalogTable table =
        tables.getCatalogManager().resolveCatalogTable(FlinkInternals.tableOf(ddl));
    if (table.getResolvedSchema().getColumnCount() != entry.columns().size()) {
      throw entry.json.get("columns").invalid("has a type or an expression with a stray comma");
    }
    try {
      return table.copy(optionsOf(entry, id));
    } catch (Refusal missingValue) {
      if (toleratesMissingValues) {
        return table;
      }
      throw missingValue;
    }
  }

  /** With variables filled in; none for a view or a function. */
  public Map<String, String> optionsOf(Entry entry, ObjectIdentifier id) {
    Map<String, String> options = new LinkedHashMap<>();
    List<Finding> faults = new ArrayList<>();
    declarations.addTable(id, entry.position());
    if (entry instanceof TableEntry) {
      ((TableEntry) entry)
          .options()
          .forEach(
              (key, field) -> {
                try {
                  String value = variables.inValue(field.text(), true, field::positionInText);
                  options.put(key, value);
                  declarations.addOption(id, key, value, field.keyPosition(), field.position());
                } catch (Refusal refusal) {
                  faults.addAll(refusal.findings());
                }
              });
    }
    if (!faults.isEmpty()) {
      throw new Refusal(faults);
    }
    return options;
  }
}
