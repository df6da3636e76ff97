package flinksql.server;

import flinksql.job.Dependencies;
import flinksql.script.JobRequest;
import java.io.IOException;
import java.net.URLClassLoader;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/** The class loaders of the sets of jars last asked for. Jobs mostly share their connectors. */
final class ClassLoaders {
  private static final int KEPT = 8;

  private final Map<String, URLClassLoader> leastRecentFirst = new LinkedHashMap<>(KEPT, 1, true);

  ClassLoader forRequest(JsonNode request) throws IOException {
    // Holds each jar's path and digest, so a jar that was rebuilt in place is loaded anew.
    String key = request.path("dependencies").toString();
    URLClassLoader loader =
        leastRecentFirst.computeIfAbsent(
            key,
            unused ->
                Dependencies.load(
                    JobRequest.fromJson(request).dependencies(), new Configuration()));
    if (leastRecentFirst.size() > KEPT) {
      leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next()).close();
    }
    return loader;
  }
}
