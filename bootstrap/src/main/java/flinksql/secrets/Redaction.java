package flinksql.secrets;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.io.JsonStringEncoder;

/** Remembers the passwords and secrets of one job, and takes them out of text that others wrote. */
public final class Redaction {
  private static final Comparator<String> LONGEST_FIRST =
      Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder());
  private static final int UNMISTAKABLE_LENGTH = 8;
  private static final int WORD_LENGTH = 4;

  private final Map<String, String> hidden = new TreeMap<>(LONGEST_FIRST);
  private final Map<String, String> typedPairs = new TreeMap<>(LONGEST_FIRST);

  private final Set<String> logins = new HashSet<>();

  /** For a request that failed before its script was read. A null value is not known yet. */
  public static Redaction of(Collection<String> secrets) {
    Redaction redaction = new Redaction();
    secrets.stream()
        .filter(value -> value != null)
        .forEach(value -> redaction.hide(value, Passwords.MASK));
    return redaction;
  }

  /** Takes note of the user name or the passwords in an option, with its secrets put in. */
  void noticeLogin(String key, String value) {
    logins.addAll(Passwords.foundIn(key, value));
    if (key.matches("(?i).*user(-?name)?")) {
      logins.add(value);
    }
  }

  void hide(String value, String standIn) {
    if (!value.isBlank()) {
      hidden.putIfAbsent(value, standIn);
    }
  }

  /** Takes note of an option, in case a password is typed into it. */
  public void notice(String key, String value) {
    String masked = Passwords.mask(key, value);
    if (masked.equals(value)) {
      return;
    }
    hide(value, masked);
    noticeLogin(key, value);
    Passwords.foundIn(key, value).forEach(password -> hide(password, Passwords.MASK));
    noticePair(key, value, masked, "%s=%s", UnaryOperator.identity());
    noticePair(key, value, masked, "%s=%s", Redaction::asInJson);
    noticePair(key, value, masked, "\"%s\":\"%s\"", Redaction::asInJson);
    noticePair(key, value, masked, "'%s' = '%s'", text -> text.replace("'", "''"));
  }

  private void noticePair(
      String key, String value, String masked, String form, UnaryOperator<String> escape) {
    typedPairs.put(
        String.format(form, key, escape.apply(value)),
        String.format(form, key, escape.apply(masked)));
  }

  private static String asInJson(String text) {
    return new String(JsonStringEncoder.getInstance().quoteAsString(text));
  }

  /**
   * For the text of a plan, which shows hints. A value counts only beside its key, and secrets are
   * not looked for, so the result says nothing about either.
   */
  public String ofPlan(String text) {
    String masked = text;
    for (Map.Entry<String, String> pair : typedPairs.entrySet()) {
      masked = masked.replace(pair.getKey(), pair.getValue());
    }
    return masked;
  }

  /** For a message from code that was given the real values. */
  public String ofMessage(String message) {
    return without(message, value -> true);
  }

  /**
   * For an operator's name, which its id is made of. That holds a table's name and the connector's
   * own words whatever the secrets are. To mask those would show that a secret equals one.
   */
  public String ofName(String name, String tableNames) {
    return without(
        name,
        value ->
            !tableNames.contains(value)
                && !(logins.contains(value) && value.matches("[A-Za-z ]+")));
  }

  private String without(String text, Predicate<String> counts) {
    String masked = ofPlan(text);
    // One pass, so that no stand-in is searched in its turn.
    String any =
        hidden.keySet().stream()
            .filter(counts)
            .map(Redaction::asValue)
            .collect(Collectors.joining("|"));
    if (!any.isEmpty()) {
      masked =
          Pattern.compile(any)
              .matcher(masked)
              .replaceAll(found -> Matcher.quoteReplacement(hidden.get(found.group())));
    }
    return Passwords.maskInside(masked, password -> {});
  }

  /** The shorter a value, the surer it must be that the text quotes it and is not just prose. */
  private static String asValue(String value) {
    String quoted = Pattern.quote(value);
    if (value.length() >= UNMISTAKABLE_LENGTH) {
      return quoted;
    }
    return value.length() >= WORD_LENGTH
        ? "(?<!\\p{Alnum})" + quoted + "(?!\\p{Alnum})"
        : "(?<=['\"\\[(=:]|: )" + quoted + "(?=['\"\\])&;,@]|\\.?(?:\\n|$))";
  }
}
