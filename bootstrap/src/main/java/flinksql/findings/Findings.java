package flinksql.findings;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;

/** The findings of one run. A fault that several statements run into is listed once. */
public final class Findings {
  private static final Comparator<Position> BY_PLACE =
      Comparator.nullsFirst(
          Comparator.comparing(Position::file)
              .thenComparingInt(Position::line)
              .thenComparingInt(Position::column));

  private final Map<String, Finding> byText = new LinkedHashMap<>();
  private boolean hasErrors;

  public void add(Finding finding) {
    byText.putIfAbsent(finding.toString(), finding);
    hasErrors |= finding.isError();
  }

  public void error(String code, String message, Position position) {
    add(Finding.error(code, message, position));
  }

  public void warning(String code, String message, Position position) {
    add(Finding.warning(code, message, position));
  }

  public void info(String code, String message, Position position) {
    add(Finding.info(code, message, position));
  }

  public boolean hasErrors() {
    return hasErrors;
  }

  /** In the order of their places. */
  public List<Finding> list() {
    List<Finding> sorted = new ArrayList<>(byText.values());
    sorted.sort(Comparator.comparing(Finding::position, BY_PLACE));
    return sorted;
  }

  public ArrayNode toJson() {
    ArrayNode json = JsonNodeFactory.instance.arrayNode();
    list().forEach(finding -> json.add(finding.toJson()));
    return json;
  }
}
