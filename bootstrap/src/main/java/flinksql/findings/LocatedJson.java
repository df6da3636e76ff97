package flinksql.findings;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonToken;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.json.JsonReadFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.json.JsonMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.MissingNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.NullNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.TextNode;

/**
 * A JSON value that knows its place in its file. Asking for the wrong type is a {@link Refusal}.
 */
public final class LocatedJson {
  private static final int MAX_CHARACTERS = 64_000_000;
  private static final int MAX_DEPTH = 64;
  private static final ObjectMapper READER =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  private final SourceText source;
  private final String label;
  private final int keyOffset;
  private final int offset;
  private JsonNode scalar = MissingNode.getInstance();
  private String scalarText;
  private Map<String, LocatedJson> fields;
  private List<LocatedJson> elements;

  private LocatedJson(SourceText source, String label, int keyOffset, int offset) {
    this.source = source;
    this.label = label;
    this.keyOffset = keyOffset;
    this.offset = offset;
  }

  public static LocatedJson parse(SourceText source) {
    source.requireReadable(MAX_CHARACTERS);
    try (JsonParser parser = READER.createParser(source.text().toCharArray())) {
      if (parser.nextToken() == null) {
        throw new Refusal("invalid-json", "The file is empty.", source.position(0));
      }
      LocatedJson root = read(parser, source, "The file", offsetOf(parser), 0);
      if (parser.nextToken() != null) {
        throw new Refusal(
            "invalid-json",
            "More follows the end of the JSON value.",
            source.position(offsetOf(parser)));
      }
      return root;
    } catch (JsonProcessingException e) {
      int offset = e.getLocation() == null ? 0 : (int) e.getLocation().getCharOffset();
      throw new Refusal(
          "invalid-json", "This is not JSON: " + reasonOf(e), source.position(Math.max(offset, 0)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Without the parser's advice on its own settings, or a stray word, which may be a password. */
  private static String reasonOf(JsonProcessingException failure) {
    return failure
            .getOriginalMessage()
            .replaceFirst("(?s)^Unrecognized token.*", "Text needs double quotes around it")
            .replaceFirst("(?s)( \\((start marker|for \\w+ starting) at|: enable `).*", "")
        + ".";
  }

  private static LocatedJson read(
      JsonParser parser, SourceText source, String label, int keyOffset, int depth)
      throws IOException {
    LocatedJson value = new LocatedJson(source, label, keyOffset, offsetOf(parser));
    if (depth > MAX_DEPTH) {
      throw new Refusal(
          "limit-exceeded", "JSON may nest " + MAX_DEPTH + " levels deep.", value.position());
    }
    if (parser.currentToken() == JsonToken.START_OBJECT) {
      value.fields = new LinkedHashMap<>();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        String name = parser.currentName();
        int nameOffset = offsetOf(parser);
        parser.nextToken();
        LocatedJson field = read(parser, source, "'" + name + "'", nameOffset, depth + 1);
        if (value.fields.put(name, field) != null) {
          throw new Refusal(
              "invalid-json", "'" + name + "' is given twice. Keep one.", field.keyPosition());
        }
      }
    } else if (parser.currentToken() == JsonToken.START_ARRAY) {
      value.elements = new ArrayList<>();
      String elementLabel = "An entry of " + label.replace("The file", "the file");
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        value.elements.add(read(parser, source, elementLabel, offsetOf(parser), depth + 1));
      }
    } else if (parser.currentToken() == JsonToken.VALUE_NULL) {
      value.scalar = NullNode.getInstance();
    } else {
      value.scalarText = parser.getText();
      boolean isText = parser.currentToken() == JsonToken.VALUE_STRING;
      value.scalar =
          isText ? TextNode.valueOf(value.scalarText) : READER.readTree(value.scalarText);
    }
    return value;
  }

  private static int offsetOf(JsonParser parser) {
    return (int) parser.getTokenLocation().getCharOffset();
  }

  public Position position() {
    return source.position(offset);
  }

  /** Where its name stands, if it is a field. */
  public Position keyPosition() {
    return source.position(keyOffset);
  }

  /** Where a character of {@link #text} stands, whatever escapes come before it. */
  public Position positionInText(int index) {
    if (!scalar.isTextual()) {
      return position();
    }
    String file = source.text();
    int at = offset + 1;
    for (int seen = 0; seen < Math.min(index, scalarText.length()); seen++) {
      at += file.charAt(at) != '\\' ? 1 : file.charAt(at + 1) == 'u' ? 6 : 2;
    }
    return source.position(at);
  }

  /** Missing or {@code null}. */
  public boolean isAbsent() {
    return fields == null && elements == null && scalarText == null;
  }

  /** The scalar; a missing node for an object or a list. */
  public JsonNode node() {
    return scalar;
  }

  /** A missing field is absent, and stands where its object does. */
  public LocatedJson get(String name) {
    LocatedJson field = fields().get(name);
    return field != null ? field : new LocatedJson(source, "'" + name + "'", offset, offset);
  }

  public Map<String, LocatedJson> fields() {
    if (fields == null && !isAbsent()) {
      throw invalid("must be an object");
    }
    return fields == null ? Map.of() : fields;
  }

  public List<LocatedJson> elements() {
    if (elements == null && !isAbsent()) {
      throw invalid("must be a list");
    }
    return elements == null ? List.of() : elements;
  }

  /** Null if absent. A number or a boolean reads as it is written. */
  public String text() {
    if (scalarText == null && !isAbsent()) {
      throw invalid("must be text");
    }
    return scalarText;
  }

  public String requiredText() {
    if (text() == null || scalarText.isBlank()) {
      throw invalid("is missing");
    }
    return scalarText;
  }

  public boolean flag(boolean ifAbsent) {
    if (isAbsent()) {
      return ifAbsent;
    }
    if (!"true".equalsIgnoreCase(scalarText) && !"false".equalsIgnoreCase(scalarText)) {
      throw invalid("must be true or false");
    }
    return Boolean.parseBoolean(scalarText);
  }

  public double number() {
    if (scalarText == null || !scalarText.matches("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?")) {
      throw invalid("must be a number");
    }
    return Double.parseDouble(scalarText);
  }

  public void warnOfUnknownFields(Collection<String> known, Findings findings) {
    fields()
        .forEach(
            (name, field) -> {
              if (!known.contains(name) && !name.startsWith("$")) {
                findings.warning(
                    "unknown-field",
                    "'" + name + "' means nothing here." + Suggestions.didYouMean(name, known),
                    field.keyPosition());
              }
            });
  }

  /** The complaint goes on from the value's name: "must be a list". */
  public Refusal invalid(String complaint) {
    return new Refusal("invalid-field", label + " " + complaint + ".", position());
  }
}
