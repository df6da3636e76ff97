package flinksql.script;

import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The operation {@code applyCatalogChanges}: runs what is due, up to the first failure. */
public final class CatalogApplication {
  private CatalogApplication() {}

  public static ObjectNode answer(JobRequest request, ClassLoader loader) {
    try (LoadedScript script =
        LoadedScript.load(
            request,
            Mode.APPLY,
            loader,
            options -> new StreamExecutionEnvironment(options, loader))) {
      ObjectNode answer = JsonNodeFactory.instance.objectNode();
      answer.set("findings", script.findings().toJson());
      ArrayNode applied = answer.putArray("applied");
      script.appliedStatements().forEach(applied::add);
      return answer;
    }
  }
}
