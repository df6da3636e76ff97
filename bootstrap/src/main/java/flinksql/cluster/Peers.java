package flinksql.cluster;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Who is at the other end of a loopback connection. Only Linux tells. */
final class Peers {
  private static final Path PROCESS = Path.of("/proc/self");

  /** 127.0.0.1 as the kernel lists it, also within an IPv6 address. */
  private static final String LOOPBACK = "(0{16}FFFF0000)?0100007F";

  /** A connection that has been closed is listed as root's. */
  private static final String ESTABLISHED = "01";

  private Peers() {}

  static boolean canBeKnown() {
    return Files.isReadable(PROCESS.resolve("net/tcp"));
  }

  static boolean isThisUser(InetSocketAddress peer, InetSocketAddress server) {
    if (!peer.getAddress().equals(server.getAddress())) {
      return false;
    }
    try {
      // The columns: its address, ours, the state, three that do not matter, and the user.
      Pattern socket =
          Pattern.compile(
              String.format(
                  Locale.ROOT,
                  ": %1$s:%2$04X %1$s:%3$04X %4$s \\S+ \\S+ \\S+ +%5$s ",
                  LOOPBACK,
                  peer.getPort(),
                  server.getPort(),
                  ESTABLISHED,
                  Integer.toUnsignedString((int) Files.getAttribute(PROCESS, "unix:uid"))));
      for (String table : List.of("net/tcp", "net/tcp6")) {
        if (socket.matcher(Files.readString(PROCESS.resolve(table))).find()) {
          return true;
        }
      }
      return false;
    } catch (IOException | UnsupportedOperationException unknown) {
      return false;
    }
  }
}
