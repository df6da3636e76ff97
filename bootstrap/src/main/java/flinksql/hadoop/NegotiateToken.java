package flinksql.hadoop;

import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import java.util.Base64;
import java.util.Map;
import javax.security.auth.Subject;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.AppConfigurationEntry.LoginModuleControlFlag;
import javax.security.auth.login.Configuration;
import javax.security.auth.login.LoginContext;
import javax.security.auth.login.LoginException;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.GSSName;
import org.ietf.jgss.Oid;

/**
 * Prints a token for HTTP's Negotiate scheme. Node has no Kerberos, and the JDK's is the one that
 * Hadoop's client uses. Arguments: a host, then a principal and its keytab unless the ticket cache
 * is to be used.
 */
public final class NegotiateToken {
  private static final String SPNEGO = "1.3.6.1.5.5.2";

  private NegotiateToken() {}

  @SuppressWarnings("removal") // Subject.callAs needs Java 18.
  public static void main(String[] args) {
    Map<String, String> options =
        args.length == 1
            ? Map.of("doNotPrompt", "true", "useTicketCache", "true")
            : Map.of(
                "doNotPrompt",
                "true",
                "useKeyTab",
                "true",
                "principal",
                args[1],
                "keyTab",
                args[2]);
    try {
      PrivilegedExceptionAction<byte[]> token = () -> tokenFor(args[0]);
      System.out.println(Base64.getEncoder().encodeToString(Subject.doAs(logIn(options), token)));
    } catch (LoginException | PrivilegedActionException e) {
      System.err.println((e.getCause() == null ? e : e.getCause()).getMessage());
      System.exit(1);
    }
  }

  private static Subject logIn(Map<String, String> options) throws LoginException {
    Configuration kerberos =
        new Configuration() {
          @Override
          public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
            String module = "com.sun.security.auth.module.Krb5LoginModule";
            return new AppConfigurationEntry[] {
              new AppConfigurationEntry(module, LoginModuleControlFlag.REQUIRED, options)
            };
          }
        };
    LoginContext context = new LoginContext("flinksql", null, null, kerberos);
    context.login();
    return context.getSubject();
  }

  private static byte[] tokenFor(String host) throws GSSException {
    GSSManager manager = GSSManager.getInstance();
    GSSName service = manager.createName("HTTP@" + host, GSSName.NT_HOSTBASED_SERVICE);
    return manager
        .createContext(service, new Oid(SPNEGO), null, GSSContext.DEFAULT_LIFETIME)
        .initSecContext(new byte[0], 0, 0);
  }
}
