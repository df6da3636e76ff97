import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { resolveMaven } from "../../provider/jvm/maven";
import { javaOptions, javaProgram } from "../../provider/jvm/java";
import { type Kdc, REALM } from "./kerberos";
import { outputOf, type Server, startServer, temporaryFolder } from "./processes";

export const HADOOP_VERSION = "3.4.1";

export type Properties = Record<string, string | number | boolean>;

export function siteXml(properties: Properties): string {
  const entries = Object.entries(properties).map(
    ([n, v]) => `<property><name>${n}</name><value>${v}</value></property>`,
  );
  return `<configuration>\n${entries.join("\n")}\n</configuration>\n`;
}

/** The folder, the configuration and the JVMs of one Hadoop cluster. */
export class HadoopSite {
  readonly folder = temporaryFolder("hadoop");
  readonly confDir = path.join(this.folder, "conf");
  readonly servers: Server[] = [];

  constructor(readonly kdc?: Kdc) {
    mkdirSync(this.confDir);
    const log = ["rootLogger=INFO,out", "appender.out=org.apache.log4j.ConsoleAppender"];
    log.push("appender.out.layout=org.apache.log4j.TTCCLayout");
    this.writeText("log4j.properties", log.map((line) => `log4j.${line}\n`).join(""));
  }

  write(name: string, properties: Properties): void {
    writeFileSync(path.join(this.confDir, `${name}.xml`), siteXml(properties));
  }

  writeText(name: string, text: string): string {
    writeFileSync(path.join(this.folder, name), text);
    return path.join(this.folder, name);
  }

  /** Tells that a server is ready without the login that its own API would ask for. */
  logged(server: string, text: string): boolean {
    return readFileSync(path.join(this.folder, `${server}.log`), "utf8").includes(text);
  }

  /** What core-site.xml needs for Kerberos, or for its absence. */
  security(): Properties {
    if (this.kdc === undefined)
      return { "hadoop.proxyuser.gateway.hosts": "*", "hadoop.proxyuser.gateway.groups": "*" };
    return {
      "hadoop.security.authentication": "kerberos",
      "hadoop.security.auth_to_local": `RULE:[2:$1](hadoop)s/.*/${os.userInfo().username}/ DEFAULT`,
      "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
      "hadoop.http.authentication.type": "kerberos",
      "hadoop.http.authentication.kerberos.principal": `HTTP/localhost@${REALM}`,
      "hadoop.http.authentication.kerberos.keytab": this.kdc.serviceKeytab,
    };
  }

  /** A server's login, under the names that it reads it by. */
  login(principalKey: string, keytabKey: string): Properties {
    if (this.kdc === undefined) return {};
    return { [principalKey]: `hadoop/localhost@${REALM}`, [keytabKey]: this.kdc.serviceKeytab };
  }

  /** `command` is a main class with its arguments, after any options of the JVM. */
  async start(name: string, command: string[], env: NodeJS.ProcessEnv = {}): Promise<Server> {
    const log = path.join(this.folder, `${name}.log`);
    const server = startServer(javaProgram(), [...(await this.jvm()), ...command], { log, env, cwd: this.folder });
    this.servers.push(server);
    return server;
  }

  async run(command: string[]): Promise<string> {
    return outputOf(javaProgram(), [...(await this.jvm()), ...command]);
  }

  private async jvm(): Promise<string[]> {
    const jars = await resolveMaven([
      `org.apache.hadoop:hadoop-minicluster:${HADOOP_VERSION}`,
      `org.apache.hadoop:hadoop-hdfs-httpfs:${HADOOP_VERSION}`,
      "com.fasterxml.jackson.core:jackson-core:2.12.7",
    ]);
    return [
      // Test jars carry site files of their own. HDFS's is needed: only it has the servers' web folders.
      ...javaOptions([
        this.confDir,
        ...jars.filter((jar) => !jar.endsWith("-tests.jar") || path.basename(jar).startsWith("hadoop-hdfs")),
      ]),
      ...["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-Djava.net.preferIPv4Stack=true"],
      `-Djava.io.tmpdir=${this.folder}`,
      `-Dhadoop.log.dir=${this.folder}`,
      `-Dlog4j.configuration=file:${this.folder}/log4j.properties`,
      ...(this.kdc ? [`-Djava.security.krb5.conf=${this.kdc.krb5Conf}`] : []),
    ];
  }
}
