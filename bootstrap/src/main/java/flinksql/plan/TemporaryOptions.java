package flinksql.plan;

import flinksql.script.LoadedScript;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** Flink options that hold for one step of planning, and that the job never sees. */
public final class TemporaryOptions implements AutoCloseable {
  private final Map<Configuration, Configuration> before = new IdentityHashMap<>();

  public TemporaryOptions(LoadedScript script, Map<String, String> options) {
    Configuration tableOptions = script.tableEnvironment().getConfig().getConfiguration();
    // Planning copies the table's options into the environment.
    for (Configuration changed :
        List.of(tableOptions, (Configuration) script.environment().getConfiguration())) {
      before.put(changed, new Configuration(changed));
    }
    options.forEach(tableOptions::setString);
  }

  @Override
  public void close() {
    before.forEach(
        (changed, original) -> {
          changed.keySet().stream()
              .filter(key -> !original.containsKey(key))
              .forEach(changed::removeKey);
          changed.addAll(original);
        });
  }
}
