package flinksql.options;

import flinksql.findings.Findings;
import flinksql.findings.Position;
import flinksql.findings.Refusal;
import flinksql.findings.Suggestions;
import flinksql.secrets.Passwords;
import flinksql.secrets.Redaction;
import flinksql.secrets.Secrets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** A job's Flink options under their current names: defaults, then config, then each SET. */
public final class JobOptions {
  private static final KnownOptions KNOWN = KnownOptions.OF_THIS_FLINK;
  private static final Pattern READ_AT_CLUSTER_START =
      Pattern.compile(
          "(jobmanager|taskmanager|resourcemanager|slotmanager|slot|cluster|high-availability|rest"
              + "|web|blob|pekko|heartbeat|historyserver|job-result-store|jmx|process|io|env"
              + "|classloader|security|metrics(?!\\.latency)|traces|events|external-resources?"
              + "|yarn|kubernetes|containerized|s3a?|presto|fs|gs|flink\\.(hadoop|yarn))(\\..+)?");

  private static final Map<String, String> OF_DEPLOY =
      Map.of(
          "execution.state-recovery.path", "To start from a savepoint, give it as 'restoreFrom'.",
          "execution.state-recovery.ignore-unclaimed-state",
              "A preview shows which state a change would drop, and how to approve that.",
          "pipeline.jars", "List the jars in 'dependencies'.");

  private final Map<String, Position> setAt = new HashMap<>();
  private final Secrets secrets;
  private final Redaction redaction;
  private final Findings findings;
  private final Map<String, String> config;
  private final Map<String, String> beforeScript;
  private final Map<String, String> inForce;

  public JobOptions(
      Map<String, String> defaults,
      Map<String, String> config,
      Secrets secrets,
      Redaction redaction,
      Findings findings) {
    this.secrets = secrets;
    this.redaction = redaction;
    this.findings = findings;
    this.beforeScript = layer(defaults);
    this.config = layer(config);
    beforeScript.putAll(this.config);
    this.inForce = new TreeMap<>(beforeScript);
  }

  private Map<String, String> layer(Map<String, String> given) {
    Map<String, String> layer = new TreeMap<>();
    Map<String, String> spellings = new HashMap<>();
    given.forEach(
        (written, value) -> {
          String key = KNOWN.currentName(written);
          String twin = spellings.put(key, written);
          if (twin != null && !given.get(twin).equals(value)) {
            findings.error(
                "invalid-option",
                "'" + twin + "' and '" + written + "' are one option, with two values. Keep one.",
                null);
          } else if (value != null && accepts(written, value, null, null)) {
            layer.put(key, value);
          }
        });
    return layer;
  }

  /** {@code afterWrite} says that an INSERT stands above the statement. */
  public void apply(Setting setting, boolean afterWrite) {
    if (setting.key() == null) {
      if (setting.isReset()) {
        inForce.clear();
        inForce.putAll(beforeScript);
      }
      return;
    }
    String key = KNOWN.currentName(setting.key());
    String value = setting.isReset() ? beforeScript.get(key) : setting.value();
    if (!setting.isReset()
        && !accepts(setting.key(), value, setting.keyPosition(), setting.valuePosition())) {
      return;
    }
    if (config.containsKey(key) && !meanTheSame(key, config.get(key), value)) {
      findings.warning(
          "option-overridden",
          "This SET overrides "
              + shown(key, config.get(key))
              + ", which 'config' gives for '"
              + key
              + "'.",
          setting.keyPosition());
    }
    setAt.put(key, setting.keyPosition());
    String before = value == null ? inForce.remove(key) : inForce.put(key, value);
    if (afterWrite && (before == null ? value != null : !before.equals(value))) {
      findings.warning(
          "option-after-write",
          "All writes make one job, which has one value for '"
              + key
              + "'. So this also applies to the writes above it.",
          setting.keyPosition());
    }
  }

  private boolean accepts(String written, String value, Position keyAt, Position valueAt) {
    String key = KNOWN.currentName(written);
    redaction.notice(key, value);
    if (!KNOWN.isKnown(key)) {
      findings.warning(
          "unknown-option",
          "Flink "
              + EnvironmentInformation.getVersion()
              + " has no option '"
              + written
              + "'. It is passed on, but only a connector or a function could read it."
              + Suggestions.didYouMean(written, KNOWN.keys()),
          keyAt);
    }
    try {
      String resolved = secrets.resolve(value);
      Optional<String> fault =
          secrets.awaitedBy(value) ? Optional.empty() : ValueCheck.faultOf(key, resolved);
      fault.ifPresent(
          reason ->
              findings.error(
                  "invalid-option",
                  shown(key, value)
                      + " is no value for '"
                      + written
                      + "'. "
                      + redaction.ofMessage(reason),
                  valueAt));
      return fault.isEmpty();
    } catch (Refusal missingSecret) {
      findings.add(missingSecret.finding());
      return false;
    }
  }

  private static String shown(String key, String value) {
    return "'" + Passwords.mask(key, value) + "'";
  }

  /** As {@code 60s} and {@code 1 min} do. */
  private static boolean meanTheSame(String key, String first, String second) {
    if (first.equals(second) || Secrets.standIn(first) || Secrets.standIn(second)) {
      return first.equals(second);
    }
    return KNOWN.readersOf(key).stream()
        .anyMatch(
            option ->
                Configuration.fromMap(Map.of(key, first))
                    .get(option)
                    .equals(Configuration.fromMap(Map.of(key, second)).get(option)));
  }

  /** Under the provider, these would go behind the back of a deploy. */
  public void refuseOptionsOfDeploy() {
    OF_DEPLOY.forEach(
        (key, advice) -> {
          if (!inForce.getOrDefault(key, "false").equalsIgnoreCase("false")) {
            findings.error(
                "invalid-option",
                "Each deploy sets '" + key + "' itself. " + advice,
                setAt.get(key));
          }
        });
  }

  /** With placeholders for secrets. */
  public Map<String, String> written() {
    return new TreeMap<>(inForce);
  }

  /** With secrets put in. An option that waits for one is left out. */
  public Map<String, String> resolved() {
    Map<String, String> known = written();
    known.values().removeIf(secrets::awaitedBy);
    return secrets.resolve(known);
  }

  public List<String> clusterKeys() {
    return inForce.keySet().stream()
        .filter(key -> KNOWN.isKnown(key) && READ_AT_CLUSTER_START.matcher(key).matches())
        .collect(Collectors.toList());
  }
}
