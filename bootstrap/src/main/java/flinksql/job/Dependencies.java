package flinksql.job;

import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.util.FlinkUserCodeClassLoaders;

/** Loads a job's jars in the order in which a cluster would. */
public final class Dependencies {
  private Dependencies() {}

  public static URLClassLoader load(List<Path> jars, Configuration options) {
    URL[] urls = jars.stream().map(Dependencies::urlOf).toArray(URL[]::new);
    // The safety net would break a closed loader for Flink, which may still hold the job's graph.
    Configuration unguarded =
        new Configuration(options).set(CoreOptions.CHECK_LEAKED_CLASSLOADER, false);
    return FlinkUserCodeClassLoaders.create(urls, Dependencies.class.getClassLoader(), unguarded);
  }

  public static URL urlOf(Path jar) {
    try {
      return jar.toAbsolutePath().toUri().toURL();
    } catch (MalformedURLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
