package flinksql.plan;

import flinksql.findings.Position;
import flinksql.findings.Refusal;
import flinksql.reflection.FlinkInternals;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Given a UNION, INTERSECT or EXCEPT as its argument, a window function gets each side as an input
 * of its own. Flink then plans the first, and drops the others without a word.
 */
final class WindowInputs {
  private static final Pattern WINDOW_CALL =
      Pattern.compile("LogicalTableFunctionScan\\(invocation=\\[(TUMBLE|HOP|CUMULATE|SESSION)\\(");

  private WindowInputs() {}

  static void requireOneEach(Object logicalRel, Position write) {
    List<Object> inputs = FlinkInternals.inputsOfRel(logicalRel);
    if (inputs.size() > 1
        && logicalRel.getClass().getSimpleName().equals("LogicalTableFunctionScan")
        && WINDOW_CALL.matcher(FlinkInternals.explain(logicalRel)).lookingAt()) {
      throw new Refusal(
          "window-drops-input",
          "Flink would put only the first query of this UNION, INTERSECT or EXCEPT into the window."
              + " Make a view of the whole, and give the window TABLE and that view's name.",
          write);
    }
    inputs.forEach(input -> requireOneEach(input, write));
  }
}
