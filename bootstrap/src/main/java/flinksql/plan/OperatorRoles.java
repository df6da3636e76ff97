package flinksql.plan;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.ContextResolvedTable;

/** Names each operator's part in its node. Identity across edits rests on these names. */
final class OperatorRoles {
  private OperatorRoles() {}

  static void assign(List<Operator> operators, String uidFormat) {
    Set<String> ids = new HashSet<>();
    Pattern uids = uidPattern(uidFormat);
    for (Operator operator : operators) {
      String role = roleOf(operator, uids);
      operator.role = role;
      for (int twin = 1; !ids.add(operator.id()); twin++) {
        operator.role = role + "-" + letters(twin);
      }
    }
  }

  static String kebab(String words) {
    return words
        .replaceAll("([a-z])([A-Z])", "$1-$2")
        .toLowerCase(Locale.ROOT)
        .replaceAll("[^a-z]+", "-")
        .replaceAll("^-|-$", "");
  }

  private static String roleOf(Operator operator, Pattern uids) {
    Operator writer = operator.writer();
    if (writer != null && writer != operator) {
      return join(
          roleOf(writer, uids), wordsOf(operator.name().replace(writer.name(), ""), operator));
    }
    Matcher uid = uids.matcher(Objects.toString(operator.flinkUid(), ""));
    if (uid.matches() && uid.groupCount() > 0) {
      return uid.group(1);
    }
    PlanNode node = operator.node();
    String words = wordsOf(operator.name(), operator);
    String kind = node.isSink() ? "sink" : node.isScan() ? "source" : "";
    boolean namedByPlanner = operator.name().endsWith("[" + node.id() + "]");
    String role = namedByPlanner && !words.isEmpty() ? words : join(kind, words);
    return role.isEmpty() ? "operator" : role;
  }

  /** A name without the table, the numbers and the details that it may hold. */
  private static String wordsOf(String name, Operator operator) {
    String words = name;
    for (ContextResolvedTable table : operator.node().tables()) {
      for (String part : table.getIdentifier().toList()) {
        words = words.replaceAll("(?<!\\w)" + Pattern.quote(part) + "(?!\\w)", " ");
      }
    }
    return kebab(words.replaceFirst("(?s)\\(.*", ""));
  }

  private static String join(String main, String extra) {
    return main.isEmpty() || extra.isEmpty() ? main + extra : main + "-" + extra;
  }

  private static String letters(int number) {
    return (number < 26 ? "" : letters(number / 26)) + (char) ('a' + number % 26);
  }

  /** The one group, if there is one, is the transformation's name. */
  private static Pattern uidPattern(String format) {
    return Pattern.compile(
        Pattern.quote(format)
            .replace("<id>", "\\E\\d+\\Q")
            .replace("<version>", "\\E\\d+\\Q")
            .replace("<type>", "\\E[a-z-]+\\Q")
            .replace("<transformation>", "\\E([a-z-]+)\\Q"));
  }
}
