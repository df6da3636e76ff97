package flinksql.cluster;

import java.io.IOException;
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
    try {
      run(Path.of(arguments[0]));
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(Path folder) throws Exception {
    ObjectMapper json = new ObjectMapper();
    Map<String, String> options = json.readValue(System.in, new TypeReference<>() {});
    Configuration configuration = configure(options, folder);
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

    String url = "http://" + LOOPBACK + ":" + cluster.getRestAddress().get().getPort();
    String address =
        json.writeValueAsString(Map.of("pid", ProcessHandle.current().pid(), "url", url));
    Path addressFile = folder.resolve("address.json");
    Path draft = Files.writeString(folder.resolve(ProcessHandle.current().pid() + ".tmp"), address);
    Files.move(draft, addressFile, StandardCopyOption.ATOMIC_MOVE);

    // A killed deploy can leave a cluster starting beside the next one's. The later file wins.
    while (holds(addressFile, address)) {
      Thread.sleep(200);
    }
  }

  private static Configuration configure(Map<String, String> options, Path folder)
      throws Exception {
    Configuration configuration = new Configuration();
    configuration.setString("rest.bind-port", "0");
    Path scratch = Files.createDirectories(folder.resolve("scratch"));
    FileUtils.cleanDirectory(scratch.toFile());
    configuration.setString("io.tmp.dirs", scratch.toString());
    configuration.setString("web.tmpdir", scratch.toString());
    options.forEach(configuration::setString);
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
