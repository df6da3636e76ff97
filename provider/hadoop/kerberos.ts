import { existsSync } from "node:fs";
import path from "node:path";
import spawn, { type SubprocessError } from "nano-spawn";
import { UserError } from "../errors";
import { hasErrorCode } from "../files";
import { bootstrapJar } from "../jvm/flink";
import { javaMissing, javaProgram } from "../jvm/java";
import type { HadoopAccess } from "./settings";

type Keytab = NonNullable<HadoopAccess["kerberos"]>;

/** Java follows `KRB5CCNAME` as `kinit` does, but not `KRB5_CONFIG`. */
export function kerberosJavaOptions(): string[] {
  return process.env.KRB5_CONFIG ? [`-Djava.security.krb5.conf=${process.env.KRB5_CONFIG}`] : [];
}

export function keytabFile({ keytab }: Keytab): string {
  if (!existsSync(keytab)) throw new UserError(`The keytab ${keytab} does not exist. Correct kerberos.keytab.`);
  return path.resolve(keytab);
}

/** Proves who the user is to the HTTP service of `host`. A token works once. */
export async function negotiateToken(host: string, keytab: Keytab | undefined): Promise<string> {
  const identity = keytab === undefined ? [] : [keytab.principal, keytabFile(keytab)];
  const main = ["-cp", bootstrapJar(), "flinksql.hadoop.NegotiateToken"];
  const args = ["-XX:TieredStopAtLevel=1", ...kerberosJavaOptions(), ...main, host, ...identity];
  try {
    return (await spawn(javaProgram(), args, { stdin: "ignore", signal: AbortSignal.timeout(60_000) })).stdout.trim();
  } catch (error) {
    const { cause, stderr } = error as SubprocessError;
    if (hasErrorCode(cause, "ENOENT")) throw javaMissing(cause);
    const reason = stderr.trim() || "the KDC does not answer";
    throw new UserError(`${host} asks for Kerberos, and ${explain(reason, keytab)}`);
  }
}

function explain(reason: string, keytab: Keytab | undefined): string {
  // Java reports missing credentials as a prompt that it could not show.
  const noCredentials = reason.includes("Unable to obtain");
  if (keytab === undefined) {
    const problem = noCredentials ? "there is no valid ticket in a ticket cache file" : `the ticket fails: ${reason}`;
    return `${problem}. Run kinit with KRB5CCNAME set to a file, or set kerberos.principal and kerberos.keytab.`;
  }
  const problem = noCredentials ? `${keytab.keytab} has no key for it` : reason;
  return `${keytab.principal} cannot log in: ${problem}. Check the principal, the keytab and krb5.conf.`;
}
