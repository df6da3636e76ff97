package flinksql.secrets;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.apache.flink.util.StringUtils;

/**
 * Lets two plans be compared where a mask hides what may be no password, as in the path {@code
 * /prices/token=btc}. It may be one all the same, so the digest is slow to make and too short to
 * confirm a guess among many.
 */
public final class HiddenDigests {
  /** Such an option is a login and nothing else, so its value is never compared. */
  private static final Pattern LOGIN =
      Pattern.compile(
          "(?i)(password|passwd|pwd|pass|passphrase|secret|key|token|credentials?|jaas\\.config"
              + "|user[-.]info|authorization)$");

  private static final int ROUNDS = 100_000;
  private static final int BITS = 32;

  private HiddenDigests() {}

  /** By the key of each option that is masked. */
  public static Map<String, String> of(Map<String, String> options) {
    Map<String, String> digests = new TreeMap<>();
    options.forEach(
        (key, value) -> {
          if (!LOGIN.matcher(key).find() && !Passwords.mask(key, value).equals(value)) {
            digests.put(key, digestOf(key, value));
          }
        });
    return digests;
  }

  private static String digestOf(String key, String value) {
    // A mask in a path reaches to its end, where a slash means nothing.
    String hidden =
        Passwords.foundIn(key, value).stream()
            .map(part -> part.replaceFirst("(?<=.)/+$", ""))
            .collect(Collectors.joining("\n"));
    byte[] salt = ("flinksql " + key).getBytes(StandardCharsets.UTF_8);
    try {
      return StringUtils.byteToHexString(
          SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
              .generateSecret(new PBEKeySpec(hidden.toCharArray(), salt, ROUNDS, BITS))
              .getEncoded());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has PBKDF2", e);
    }
  }
}
