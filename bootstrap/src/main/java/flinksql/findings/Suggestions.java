package flinksql.findings;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that a mistyped one was meant to be. */
public final class Suggestions {
  private static final int MAX_EDITS = 3;

  private Suggestions() {}

  /** A sentence with a space before it, or nothing if no candidate is close. */
  public static String didYouMean(String word, Collection<String> candidates) {
    return closest(word, candidates).map(name -> " Did you mean '" + name + "'?").orElse("");
  }

  public static Optional<String> closest(String word, Collection<String> candidates) {
    int allowed = Math.min(MAX_EDITS, (word.length() + 1) / 3);
    return candidates.stream()
        .filter(name -> !name.equals(word) && Math.abs(name.length() - word.length()) <= allowed)
        .filter(name -> edits(word, name) <= allowed)
        .min(
            Comparator.<String>comparingInt(name -> edits(word, name))
                .thenComparing(Comparator.naturalOrder()));
  }

  /** Case is free, and two letters swapped are one edit. */
  private static int edits(String first, String second) {
    char[] a = first.toLowerCase(Locale.ROOT).toCharArray();
    char[] b = second.toLowerCase(Locale.ROOT).toCharArray();
    int[][] cost = new int[a.length + 1][b.length + 1];
    for (int i = 0; i <= a.length; i++) {
      for (int j = 0; j <= b.length; j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replaced = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
        cost[i][j] = Math.min(replaced, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length][b.length];
  }
}
