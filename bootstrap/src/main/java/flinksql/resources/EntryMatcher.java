package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.Refusal;
import flinksql.plan.Operator;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the one operator that each entry selects. */
final class EntryMatcher {
  private static final int MOST_CANDIDATES = 30;

  private final List<Operator> operators;

  private EntryMatcher(List<Operator> operators) {
    this.operators = operators;
  }

  /** The bindings give an operator's id for an entry's index, in place of its uid and name. */
  static Map<Operator, ResourceEntry> match(
      ResourcesFile file,
      List<Operator> operators,
      Map<String, String> bindings,
      Findings findings) {
    EntryMatcher matcher = new EntryMatcher(operators);
    Map<Operator, ResourceEntry> matches = new LinkedHashMap<>();
    for (ResourceEntry entry : file.entries) {
      ResourcesFile.reporting(
          findings,
          () -> {
            Operator operator = matcher.select(entry, bindings.get(String.valueOf(entry.index)));
            ResourceEntry earlier = matches.putIfAbsent(operator, entry);
            if (earlier != null) {
              throw new Refusal(
                  "duplicate-resource-entry",
                  String.format(
                      "The entry on line %d selects %s too. Keep one of the two.",
                      earlier.positionOf("uid").line(), operator.name()),
                  entry.positionOf("uid"));
            }
          });
    }
    return matches;
  }

  private Operator select(ResourceEntry entry, String boundId) {
    if (boundId != null) {
      return find(operator -> operator.id().equals(boundId)).stream()
          .findFirst()
          .orElseThrow(() -> unmatched(entry));
    }
    List<Operator> byUid = find(operator -> isUidOf(operator, entry.uid));
    if (!byUid.isEmpty()) {
      Operator operator = byUid.get(0);
      if (entry.name != null && !isNameOf(operator, entry.name)) {
        throw new Refusal(
            "resource-entry-mismatch",
            String.format(
                "'%s' is now the place of %s, not of %s: the plan has changed since this entry was written. %s",
                entry.uid, operator.name(), entry.name, candidates(entry)),
            entry.positionOf("name"));
      }
      return operator;
    }
    List<Operator> byName = find(operator -> isNameOf(operator, entry.name));
    if (byName.size() > 1) {
      throw new Refusal(
          "ambiguous-resource-entry",
          String.format(
              "Several operators are named %s. Select one by its uid: %s.",
              entry.name, list(byName)),
          entry.positionOf("name"));
    }
    return byName.stream().findFirst().orElseThrow(() -> unmatched(entry));
  }

  static boolean isUidOf(Operator operator, String uid) {
    return uid != null && (uid.equals(operator.id()) || uid.equals(operator.flinkUid()));
  }

  /** Also as the web UI shows it: {@code Source: orders[1]}. */
  private static boolean isNameOf(Operator operator, String name) {
    return operator.name().equals(name) || operator.streamNode().getOperatorName().equals(name);
  }

  private List<Operator> find(Predicate<Operator> test) {
    return operators.stream().filter(test).collect(Collectors.toList());
  }

  private Refusal unmatched(ResourceEntry entry) {
    String wanted =
        Stream.of(
                entry.uid == null ? null : "the uid '" + entry.uid + "'",
                entry.name == null ? null : "the name '" + entry.name + "'")
            .filter(Objects::nonNull)
            .collect(Collectors.joining(" or "));
    return new Refusal(
        "unmatched-resource-entry",
        "No operator has " + wanted + ". " + candidates(entry),
        entry.positionOf(entry.uid == null ? "name" : "uid"));
  }

  /** Operators of the kind that the entry names come first. */
  private String candidates(ResourceEntry entry) {
    List<Operator> sorted = new ArrayList<>(operators);
    sorted.sort(
        Comparator.comparing(
            operator ->
                entry.name != null
                    ? !unnumbered(operator.name()).equals(unnumbered(entry.name))
                    : !unnumbered(operator.id()).equals(unnumbered(entry.uid))));
    return "The candidates are " + list(sorted) + ".";
  }

  private static String unnumbered(String text) {
    return text.replaceAll("^\\d+_|\\[\\d+]", "");
  }

  private static String list(List<Operator> operators) {
    int more = operators.size() - MOST_CANDIDATES;
    return operators.stream()
        .limit(MOST_CANDIDATES)
        .map(operator -> operator.id() + " (" + operator.name() + ")")
        .collect(Collectors.joining(", ", "", more > 0 ? " and " + more + " more" : ""));
  }
}
