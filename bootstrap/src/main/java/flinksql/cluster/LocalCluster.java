package flinksql.cluster;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.type.TypeReference;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.FileUtils;

/**
 * The cluster of the local target. It reads its options from standard input, writes its address
 * into the given folder, and runs for as long as that file is its own.
 */
public final class LocalCluster {
  private static final String LOOPBACK = "127.0.0.1";

  private LocalCluster() {}

  public static void main(String[] arguments) {
    PrintStream errors = System.err;
    try {
      run(Path.of(arguments[0]));
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace(errors);
      System.exit(1);
    }
  }

  private static void run(Path folder) throws Exception {
    Path log = ClusterLog.start(folder.resolve("logs"));
    ObjectMapper json = new ObjectMapper();
    Map<String, String> options = json.readValue(System.in, new TypeReference<>() {});
    Configuration configuration = configure(options, folder, log);
    FileSystem.initialize(configuration, null);

    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(configuration.get(TaskManagerOptions.NUM_TASK_SLOTS))
                .build());
    cluster.start();
    while (cluster.requestClusterOverview().get().getNumTaskManagersConnected() == 0) {
      Thread.sleep(50);
    }

    String origin = "http://" + LOOPBACK + ":" + cluster.getRestAddress().get().getPort();
    String url = origin + "/" + RestGate.KEY;
    String page = writeEntryPage(folder, url).toUri().toString();
    String webUrl = Peers.canBeKnown() ? origin + "/" + RestGate.LINK + "/" : page;
    String address =
        json.writeValueAsString(
            Map.of("pid", ProcessHandle.current().pid(), "url", url, "webUrl", webUrl));
    Path addressFile = writePrivately(folder.resolve("address.json"), address);

    // A killed deploy can leave a cluster starting beside the next one's. The later file wins.
    while (holds(addressFile, address)) {
      Thread.sleep(200);
    }
  }

  /** A way into the web UI whose address holds no key. Only the folder's owner can open it. */
  private static Path writeEntryPage(Path folder, String url) throws IOException {
    return writePrivately(
        folder.resolve("web-ui.html"),
        "<!doctype html><script>location.replace('" + url + "/' + location.hash)</script>\n");
  }

  /** All at once, and by way of a temporary file, which only its owner can read. */
  private static Path writePrivately(Path file, String content) throws IOException {
    Path draft = Files.writeString(Files.createTempFile(file.getParent(), null, null), content);
    return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  private static Configuration configure(Map<String, String> options, Path folder, Path log)
      throws Exception {
    Configuration configuration = new Configuration();
    configuration.setString("rest.bind-port", "0");
    Path scratch = Files.createDirectories(folder.resolve("scratch"));
    FileUtils.cleanDirectory(scratch.toFile());
    configuration.setString("io.tmp.dirs", scratch.toString());
    configuration.setString("web.tmpdir", scratch.toString());
    configuration.setString("web.log.path", log.toString());
    configuration.setString("taskmanager.log.path", log.toString());
    options.forEach(configuration::setString);
    InternalTls.configure(configuration, folder);
    for (String key :
        new String[] {
          "rest.address",
          "rest.bind-address",
          "jobmanager.rpc.address",
          "jobmanager.bind-host",
          "taskmanager.host",
          "taskmanager.bind-host"
        }) {
      configuration.setString(key, LOOPBACK);
    }
    return configuration;
  }

  private static boolean holds(Path file, String content) {
    try {
      return Files.readString(file).equals(content);
    } catch (IOException unreadable) {
      return Files.exists(file);
    }
  }
}
