package flinksql.script;

import flinksql.findings.Digests;
import flinksql.findings.Findings;
import java.net.URL;
import java.util.*;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.*;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.operations.*;
import org.apache.flink.table.operations.command.SetOperation;

/** A script whose statements have taken effect, and whose writes are ready to be planned. */
public final class LoadedScript implements AutoCloseable {
  private final Findings findings = new Findings();
  private final List<Write> writes = new ArrayList<>();
  private final Configuration configuration = new Configuration();
  private StreamExecutionEnvironment environment;
  private TableEnvironmentImpl tables;
  private JobRequest request;

  public static LoadedScript load(JobRequest request, Mode mode, ClassLoader loader,
      Function<Configuration, StreamExecutionEnvironment> environments) {
    LoadedScript script = new LoadedScript();
    script.request = request;
    request.defaults().forEach(script.configuration::setString);
    request.config().forEach(script.configuration::setString);
    script.environment = environments.apply(script.configuration);
    script.tables = (TableEnvironmentImpl) StreamTableEnvironment.create(script.environment,
        EnvironmentSettings.newInstance().withConfiguration(script.configuration).withClassLoader(loader).build());
    int offset = 0;
    for (String sql : request.script().text().split(";")) {
      try {
        if (!sql.isBlank()) {
          script.run(script.tables.getParser().parse(sql.trim()).get(0), offset);
        }
      } catch (RuntimeException e) {
        script.findings.error("invalid-statement", e.toString(), request.script().position(offset));
      }
      offset += sql.length() + 1;
    }
    return script;
  }

  private void run(Operation operation, int offset) {
    if (operation instanceof ModifyOperation) {
      writes.add(new Write((ModifyOperation) operation, request.script().position(offset)));
    } else if (operation instanceof SetOperation) {
      SetOperation set = (SetOperation) operation;
      configuration.setString(set.getKey().get(), set.getValue().get());
      tables.getConfig().set(set.getKey().get(), set.getValue().get());
    } else {
      tables.executeInternal(operation);
    }
  }

  public Findings findings() { return findings; }
  public TableEnvironmentImpl tableEnvironment() { return tables; }
  public StreamExecutionEnvironment environment() { return environment; }
  public boolean isBatch() { return "batch".equalsIgnoreCase(config().get("execution.runtime-mode")); }
  public List<Write> writes() { return writes; }
  public List<ModifyOperation> operations() { return writes.stream().map(Write::operation).collect(Collectors.toList()); }
  public Configuration configuration() { return configuration; }
  public Map<String, String> config() { return new TreeMap<>(configuration.toMap()); }
  public List<String> clusterOptions() { return List.of(); }
  public List<String> secrets() { return List.of(); }
  public ArrayNode catalogChanges() { return JsonNodeFactory.instance.arrayNode(); }
  public boolean readsLiveCatalog() { return false; }
  public String logicDigest() { return Digests.of(request.script().text()); }
  public String usedCatalog() { return null; }
  public Map<String, String> catalogOptions(String catalog) { return null; }
  public int lineOfUse(ObjectIdentifier table, boolean sink) { return 0; }
  public Map<String, String> maskOptions(Map<String, String> options) { return options; }
  public String maskText(String text) { return text; }
  public List<URL> addedJars() { return List.of(); }
  public void report(Throwable failure) { findings.error("invalid-statement", failure.toString(), null); }

  @Override
  public void close() {}
}
