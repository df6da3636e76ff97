package flinksql.findings;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** A user's file, without its byte-order mark and with every line ending as {@code \n}. */
public final class SourceText {
  private final String name;
  private final String text;
  private int[] lineStarts;
  private String origin = "";
  private IntFunction<Position> placeInOrigin;

  public SourceText(String name, String text) {
    this.name = name;
    String unmarked = text.startsWith("\uFEFF") ? text.substring(1) : text;
    this.text = unmarked.replace("\r\n", "\n").replace('\r', '\n');
  }

  /** Null if the request has no such file. */
  public static SourceText fromJson(JsonNode json) {
    return json == null || !json.isObject()
        ? null
        : new SourceText(json.path("name").asText(), json.path("text").asText());
  }

  /** This text, with its faults placed in the file that it was made from. */
  public SourceText madeFrom(SourceText file, IntFunction<Position> places) {
    SourceText made = new SourceText(name, text);
    made.origin = file.text;
    made.placeInOrigin = places;
    return made;
  }

  /** Equal for two files whose texts and places are. */
  public List<String> key() {
    return List.of(name, text, origin);
  }

  public String name() {
    return name;
  }

  public String text() {
    return text;
  }

  /** Columns count characters, so one outside the basic plane counts once. */
  public Position position(int offset) {
    if (placeInOrigin != null) {
      return placeInOrigin.apply(offset);
    }
    if (lineStarts == null) {
      lineStarts =
          IntStream.rangeClosed(0, text.length())
              .filter(at -> at == 0 || text.charAt(at - 1) == '\n')
              .toArray();
    }
    int at = Math.min(offset, text.length());
    int found = Arrays.binarySearch(lineStarts, at);
    int line = found >= 0 ? found : -found - 2;
    return new Position(name, line + 1, text.codePointCount(lineStarts[line], at) + 1);
  }

  /** Refuses a file that is too long, or that was not saved as UTF-8 text. */
  public void requireReadable(int maxCharacters) {
    if (text.length() > maxCharacters) {
      throw new Refusal(
          "limit-exceeded",
          String.format(
              Locale.ROOT,
              "The file has %,d characters, and the limit is %,d. Split it.",
              text.length(),
              maxCharacters),
          position(0));
    }
    if (text.indexOf('\0') >= 0) {
      throw new Refusal(
          "invalid-encoding",
          "The file holds NUL characters, as UTF-16 and binary files do. Save it as UTF-8.",
          position(0));
    }
  }
}
