package flinksql.secrets;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.GlobalConfiguration;

/** Recognises a password that was typed straight into an option. */
public final class Passwords {
  public static final String MASK = "******";

  private static final String WORDS =
      "password|passwd|pwd|passphrase|secret|token|(?:api|access|account|private)[-_.]?key";
  private static final Pattern SENSITIVE_KEY =
      Pattern.compile(
          "(?i)" + WORDS + "|credentials?$|user[-.]info|authorization|keystore\\.key|[-.]pass$");

  /** Group 1 of each is the password. The bounds keep a search through a long value short. */
  private static final List<Pattern> INSIDE_VALUES =
      List.of(
          Pattern.compile("://[^\\s/:@]*+:([^\\s/]{1,2048}|(?!\\d+[/,])[^\\s?]{1,128})@"),
          Pattern.compile(
              "(?i)(?:" + WORDS + "|credentials?)[\\w.-]{0,64}+\":\"((?:\\\\.|[^\"\\\\])++)\""),
          Pattern.compile("(?i)jdbc:oracle:\\w++:[^\\s/@]++/(\\S{1,128})@"),
          Pattern.compile(
              "(?i)(?:"
                  + WORDS
                  + "|\\bsig)\\s*+=\\s*+"
                  + "(\"(?:\\\\.|[^\"\\\\])*+\"|'[^']*+'|\\{[^}]{0,2048}+}|[^\\s&;]++)"));

  private Passwords() {}

  public static boolean isSensitive(String key) {
    return GlobalConfiguration.isSensitive(key) || SENSITIVE_KEY.matcher(key).find();
  }

  /** Sorted by key. */
  public static Map<String, String> mask(Map<String, String> options) {
    Map<String, String> masked = new TreeMap<>();
    options.forEach((key, value) -> masked.put(key, mask(key, value)));
    return masked;
  }

  public static String mask(String key, String value) {
    return isPassword(key, value) ? MASK : maskInside(value, password -> {});
  }

  /** The parts of the value that {@link #mask} hides. */
  static List<String> foundIn(String key, String value) {
    List<String> found = new ArrayList<>();
    if (isPassword(key, value)) {
      found.add(value);
    }
    maskInside(value, found::add);
    return found;
  }

  private static boolean isPassword(String key, String value) {
    return isSensitive(key) && !value.matches("(?i)|true|false") && !Secrets.standIn(value);
  }

  static String maskInside(String text, Consumer<String> onPassword) {
    String masked = text;
    for (Pattern pattern : INSIDE_VALUES) {
      StringBuilder out = new StringBuilder();
      int done = 0;
      for (Matcher found = pattern.matcher(masked); found.find(); ) {
        String password = found.group(1).replaceAll("(?s)^([\"'])(.*)\\1$", "$2");
        if (!password.isEmpty() && !Secrets.standIn(found.group())) {
          onPassword.accept(password);
          int start = masked.indexOf(password, found.start(1));
          out.append(masked, done, start).append(MASK);
          done = start + password.length();
        }
      }
      masked = out.append(masked, done, masked.length()).toString();
    }
    return masked;
  }
}
