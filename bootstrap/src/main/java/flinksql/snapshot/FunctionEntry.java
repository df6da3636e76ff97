package flinksql.snapshot;

import flinksql.diagnosis.Diagnosis;
import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Refusal;
import flinksql.sql.Variables;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogFunctionImpl;
import org.apache.flink.table.catalog.FunctionLanguage;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.UserDefinedFunctionHelper;

/** One function of a snapshot. Its class tells Flink its types, so 'typeInference' is not read. */
final class FunctionEntry extends Entry {
  private static final Set<String> FIELDS =
      Set.of(
          "database",
          "name",
          "kind",
          "className",
          "functionLanguage",
          "jarRef",
          "description",
          "typeInference");

  FunctionEntry(LocatedJson json) {
    super(json);
  }

  @Override
  public String kind() {
    return "function";
  }

  CatalogFunction load(Variables variables, ClassLoader loader) {
    LocatedJson field = json.get("className");
    String className = variables.inValue(field.requiredText().trim(), false, field::positionInText);
    String kind = choice("kind", "SCALAR", "TABLE", "AGGREGATE", "TABLE_AGGREGATE", "ASYNC_SCALAR");
    if (language() != FunctionLanguage.PYTHON) {
      FunctionKind actual = instanceOf(className, loader).getKind();
      if (kind != null && !actual.name().contains(kind)) {
        throw json.get("kind").invalid("is " + kind + ", but the class is of kind " + actual);
      }
    }
    return new CatalogFunctionImpl(className, language());
  }

  private UserDefinedFunction instanceOf(String className, ClassLoader loader) {
    Class<?> type;
    try {
      type = Class.forName(className, false, loader);
    } catch (ClassNotFoundException e) {
      String jar = textOf(json.get("jarRef"));
      throw new Refusal(
          Diagnosis.missingClass(
              className, jar == null ? "its jar" : jar, json.get("className").position()));
    }
    if (!UserDefinedFunction.class.isAssignableFrom(type)) {
      throw json.get("className").invalid("names a class that is no Flink function");
    }
    return UserDefinedFunctionHelper.instantiateFunction(type);
  }

  private FunctionLanguage language() {
    String language = choice("functionLanguage", "JAVA", "SCALA", "PYTHON");
    return language == null ? FunctionLanguage.JAVA : FunctionLanguage.valueOf(language);
  }

  private String choice(String field, String... choices) {
    String written = textOf(json.get(field));
    String value = written == null ? null : written.trim().toUpperCase(Locale.ROOT);
    if (value != null && !Set.of(choices).contains(value)) {
      throw json.get(field).invalid("must be one of " + String.join(", ", choices));
    }
    return value;
  }

  @Override
  public Map<String, String> description() {
    Map<String, String> fields = new LinkedHashMap<>();
    putIfGiven(fields, "class", json.get("className"));
    fields.put("language", language().name());
    putIfGiven(fields, "kind", json.get("kind"));
    putIfGiven(fields, "jar", json.get("jarRef"));
    putIfGiven(fields, "comment", json.get("description"));
    return fields;
  }

  @Override
  void writeEssentials(ObjectNode out) {
    out.put("className", json.get("className").requiredText().trim());
    out.put("functionLanguage", language().name());
  }

  @Override
  public void warnOfUnknownFields(Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
  }
}
