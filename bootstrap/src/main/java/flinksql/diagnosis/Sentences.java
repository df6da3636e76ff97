package flinksql.diagnosis;

/** Makes one readable line of a message that Flink wrote. */
final class Sentences {
  private static final int MAX_LENGTH = 700;

  private Sentences() {}

  static String tidy(String message) {
    String line =
        message
            .replace("VARCHAR(2147483647)", "STRING")
            .replace("CHARACTER SET \"UTF-16LE\"", "")
            .replaceAll("\\s+", " ")
            .trim();
    if (line.length() > MAX_LENGTH) {
      return line.substring(0, MAX_LENGTH) + "...";
    }
    return line.endsWith(".") || line.endsWith("?") ? line : line + ".";
  }
}
