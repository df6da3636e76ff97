import { writeFileSync } from "node:fs";
import path from "node:path";
import { outputOf, startServer, temporaryFolder } from "./processes";
import { program } from "./programs";
import { freePort } from "./wait";

export const REALM = "FLINKSQL.TEST";

export interface Kdc {
  krb5Conf: string;
  /** Holds `hadoop/localhost` and `HTTP/localhost`. */
  serviceKeytab: string;
  /** The user `etl`. */
  user: { principal: string; keytab: string };
  /** Where `kinit` has put that user's ticket. */
  ticketCache: string;
}

/** A real MIT KDC on loopback. */
export async function startKdc(): Promise<Kdc> {
  const folder = temporaryFolder("kdc");
  const file = (name: string) => path.join(folder, name);
  const address = `127.0.0.1:${await freePort()}`;
  const krb5Conf = file("krb5.conf");
  writeFileSync(
    krb5Conf,
    `[libdefaults]
  default_realm = ${REALM}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1
[realms]
  ${REALM} = {
    kdc = ${address}
    kdc_listen = ${address}
    kdc_tcp_listen = ${address}
    database_name = ${file("principal")}
    key_stash_file = ${file("stash")}
  }
`,
  );
  const env = { KRB5_CONFIG: krb5Conf, KRB5_KDC_PROFILE: krb5Conf };
  const run = async (name: string, ...args: string[]) => outputOf(await program(name, "krb5"), args, { env });

  const user = { principal: `etl@${REALM}`, keytab: file("etl.keytab") };
  const serviceKeytab = file("service.keytab");
  await run("kdb5_util", "create", "-s", "-r", REALM, "-P", "for-tests");
  const keytabs = { etl: user.keytab, "hadoop/localhost": serviceKeytab, "HTTP/localhost": serviceKeytab };
  for (const [principal, keytab] of Object.entries(keytabs)) {
    await run("kadmin.local", "-p", "admin", "addprinc", "-randkey", principal);
    await run("kadmin.local", "-p", "admin", "ktadd", "-k", keytab, principal);
  }

  const ticketCache = file("tickets");
  const kdc = startServer(await program("krb5kdc", "krb5"), ["-n"], { env, log: file("kdc.log") });
  await kdc.ready(() => run("kinit", "-k", "-t", user.keytab, "-c", `FILE:${ticketCache}`, user.principal));
  return { krb5Conf, serviceKeytab, user, ticketCache };
}
