package flinksql.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;

/**
 * Closes the port of Flink's blob server, which holds the jobs' jars and graphs, to all who lack
 * the cluster's own certificate. Flink has no other way to authenticate there.
 */
final class InternalTls {
  /** A key store must have one. What protects it is its folder. */
  private static final String PASSWORD = "flinksql";

  private InternalTls() {}

  static void configure(Configuration configuration, Path folder)
      throws IOException, InterruptedException {
    Path keyStore = folder.resolve("internal.p12");
    if (!Files.exists(keyStore)) {
      generate(keyStore);
    }
    configuration.setString("security.ssl.internal.enabled", "true");
    configuration.setString("blob.service.ssl.enabled", "true");
    configuration.setString("security.ssl.protocol", "TLSv1.3");
    configuration.setString("security.ssl.algorithms", "TLS_AES_128_GCM_SHA256");
    for (String store : List.of("keystore", "truststore")) {
      configuration.setString("security.ssl.internal." + store, keyStore.toString());
      configuration.setString("security.ssl.internal." + store + "-password", PASSWORD);
    }
    configuration.setString("security.ssl.internal.key-password", PASSWORD);
  }

  private static void generate(Path keyStore) throws IOException, InterruptedException {
    Path draft = keyStore.resolveSibling(ProcessHandle.current().pid() + ".p12");
    Files.deleteIfExists(draft);
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.add("-J-XX:TieredStopAtLevel=1");
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=flinksql"));
    command.addAll(List.of("-validity", "36500", "-storetype", "PKCS12"));
    command.addAll(List.of("-keystore", draft.toString(), "-storepass", PASSWORD));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.waitFor() != 0) {
      throw new IOException("keytool could not make the cluster's certificate: " + output);
    }
    Files.move(draft, keyStore);
  }
}
