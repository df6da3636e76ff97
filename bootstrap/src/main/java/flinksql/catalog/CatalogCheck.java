package flinksql.catalog;

import flinksql.script.JobRequest;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

public final class CatalogCheck {
  public static ObjectNode answer(JobRequest request, ClassLoader loader) {
    ObjectNode answer = JsonNodeFactory.instance.objectNode();
    answer.putArray("findings");
    answer.putArray("applied");
    answer.putObject("entries");
    return answer;
  }
}
