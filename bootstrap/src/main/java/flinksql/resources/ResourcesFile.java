package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Refusal;
import flinksql.findings.SourceText;
import flinksql.plan.Operator;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Operator resources, version 1. */
public final class ResourcesFile {
  private static final List<String> FIELDS = List.of("version", "defaultParallelism", "operators");

  final List<ResourceEntry> entries = new ArrayList<>();
  private Integer defaultParallelism;

  /** Reports each faulty entry and goes on. No source is an empty file. */
  public ResourcesFile(SourceText source, Findings findings) {
    if (source != null) {
      reporting(findings, () -> read(LocatedJson.parse(source), findings));
    }
  }

  private void read(LocatedJson root, Findings findings) {
    root.warnOfUnknownFields(FIELDS, findings);
    LocatedJson version = root.get("version");
    if (!version.isAbsent() && version.number() != 1) {
      throw version.invalid("must be 1, the only version of this format");
    }
    reporting(
        findings,
        () -> defaultParallelism = ResourceEntry.parallelismIn(root.get("defaultParallelism")));
    List<LocatedJson> operators = root.get("operators").elements();
    IntStream.range(0, operators.size())
        .forEach(
            index ->
                reporting(
                    findings,
                    () -> entries.add(new ResourceEntry(index, operators.get(index), findings))));
  }

  static void reporting(Findings findings, Runnable step) {
    try {
      step.run();
    } catch (Refusal refusal) {
      findings.add(refusal.finding());
    }
  }

  /** Null leaves Flink's. */
  public Integer defaultParallelism() {
    return defaultParallelism;
  }

  /** What the file sets, however it is spelled. */
  public ObjectNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    if (defaultParallelism != null) {
      json.put("defaultParallelism", defaultParallelism);
    }
    ArrayNode list = json.putArray("entries");
    entries.forEach(entry -> list.add(entry.toJson()));
    return json;
  }

  /** A file that lists every operator as it is now, and so changes nothing until it is edited. */
  public static ObjectNode template(List<Operator> operators, Sizing sizing) {
    ObjectNode file =
        JsonNodeFactory.instance.objectNode().put("version", 1).put("defaultParallelism", 0);
    ArrayNode list = file.putArray("operators");
    for (Operator operator : operators) {
      ObjectNode entry = list.addObject().put("uid", operator.id()).put("name", operator.name());
      boolean followsWriter = operator.writer() != null && operator.writer() != operator;
      entry.put("parallelism", followsWriter ? -1 : operator.parallelism());
      entry.put(
          "chainStrategy", operator.streamNode().getOperatorFactory().getChainingStrategy().name());
      ObjectNode resource = entry.putObject("resource");
      SlotSize size = sizing.slotSizeOf(operator);
      if (size == null) {
        resource.putNull("profile");
      } else {
        size.writeFields(resource);
      }
    }
    return file;
  }
}
