package flinksql.diagnosis;

import flinksql.connectors.ConnectorFailure;
import flinksql.findings.Finding;
import flinksql.findings.Position;
import flinksql.findings.Suggestions;
import flinksql.options.ValueCheck;
import flinksql.secrets.Passwords;
import flinksql.secrets.Redaction;
import flinksql.secrets.Secrets;
import flinksql.sql.SqlText;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.stream.Collectors;

/** Points at the option for which a connector refused a table. */
final class ConnectorErrors {
  static final String NO_FACTORY =
      "(?s)Could not find any (?:format )?factory for identifier '(.*?)' "
          + "(?:that implements '(.*?)'.*are:\\n\\n(.*)|in the classpath)";
  private static final String BAD_OPTION = "bad-connector-option";

  private final ConnectorFailure failure;
  private final Map<String, String> options;
  private final Causes causes;
  private final SqlText statement;
  private final Declarations declarations;
  private final String table;

  ConnectorErrors(ConnectorFailure failure, SqlText statement, Declarations declarations) {
    this.failure = failure;
    this.options = failure.options();
    this.causes = new Causes(failure.reason());
    this.statement = statement;
    this.declarations = declarations;
    this.table = failure.table().getObjectName();
  }

  List<Finding> findings(Secrets secrets, Redaction redaction) {
    return missingFactory()
        .or(this::unknownOptions)
        .or(this::missingOptions)
        .orElseGet(() -> List.of(refusedValue(secrets, redaction)));
  }

  private Optional<List<Finding>> missingFactory() {
    Optional<MatchResult> match = causes.match(NO_FACTORY);
    return match.flatMap(
        found ->
            options.keySet().stream()
                .filter(key -> key.equals("connector") || key.endsWith("format"))
                .filter(key -> found.group(1).equals(options.get(key)))
                .findFirst()
                .map(
                    key ->
                        List.of(
                            noFactory(
                                key.equals("connector") ? "connector" : "format",
                                found,
                                valuePlace(key)))));
  }

  static Finding noFactory(String kind, MatchResult found, Position at) {
    List<String> available = linesOf(found.group(3));
    String advice = Suggestions.didYouMean(found.group(1), available);
    if (advice.isEmpty()) {
      advice = " Add the jar that has it to the dependencies.";
      advice += available.isEmpty() ? "" : " At hand: " + String.join(", ", available) + ".";
    }
    return Finding.error(
        kind.equals("format") ? "missing-format" : "missing-connector",
        "There is no " + kind + " '" + found.group(1) + "'." + advice,
        at);
  }

  private Optional<List<Finding>> unknownOptions() {
    return causes
        .match("(?s)Unsupported options:\\n\\n(.*)\\n\\nSupported options:\\n\\n(.*)")
        .map(
            found ->
                linesOf(found.group(1)).stream()
                    .map(key -> unknownOption(key, linesOf(found.group(2))))
                    .collect(Collectors.toList()));
  }

  private Finding unknownOption(String key, List<String> supported) {
    return Finding.error(
        BAD_OPTION,
        "The "
            + connector()
            + " has no option '"
            + key
            + "'."
            + Suggestions.didYouMean(key, supported),
        keyPlace(key));
  }

  private Optional<List<Finding>> missingOptions() {
    return causes
        .match("(?s)Missing required options are:\\n\\n(.*)")
        .map(
            found ->
                linesOf(found.group(1)).stream()
                    .map(this::missingOption)
                    .collect(Collectors.toList()));
  }

  private Finding missingOption(String key) {
    return Suggestions.closest(key, options.keySet())
        .map(mistyped -> unknownOption(mistyped, List.of(key)))
        .orElseGet(
            () ->
                Finding.error(
                    key.equals("connector") ? "missing-connector" : BAD_OPTION,
                    "The table " + table + " needs the option '" + key + "'.",
                    keyPlace("connector")));
  }

  private Finding refusedValue(Secrets secrets, Redaction redaction) {
    Optional<String> unparsed =
        causes
            .match("(?:for key|Invalid value for option) '([^']+)'")
            .flatMap(found -> keyEndingIn(found.group(1)));
    Optional<String> blamed = unparsed.or(this::keyInMessage);
    boolean mayBeTheSecret =
        unparsed.isPresent()
            ? secrets.awaitedBy(options.get(unparsed.get()))
            : options.values().stream().anyMatch(secrets::awaitedBy);
    if (mayBeTheSecret) {
      return Finding.warning(
          "unchecked",
          "The " + connector() + " cannot check " + table + " before its secrets are known.",
          keyPlace("connector"));
    }
    if (unparsed.isPresent()) {
      String key = unparsed.get();
      return Finding.error(
          BAD_OPTION,
          "'"
              + Passwords.mask(key, options.get(key))
              + "' is no value for '"
              + key
              + "'. "
              + Sentences.tidy(redaction.ofMessage(ValueCheck.expectationIn(causes.root()))),
          valuePlace(key));
    }
    return Diagnosis.missingClass(causes, keyPlace("connector"))
        .orElseGet(
            () ->
                Finding.error(
                    BAD_OPTION,
                    "The "
                        + connector()
                        + " refuses "
                        + table
                        + ": "
                        + Sentences.tidy(redaction.ofMessage(causes.explanation())),
                    blamed.map(this::valuePlace).orElse(keyPlace("connector"))));
  }

  /** A format names its options without their prefix. */
  private Optional<String> keyEndingIn(String name) {
    return options.keySet().stream()
        .filter(key -> key.equals(name) || key.endsWith("." + name))
        .min(Comparator.comparingInt(String::length));
  }

  private Optional<String> keyInMessage() {
    String message = causes.explanation();
    return options.keySet().stream()
        .filter(
            key ->
                message.contains(key.contains(".") ? key : "'" + key + "'")
                    || (!key.equals("connector") && message.contains("'" + options.get(key) + "'")))
        .max(Comparator.comparingInt(String::length));
  }

  private String connector() {
    return options.containsKey("connector") ? options.get("connector") + " connector" : "connector";
  }

  private Position keyPlace(String key) {
    return placeOf(key).map(place -> place.key).orElseGet(this::tablePlace);
  }

  private Position valuePlace(String key) {
    return placeOf(key).map(place -> place.value).orElseGet(this::tablePlace);
  }

  private Optional<Declarations.Place> placeOf(String key) {
    return declarations.ofOption(failure.table(), key, options.get(key), statement);
  }

  private Position tablePlace() {
    return declarations
        .ofTable(failure.table())
        .orElseGet(() -> Diagnosis.placeOf(table, statement));
  }

  private static List<String> linesOf(String text) {
    return text == null || text.isBlank()
        ? List.of()
        : Arrays.stream(text.split("\n"))
            .map(line -> line.replace(" (deprecated)", ""))
            .collect(Collectors.toList());
  }
}
