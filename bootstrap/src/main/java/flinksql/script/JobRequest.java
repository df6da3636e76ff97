package flinksql.script;

import flinksql.findings.SourceText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.table.catalog.ObjectIdentifier;

/** A job's inputs: the {@code PlanRequest} of provider/planner/protocol.ts. */
public final class JobRequest {
  private final JsonNode json;
  private final SourceText script;
  private final SourceText catalog;
  private final SourceText resources;

  private JobRequest(JsonNode json) {
    this.json = json;
    this.script = SourceText.fromJson(json.get("script"));
    this.catalog = SourceText.fromJson(json.get("catalog"));
    this.resources = SourceText.fromJson(json.get("resources"));
  }

  public static JobRequest fromJson(JsonNode json) {
    return new JobRequest(json);
  }

  /** The request to run the DDL of this one's catalog. */
  JobRequest forCatalog() {
    ObjectNode own = JsonNodeFactory.instance.objectNode();
    own.set("script", json.get("catalog"));
    return new JobRequest(own.set("variables", json.path("variables")));
  }

  public SourceText script() {
    return script;
  }

  /** Null if there is none. */
  public SourceText catalog() {
    return catalog;
  }

  /** Null if there is none. */
  public SourceText resources() {
    return resources;
  }

  public Map<String, String> resourceBindings() {
    return textMap("resourceBindings");
  }

  public List<Path> dependencies() {
    List<Path> paths = new ArrayList<>();
    json.path("dependencies").forEach(jar -> paths.add(Path.of(jar.path("path").asText())));
    return paths;
  }

  /** The jars' own file names, which their copies in a cache may have lost. */
  public List<String> dependencyNames() {
    return json.path("dependencies").findValuesAsText("name");
  }

  public Map<String, String> variables() {
    return textMap("variables");
  }

  /** A null value is a secret that is not known yet. */
  public Map<String, String> secrets() {
    return textMap("secrets");
  }

  public Map<String, String> defaults() {
    return textMap("defaults");
  }

  public Map<String, String> config() {
    return textMap("config");
  }

  public Set<String> appliedStatements() {
    Set<String> digests = new LinkedHashSet<>();
    json.path("appliedStatements").forEach(digest -> digests.add(digest.asText()));
    return digests;
  }

  /** The nodes whose tables are to be probed; none for all. */
  public Set<Integer> nodes() {
    Set<Integer> ids = new LinkedHashSet<>();
    json.path("nodes").forEach(id -> ids.add(id.asInt()));
    return ids;
  }

  /** Which of the script's steps is to run, from 0. Empty for all writes at once. */
  public Optional<Integer> step() {
    return Optional.ofNullable(json.get("step")).map(JsonNode::asInt);
  }

  /** For a launch that reads history: what overrides a table's options. Null removes one. */
  public Map<String, String> sourceOptions(ObjectIdentifier table) {
    return textMap(json.path("sourceOptions").path(String.join(".", table.toList())));
  }

  public boolean overridesSources() {
    return !json.path("sourceOptions").isEmpty();
  }

  public boolean upgrade() {
    return json.path("upgrade").asBoolean();
  }

  /** The jar runs alone, so one JVM loads the script and submits it, and ships the jars it adds. */
  public boolean launcher() {
    return json.path("launcher").asBoolean();
  }

  /** The {@code SqlTest} of the protocol; a missing node in other requests. */
  public JsonNode test() {
    return json.path("test");
  }

  private Map<String, String> textMap(String field) {
    return textMap(json.path(field));
  }

  private static Map<String, String> textMap(JsonNode object) {
    Map<String, String> values = new LinkedHashMap<>();
    object.fieldNames().forEachRemaining(key -> values.put(key, object.get(key).asText(null)));
    return values;
  }
}
