import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { HadoopConfiguration } from "../../provider/hadoop/configuration";
import { ResourceManager } from "../../provider/targets/yarn/resource-manager";
import type { YarnSettings } from "../../provider/targets/yarn/settings";
import { configureFlink, type FlinkConfig, flinkHome } from "./flink-home";
import { sharedYarn, type Yarn } from "./hadoop";
import { outputOf, temporaryFolder } from "./processes";

export interface FlinkOnYarn extends Yarn {
  settings: YarnSettings;
  resourceManager: ResourceManager;
  /** Runs a script of the distribution's `bin/` as a user would, without the provider. Gives its output. */
  run(script: string, args: string[]): Promise<string>;
}

/** A Flink distribution that is set up for the shared YARN: small, quick to start, and on loopback. */
export async function flinkOnYarn(
  version: string,
  config: FlinkConfig = {},
  plugins: string[] = [],
): Promise<FlinkOnYarn> {
  const [yarn, stock] = await Promise.all([sharedYarn(), flinkHome(version)]);
  const home = temporaryFolder("flink-on-yarn");
  cpSync(path.join(stock, "bin"), path.join(home, "bin"), { recursive: true });
  const link = (file: string, folder: string) => {
    mkdirSync(path.join(home, folder), { recursive: true });
    symlinkSync(file, path.join(home, folder, path.basename(file)));
  };
  for (const jar of readdirSync(path.join(stock, "lib"))) link(path.join(stock, "lib", jar), "lib");
  mkdirSync(path.join(home, "plugins"));
  for (const jar of plugins) link(jar, `plugins/${path.basename(jar, ".jar")}`);

  const { kdc } = yarn.site;
  const flinkEnv = configureFlink(stock, path.join(home, "conf"), {
    "rest.bind-address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
    "jobmanager.memory.process.size": "1g",
    "taskmanager.memory.process.size": "1280m",
    "taskmanager.numberOfTaskSlots": 4,
    "web.refresh-interval": 200,
    "yarn.heartbeat.interval": 1,
    // A new JobManager leads only once the dead one's session has lapsed.
    "high-availability.zookeeper.client.session-timeout": "10 s",
    "zookeeper.sasl.disable": true,
    ...(kdc && { "security.kerberos.krb5-conf.path": kdc.krb5Conf }),
    ...config,
  });
  const settings = { ...yarn.access, flinkHome: home, hadoopClassPath: yarn.classPath };
  const env = {
    ...flinkEnv,
    FLINK_HOME: home,
    HADOOP_CLASSPATH: yarn.classPath,
    HADOOP_CONF_DIR: yarn.site.confDir,
    ...(kdc
      ? { KRB5CCNAME: `FILE:${kdc.ticketCache}`, JVM_ARGS: `-Djava.security.krb5.conf=${kdc.krb5Conf}` }
      : { HADOOP_USER_NAME: "etl" }),
  };
  return {
    ...yarn,
    settings,
    resourceManager: new ResourceManager(settings, new HadoopConfiguration(yarn.site.confDir)),
    run: (script, args) => outputOf(path.join(home, "bin", script), args, { env }),
  };
}
