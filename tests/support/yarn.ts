import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { HadoopConfiguration } from "../../provider/hadoop/configuration";
import { kerberosJavaOptions } from "../../provider/hadoop/kerberos";
import { ResourceManager } from "../../provider/targets/yarn/resource-manager";
import type { YarnSettings } from "../../provider/targets/yarn/settings";
import { configureFlink, type FlinkConfig, flinkHome } from "./flink-home";
import { nameNodeApi, sharedYarn, type Yarn } from "./hadoop";
import { outputOf, temporaryFolder } from "./processes";
import { eventually } from "./wait";

export interface FlinkOnYarn extends Yarn {
  settings: YarnSettings;
  resourceManager: ResourceManager;
  /** The variables of a machine where `flink run` works after `kinit`. */
  env: NodeJS.ProcessEnv;
  /** Ends every application and removes what they shipped, so that the next test has the cluster to itself. */
  killAll(): Promise<void>;
  permissionOf(hdfsPath: string): Promise<string>;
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
  for (const folder of ["plugins", "log"]) mkdirSync(path.join(home, folder));
  for (const jar of plugins) link(jar, `plugins/${path.basename(jar, ".jar")}`);

  const { kdc } = yarn.site;
  configureFlink(stock, path.join(home, "conf"), {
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
    ...(kdc && { "security.kerberos.krb5-conf.path": kdc.krb5Conf }),
    ...config,
  });
  const settings = { ...yarn.access, flinkHome: home, hadoopClassPath: yarn.classPath };
  const env = {
    FLINK_HOME: home,
    HADOOP_CLASSPATH: yarn.classPath,
    HADOOP_CONF_DIR: yarn.site.confDir,
    ...(kdc ? { KRB5CCNAME: `FILE:${kdc.ticketCache}` } : { HADOOP_USER_NAME: "etl" }),
  };
  const resourceManager = new ResourceManager(settings, new HadoopConfiguration(yarn.site.confDir));
  const call = async (method: "GET" | "DELETE", file: string, query: Record<string, string>) => {
    const { bytes } = await nameNodeApi(yarn.hdfs, yarn.access).call({ method, path: `/webhdfs/v1${file}`, query });
    return JSON.parse(String(bytes));
  };
  return {
    ...yarn,
    settings,
    env,
    resourceManager,
    async killAll() {
      for (const { id } of await resourceManager.live()) await resourceManager.kill(id);
      await eventually("all applications to end", async () => (await resourceManager.live()).length === 0);
      await call("DELETE", "/user/etl/.flink", { op: "DELETE", recursive: "true" });
    },
    permissionOf: async (file) => (await call("GET", file, { op: "GETFILESTATUS" })).FileStatus.permission,
    run: (script, args) =>
      outputOf(path.join(home, "bin", script), args, { env: { ...env, JVM_ARGS: kerberosJavaOptions().join(" ") } }),
  };
}
