package flinksql.diagnosis;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;

/** An exception and its causes. The planner's own classes are hidden, so only their words count. */
final class Causes {
  private static final int MAX_CAUSES = 50;
  private static final int MAX_CHARACTERS_READ = 5000;

  /** Where Flink goes on to print a plan, generated code, or all of a table's options. */
  private static final Pattern APPENDIX =
      Pattern.compile(
          "(?s)\\s*(\\w+ options are:|Cannot generate a valid execution plan"
              + "|Please check the documentation for the set of|\\n\\s*(rel|rowType|Query):).*");

  private final List<Throwable> chain = new ArrayList<>();

  Causes(Throwable failure) {
    for (Throwable each = failure; each != null && chain.size() < MAX_CAUSES; ) {
      chain.add(each);
      each = each.getCause();
    }
  }

  <T extends Throwable> Optional<T> ofType(Class<T> type) {
    return chain.stream().filter(type::isInstance).map(type::cast).findFirst();
  }

  Throwable root() {
    return chain.get(chain.size() - 1);
  }

  /** The match in the innermost message that has one. */
  Optional<MatchResult> match(String regex) {
    Pattern pattern = Pattern.compile(regex);
    for (int i = chain.size() - 1; i >= 0; i--) {
      Optional<MatchResult> found =
          pattern.matcher(String.valueOf(chain.get(i).getMessage())).results().findFirst();
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  boolean mention(String regex) {
    return match(regex).isPresent();
  }

  /** What the innermost cause says, after the last of Flink's own if that adds to it. */
  String explanation() {
    String root = wordsOf(root());
    for (int i = chain.size() - 1; i >= 0; i--) {
      Throwable each = chain.get(i);
      if (each instanceof ValidationException || each instanceof TableException) {
        String context = wordsOf(each);
        if (context.startsWith("Could not execute")) {
          return root;
        }
        return context.contains(root)
            ? context
            : context.replaceFirst("(?<![.:])$", ".") + " " + root;
      }
    }
    return root;
  }

  private static String wordsOf(Throwable cause) {
    String message = cause.getMessage();
    if (message == null) {
      return cause.getClass().getSimpleName();
    }
    String plan = "(?s)^Cannot generate a valid execution plan for the given query:.*\\n\\n";
    String words = message.replaceFirst(plan, "");
    return APPENDIX
        .matcher(words.substring(0, Math.min(words.length(), MAX_CHARACTERS_READ)))
        .replaceFirst("")
        .replaceAll("SQL validation failed\\. |(?:[a-z0-9]+\\.)+\\w+(?:Exception|Error): ", "")
        .replaceAll("(From|At) line \\d+, column \\d+( to line \\d+, column \\d+)?: ", "");
  }
}
