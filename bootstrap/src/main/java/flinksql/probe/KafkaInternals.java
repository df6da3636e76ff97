package flinksql.probe;

import flinksql.reflection.Members;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Kafka's admin client, which is only a job's dependency, and relocated in the SQL connector. */
final class KafkaInternals implements AutoCloseable {
  private static final String RELOCATED = "org.apache.flink.kafka.shaded.";
  private static final String KAFKA = "org.apache.kafka.";

  private final ClassLoader loader;
  private final String root;
  private final Object admin;

  KafkaInternals(Properties properties, ClassLoader loader) throws ReflectiveOperationException {
    this.loader = loader;
    String file = (RELOCATED + KAFKA + "clients.admin.Admin").replace('.', '/') + ".class";
    root = loader.getResource(file) == null ? KAFKA : RELOCATED + KAFKA;
    admin = Members.call(type("clients.admin.Admin"), "create", properties);
  }

  /** Unlike a question about one topic, this never makes a broker create it. */
  Set<String> topics()
      throws ReflectiveOperationException, ExecutionException, InterruptedException {
    return await(Members.call(admin, "listTopics", options("ListTopics")), "names");
  }

  boolean createsTopics()
      throws ReflectiveOperationException, ExecutionException, InterruptedException {
    Collection<?> brokers =
        await(Members.call(admin, "describeCluster", options("DescribeCluster")), "nodes");
    Class<?> kinds = type("common.config.ConfigResource$Type");
    Object broker =
        type("common.config.ConfigResource")
            .getConstructor(kinds, String.class)
            .newInstance(
                kinds.getField("BROKER").get(null),
                Members.<String>call(brokers.iterator().next(), "idString"));
    Map<?, ?> settings =
        await(
            Members.call(admin, "describeConfigs", List.of(broker), options("DescribeConfigs")),
            "all");
    Object entry = Members.call(settings.get(broker), "get", "auto.create.topics.enable");
    return entry == null || "true".equals(Members.call(entry, "value"));
  }

  private Object options(String request) throws ReflectiveOperationException {
    return type("clients.admin." + request + "Options").getConstructor().newInstance();
  }

  private static <T> T await(Object result, String part)
      throws ExecutionException, InterruptedException {
    return Members.<Future<T>>call(result, part).get();
  }

  private Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName(root + name, true, loader);
  }

  @Override
  public void close() {
    Members.call(admin, "close", Duration.ZERO);
  }
}
