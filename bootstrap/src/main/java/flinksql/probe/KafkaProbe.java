package flinksql.probe;

import flinksql.connectors.Jdbc;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;

/** Whether the login works and the topics exist. Kafka knows nothing of columns. */
final class KafkaProbe {
  private KafkaProbe() {}

  static Outcome of(Map<String, String> options, boolean isSink, ClassLoader loader) {
    Properties properties = Jdbc.under("properties.", options);
    for (String key : List.of("request.timeout.ms", "default.api.timeout.ms")) {
      properties.put(key, String.valueOf(Probes.TIMEOUT_SECONDS * 1000));
    }
    try (KafkaInternals kafka = new KafkaInternals(properties, loader)) {
      List<String> misfits = missing(options, kafka.topics());
      return isSink && !misfits.isEmpty() && kafka.createsTopics()
          ? Outcome.unchecked(String.join(" ", misfits) + " The brokers will create it.")
          : Outcome.of(misfits);
    } catch (ExecutionException e) {
      String kind = e.getCause().getClass().getSimpleName();
      String message = "Kafka answers: " + e.getCause().getMessage();
      if (kind.equals("TimeoutException")) {
        return Outcome.unreachable(
            "No broker of " + properties.get("bootstrap.servers") + " answers.");
      }
      return kind.contains("Authentication") ? Outcome.misfit(message) : Outcome.unchecked(message);
    } catch (ReflectiveOperationException | InterruptedException | RuntimeException e) {
      // Such as a name that only the cluster can resolve, or a key store that only it has.
      Throwable root = ExceptionUtils.findThrowable(e, each -> each.getCause() == null).orElse(e);
      return Outcome.unreachable("Kafka's client cannot start here: " + root.getMessage());
    }
  }

  private static List<String> missing(Map<String, String> options, Set<String> topics) {
    String pattern = options.get("topic-pattern");
    if (pattern != null) {
      return topics.stream().anyMatch(topic -> topic.matches(pattern))
          ? List.of()
          : List.of("No topic that this login can see matches " + pattern + ".");
    }
    return Arrays.stream(options.getOrDefault("topic", "").split(";"))
        .map(String::trim)
        .filter(topic -> !topics.contains(topic))
        .map(topic -> "There is no topic " + topic + " that this login can see.")
        .collect(Collectors.toList());
  }
}
