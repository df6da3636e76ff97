package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.catalog.ContextResolvedTable;

/** One node of Flink's optimised plan, numbered as in a JVM that has planned nothing else. */
public final class PlanNode {
  private static final Pattern TABLE_ACCESS = Pattern.compile("(Legacy)?(TableSourceScan|Sink)\\(");
  private static final Pattern HINTS = Pattern.compile(", hints=\\[\\[\\[.*]]]", Pattern.DOTALL);
  private static final Pattern CORRELATION = Pattern.compile("\\$cor\\d+");

  final Object execNode;
  private final Object rel;
  private final int id;
  private final List<PlanNode> inputs;
  private final String description;
  private final List<Object> parts = new ArrayList<>();

  PlanNode(Object execNode, Object rel, int id, List<PlanNode> inputs) {
    this.execNode = execNode;
    this.rel = rel;
    this.id = id;
    this.inputs = inputs;
    String original = FlinkInternals.descriptionOf(execNode);
    description =
        renumberCorrelations(
            TABLE_ACCESS.matcher(original).lookingAt() ? withoutHints(original) : original);
    FlinkInternals.describe(execNode, description);
    List<Object> members = new ArrayList<>(FlinkInternals.fusedNodes(execNode));
    members.add(execNode);
    for (Object member : members) {
      FlinkInternals.renumber(member, id);
      parts.addAll(FlinkInternals.partsOf(member));
    }
  }

  static String withoutHints(String description) {
    return HINTS.matcher(description).replaceFirst("");
  }

  /** Calcite numbers these variables through a whole script, so other statements shift them. */
  static String renumberCorrelations(String text) {
    Map<String, Integer> numbers = new HashMap<>();
    return CORRELATION
        .matcher(text)
        .replaceAll(
            found -> "\\$cor" + numbers.computeIfAbsent(found.group(), name -> numbers.size()));
  }

  public int id() {
    return id;
  }

  public List<PlanNode> inputs() {
    return inputs;
  }

  public String description() {
    return description;
  }

  public String type() {
    String type = FlinkInternals.typeOf(execNode);
    return type != null ? type : OperatorRoles.kebab(className());
  }

  public boolean isSink() {
    return className().endsWith("Sink");
  }

  public boolean isScan() {
    return className().endsWith("TableSourceScan");
  }

  /** It uses the connector interfaces that Flink 2.0 removed, whose options are out of reach. */
  boolean isLegacy() {
    return className().contains("Legacy");
  }

  public boolean isExchange() {
    return className().endsWith("Exchange");
  }

  /** Whether the rows that it gives, or that a sink takes, may be updated or deleted later. */
  public boolean isUpdating() {
    return isSink()
        ? inputs.get(0).isUpdating()
        : className().startsWith("Stream") && !FlinkInternals.isInsertOnly(rel);
  }

  /** The columns by which changes to the same row must stay in order, or null. */
  public int[] upsertKey() {
    return isSink() ? inputs.get(0).upsertKey() : FlinkInternals.upsertKey(rel);
  }

  Map<String, String> hintedSinkOptions() {
    return FlinkInternals.hintedOptions(rel);
  }

  public List<ContextResolvedTable> tables() {
    return partsOfType(ContextResolvedTable.class);
  }

  List<ContextResolvedFunction> functions() {
    return partsOfType(ContextResolvedFunction.class);
  }

  /** It names the partitions that existed as it was planned. */
  boolean listsPartitions() {
    return parts.stream()
        .anyMatch(part -> part.getClass().getSimpleName().equals("PartitionPushDownSpec"));
  }

  private <T> List<T> partsOfType(Class<T> type) {
    return parts.stream().filter(type::isInstance).map(type::cast).collect(Collectors.toList());
  }

  private String className() {
    return execNode.getClass().getSimpleName();
  }
}
