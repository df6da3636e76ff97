package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Position;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.operators.ChainingStrategy;

/** One element of a resources file's {@code operators}. A setting that it leaves out is null. */
public final class ResourceEntry {
  private static final List<String> FIELDS =
      List.of("uid", "name", "parallelism", "chainStrategy", "resource");

  final int index;
  final String uid;
  final String name;
  final Integer parallelism;
  final ChainingStrategy chainStrategy;
  final SlotSize size;
  private final LocatedJson json;

  ResourceEntry(int index, LocatedJson json, Findings findings) {
    this.index = index;
    this.json = json;
    json.warnOfUnknownFields(FIELDS, findings);
    uid = unlessBlank(json.get("uid"));
    name = unlessBlank(json.get("name"));
    if (uid == null && name == null) {
      throw json.invalid("needs a 'uid' or a 'name' to select its operator");
    }
    parallelism = parallelismIn(json.get("parallelism"));
    chainStrategy = chainStrategyIn(json.get("chainStrategy"));
    size = SlotSize.parse(json.get("resource"), findings);
  }

  public int index() {
    return index;
  }

  /** Null for the values that leave the choice to the next level. */
  static Integer parallelismIn(LocatedJson json) {
    double number = json.isAbsent() ? -1 : json.number();
    int most = KeyGroupRangeAssignment.UPPER_BOUND_MAX_PARALLELISM;
    if (number != Math.rint(number) || number < -1 || number > most) {
      throw json.invalid("must be a whole number from 1 to " + most + ", or -1 for the default");
    }
    return number > 0 ? (int) number : null;
  }

  /** Where the field stands, or else the entry. */
  Position positionOf(String field) {
    return json.get(field).position();
  }

  ObjectNode toJson() {
    ObjectNode entry = JsonNodeFactory.instance.objectNode();
    Optional.ofNullable(uid).ifPresent(text -> entry.put("uid", text));
    Optional.ofNullable(name).ifPresent(text -> entry.put("name", text));
    ObjectNode settings = entry.putObject("settings");
    Optional.ofNullable(parallelism)
        .ifPresent(number -> settings.put("parallelism", number.toString()));
    Optional.ofNullable(chainStrategy)
        .ifPresent(strategy -> settings.put("chainStrategy", strategy.name()));
    Optional.ofNullable(size).ifPresent(slot -> slot.settings().forEach(settings::put));
    return entry;
  }

  private static String unlessBlank(LocatedJson json) {
    return json.isAbsent() || json.text().isBlank() ? null : json.text().trim();
  }

  private static ChainingStrategy chainStrategyIn(LocatedJson json) {
    String text = unlessBlank(json);
    try {
      return text == null ? null : ChainingStrategy.valueOf(text.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException unknown) {
      throw json.invalid("must be HEAD, ALWAYS or NEVER");
    }
  }
}
