import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { resolveMaven } from "../../provider/jvm/maven";
import { type HadoopService, requireSuccess } from "../../provider/hadoop/service";
import type { HadoopAccess } from "../../provider/hadoop/settings";
import { webHdfs } from "../../provider/stores/hdfs";
import { HADOOP_VERSION, HadoopSite } from "./hadoop-site";
import { type Hdfs, startHdfs } from "./hdfs";
import { REALM, startKdc } from "./kerberos";
import { atExit, killIfAlive } from "./processes";
import { freePort } from "./wait";

export interface Hadoop {
  site: HadoopSite;
  hdfs: Hdfs;
  /** How the user `etl` reaches the cluster. */
  access: HadoopAccess;
  /** That user's folder. */
  home: string;
}

export interface Yarn extends Hadoop {
  webUrl: string;
  /** Hadoop's client, for `HADOOP_CLASSPATH`. */
  classPath: string;
  /** The JVMs of an application's live containers, its JobManager first. */
  containersOf(applicationId?: string): number[];
}

let hadoop: Promise<Hadoop> | undefined;
let yarn: Promise<Yarn> | undefined;

/** One real HDFS for all tests in the process. It demands Kerberos, unless FLINKSQL_TEST_KERBEROS is `false`. */
export function sharedHdfs(): Promise<Hadoop> {
  return (hadoop ??= startShared());
}

/** A real YARN and a real ZooKeeper beside that HDFS. */
export function sharedYarn(): Promise<Yarn> {
  return (yarn ??= sharedHdfs().then(startYarn));
}

async function startShared(): Promise<Hadoop> {
  const site = new HadoopSite(process.env.FLINKSQL_TEST_KERBEROS === "false" ? undefined : await startKdc());
  if (site.kdc) process.env.KRB5_CONFIG = site.kdc.krb5Conf;
  const hdfs = await startHdfs(site);
  const superuser = site.kdc
    ? { kerberos: { principal: `hadoop/localhost@${REALM}`, keytab: site.kdc.serviceKeytab } }
    : { user: os.userInfo().username };
  await makeHome(hdfs, superuser);
  const access = { confDir: site.confDir, ...(site.kdc ? { kerberos: site.kdc.user } : { user: "etl" }) };
  return { site, hdfs, access, home: `${hdfs.uri}/user/etl` };
}

export function nameNodeApi({ nameNodes }: Hdfs, access: HadoopAccess): HadoopService {
  return webHdfs(
    nameNodes.map(({ webUrl }) => webUrl),
    access,
  );
}

export async function makeHome(hdfs: Hdfs, superuser: HadoopAccess): Promise<void> {
  for (const query of [{ op: "MKDIRS" }, { op: "SETOWNER", owner: "etl" }] as Record<string, string>[]) {
    requireSuccess(await nameNodeApi(hdfs, superuser).call({ method: "PUT", path: "/webhdfs/v1/user/etl", query }));
  }
}

async function startYarn(hadoop: Hadoop): Promise<Yarn> {
  const { site } = hadoop;
  const client = await resolveMaven([
    `org.apache.hadoop:hadoop-client-api:${HADOOP_VERSION}`,
    `org.apache.hadoop:hadoop-client-runtime:${HADOOP_VERSION}`,
    // The client needs it with Kerberos, and does not declare it.
    "org.bouncycastle:bcprov-jdk18on:1.78.1",
  ]);
  const address = async () => `localhost:${await freePort()}`;
  const [web, zooKeeperPort] = [await address(), await freePort()];
  const nodeFolder = path.join(site.folder, "node");
  const listeners = ["resourcemanager", "resourcemanager.scheduler", "resourcemanager.resource-tracker"];
  listeners.push("resourcemanager.admin", "nodemanager", "nodemanager.localizer", "nodemanager.webapp");
  site.write("yarn-site", {
    ...Object.fromEntries(await Promise.all(listeners.map(async (name) => [`yarn.${name}.address`, await address()]))),
    "yarn.resourcemanager.webapp.address": web,
    "yarn.resourcemanager.zk-address": `127.0.0.1:${zooKeeperPort}`,
    "yarn.resourcemanager.connect.retry-interval.ms": 500,
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
    "yarn.scheduler.minimum-allocation-mb": 128,
    "yarn.scheduler.maximum-allocation-mb": 4096,
    "yarn.nodemanager.hostname": "localhost",
    "yarn.nodemanager.resource.memory-mb": 12288,
    "yarn.nodemanager.local-dirs": nodeFolder,
    "yarn.nodemanager.log-dirs": path.join(site.folder, "containers"),
    "yarn.nodemanager.pmem-check-enabled": false,
    "yarn.nodemanager.vmem-check-enabled": false,
    "yarn.nodemanager.container-monitor.enabled": false,
    "yarn.nodemanager.disk-health-checker.enable": false,
    "yarn.application.classpath": [site.confDir, ...client].join(),
    ...site.login("yarn.resourcemanager.principal", "yarn.resourcemanager.keytab"),
    ...site.login("yarn.nodemanager.principal", "yarn.nodemanager.keytab"),
  });
  site.write("capacity-scheduler", {
    "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
    "yarn.scheduler.capacity.root.queues": "default,streaming",
    "yarn.scheduler.capacity.root.default.capacity": 50,
    "yarn.scheduler.capacity.root.default.user-limit-factor": 2,
    "yarn.scheduler.capacity.root.streaming.capacity": 50,
    "yarn.scheduler.capacity.root.streaming.user-limit-factor": 2,
  });
  const zooKeeperConfig = site.writeText(
    "zoo.cfg",
    `dataDir=${site.folder}/zookeeper\nclientPortAddress=127.0.0.1\nclientPort=${zooKeeperPort}\ntickTime=500\nadmin.enableServer=false\n`,
  );

  const containersOf = (applicationId = "") => containerPids(path.join(nodeFolder, "nmPrivate"), applicationId);
  // A container has a session of its own, so it would outlive its NodeManager.
  atExit(() => containersOf().forEach(killIfAlive));
  const zooKeeper = await site.start("zookeeper", ["org.apache.zookeeper.server.ZooKeeperServerMain", zooKeeperConfig]);
  const manager = await site.start("resourcemanager", [
    "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
  ]);
  const node = await site.start("nodemanager", ["org.apache.hadoop.yarn.server.nodemanager.NodeManager"], {
    HADOOP_CONF_DIR: site.confDir,
    JAVA_HOME: process.env.JAVA_HOME ?? "/usr",
  });
  const joined = () => site.logged("resourcemanager", "from NEW to RUNNING");
  await manager.ready(() => !node.running() || joined());
  await node.ready(joined);
  await zooKeeper.ready(() => site.logged("zookeeper", "binding to port"));
  return { ...hadoop, webUrl: `http://${web}`, classPath: client.join(path.delimiter), containersOf };
}

/** The NodeManager notes the shell that leads each container's session. The JVM is that shell or its child. */
function containerPids(folder: string, applicationId: string): number[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = names.filter((name) => name.startsWith(applicationId) && name.endsWith(".pid")).sort();
  return files.flatMap((name) => {
    const session = readFileSync(path.join(folder, name), "utf8").trim();
    const { stdout } = spawnSync("pgrep", ["-s", session, "java"], { encoding: "utf8" });
    return stdout.split("\n").filter(Boolean).map(Number);
  });
}
