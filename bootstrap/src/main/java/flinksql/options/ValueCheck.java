package flinksql.options;

import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.util.ExceptionUtils;

/** Finds the values that Flink would refuse, of which some fail only on the cluster. */
public final class ValueCheck {
  private ValueCheck() {}

  /** What is wrong with the value, as a sentence. */
  static Optional<String> faultOf(String key, String value) {
    Configuration alone = Configuration.fromMap(Map.of(key, value));
    try {
      for (ConfigOption<?> option : KnownOptions.OF_THIS_FLINK.readersOf(key)) {
        alone.get(option);
      }
      if (key.startsWith("execution.checkpointing.")) {
        new CheckpointConfig().configure(alone);
      }
    } catch (RuntimeException e) {
      return Optional.of(
          expectationIn(
              ExceptionUtils.findThrowable(e, each -> each.getCause() == null).orElse(e)));
    }
    return Optional.ofNullable(faultOfWord(key, value));
  }

  /** Says in plain words what one of Flink's value parsers wanted. */
  public static String expectationIn(Throwable cause) {
    String message = String.valueOf(cause.getMessage());
    StackTraceElement[] trace = cause.getStackTrace();
    String thrower = trace.length == 0 ? "" : trace[0].getClassName();
    if (thrower.endsWith(".TimeUtils") || thrower.startsWith("java.time")) {
      return "It takes a duration, such as 500ms, 30s, 5min, 2h or 10d.";
    } else if (thrower.endsWith(".MemorySize")) {
      return "It takes a size, such as 512mb or 2gb.";
    } else if (cause instanceof NumberFormatException) {
      return thrower.contains("Floating") ? "It takes a number." : "It takes a whole number.";
    } else if (message.contains("Expected one of")) {
      return "It takes one of " + message.replaceAll("(?s).*Expected one of: |[\\[\\]]", "") + ".";
    } else if (message.contains("option for boolean")) {
      return "It takes true or false.";
    }
    return message;
  }

  /** These are plain text or numbers to Flink's definitions. */
  private static String faultOfWord(String key, String value) {
    boolean isFlink1 = EnvironmentInformation.getVersion().startsWith("1.");
    switch (key) {
      case "state.backend.type":
        boolean isFormerName = isFlink1 && value.matches("(?i)filesystem|jobmanager");
        return value.contains(".") || isFormerName
            ? null
            : isFlink1
                ? oneOf(value, "hashmap", "rocksdb")
                : oneOf(value, "hashmap", "rocksdb", "forst");
      case "execution.checkpointing.storage":
        return value.contains(".") ? null : oneOf(value, "jobmanager", "filesystem");
      case "execution.checkpointing.dir":
      case "execution.checkpointing.savepoint-dir":
        return value.matches("(?s)[A-Za-z][\\w+.-]*:/.*")
            ? null
            : "It takes a URI with a scheme, such as file:///data/flink or s3://bucket/flink.";
      case "restart-strategy.type":
        return value.matches("(?i)off|disable|fixeddelay|failurerate|exponentialdelay")
            ? null
            : oneOf(value, "none", "fixed-delay", "failure-rate", "exponential-delay");
      case "execution.runtime-mode":
        return oneOf(value, "streaming", "batch");
      case "table.sql-dialect":
        return oneOf(value, "default", "hive");
      case "table.catalog-store.kind":
        return value.equals("generic_in_memory")
            ? null
            : "A preview could not keep a stored catalog unchanged. Use CREATE CATALOG instead.";
      case "parallelism.default":
      case "table.exec.resource.default-parallelism":
        int parallelism = Integer.parseInt(value);
        return parallelism > 0 || parallelism == -1 ? null : "It takes a number from 1.";
      case "table.local-time-zone":
        return isTimeZone(value)
            ? null
            : "It takes a zone such as Asia/Shanghai, UTC or GMT+08:00.";
      default:
        return null;
    }
  }

  private static String oneOf(String value, String... choices) {
    return List.of(choices).contains(value.toLowerCase(Locale.ROOT))
        ? null
        : "It takes one of " + String.join(", ", choices) + ".";
  }

  private static boolean isTimeZone(String value) {
    try {
      ZoneId zone = TableConfig.getDefault().set("table.local-time-zone", value).getLocalTimeZone();
      return zone != null;
    } catch (RuntimeException refused) {
      return false;
    }
  }
}
