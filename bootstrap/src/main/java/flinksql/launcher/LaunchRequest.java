package flinksql.launcher;

import flinksql.findings.SourceText;
import flinksql.launcher.Arguments.Option;
import flinksql.submit.LaunchException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Gathers what the command line names into the request that the planner's server would get. */
final class LaunchRequest {
  static final String SECRET_PREFIX = "flinksql.secret.";

  private static final ObjectMapper JSON = new ObjectMapper();

  private LaunchRequest() {}

  static ObjectNode read(Arguments arguments, Configuration flinkOptions) {
    ObjectNode request =
        arguments.has(Option.DEPLOYMENT)
            ? manifest(new Location(arguments.value(Option.DEPLOYMENT)))
            : ownFiles(arguments);
    if (arguments.has(Option.STEP)) {
      request.put("step", Integer.parseInt(arguments.value(Option.STEP)));
    }
    ArrayNode dependencies = request.putArray("dependencies");
    for (String uri : arguments.all(Option.DEPENDENCY)) {
      Location jar = new Location(uri);
      dependencies.addObject().put("name", jar.fileName()).put("path", jar.asLocalJar().toString());
    }
    ObjectNode secrets = request.putObject("secrets");
    for (String key : flinkOptions.keySet()) {
      if (key.startsWith(SECRET_PREFIX)) {
        secrets.put(key.substring(SECRET_PREFIX.length()), flinkOptions.getString(key, ""));
      }
    }
    if (arguments.has(Option.SECRETS_FILE)) {
      secrets.setAll(objectIn(new Location(arguments.value(Option.SECRETS_FILE))));
    }
    return request;
  }

  private static ObjectNode manifest(Location location) {
    ObjectNode manifest = objectIn(location);
    if (manifest.path("version").asInt() != 1) {
      throw new LaunchException(
          location.name() + " is not a deployment of version 1, which this jar reads.");
    }
    return manifest;
  }

  private static ObjectNode ownFiles(Arguments arguments) {
    ObjectNode request = JSON.createObjectNode().put("launcher", true);
    putSource(request, "script", arguments, Option.SCRIPT, Option.SCRIPT_FILE);
    putSource(request, "catalog", arguments, Option.CATALOG, Option.CATALOG_FILE);
    putSource(request, "resources", arguments, Option.RESOURCE, Option.RESOURCE_FILE);
    ObjectNode variables = request.putObject("variables");
    for (String variable : arguments.all(Option.VAR)) {
      String[] parts = variable.split("=", 2);
      if (parts.length < 2 || parts[0].isEmpty()) {
        throw new LaunchException(Option.VAR + " takes NAME=VALUE.");
      }
      variables.put(parts[0], parts[1]);
    }
    return request;
  }

  private static void putSource(
      ObjectNode request, String field, Arguments arguments, Option inline, Option file) {
    if (arguments.has(inline)) {
      request.putObject(field).put("name", field).put("text", arguments.value(inline));
    } else if (arguments.has(file)) {
      Location location = new Location(arguments.value(file));
      request.putObject(field).put("name", location.name()).put("text", location.readText());
    }
  }

  /** The parser's own message would quote the text, which may be a secret. */
  private static ObjectNode objectIn(Location location) {
    try {
      return JSON.readValue(
          new SourceText(location.name(), location.readText()).text(), ObjectNode.class);
    } catch (JsonProcessingException e) {
      throw new LaunchException(location.name() + " does not hold a JSON object.");
    }
  }
}
