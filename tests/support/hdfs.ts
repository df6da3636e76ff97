import { cpSync } from "node:fs";
import path from "node:path";
import { HadoopSite, type Properties } from "./hadoop-site";
import { REALM } from "./kerberos";
import type { Server } from "./processes";
import { freePort } from "./wait";

const NAME_NODE = "org.apache.hadoop.hdfs.server.namenode.NameNode";

export interface Hdfs {
  /** The file system's URI. */
  uri: string;
  nameNodes: { webUrl: string; server: Server }[];
}

/** A real HDFS with one DataNode. With `standby`, it has the NameNodes `a` and `b`, and neither is active yet. */
export async function startHdfs(site: HadoopSite, { standby = false, core = {} as Properties } = {}): Promise<Hdfs> {
  const ids = standby ? ["a", "b"] : ["a"];
  const address = async () => `localhost:${await freePort()}`;
  const nodes = await Promise.all(ids.map(async (id) => ({ id, rpc: await address(), web: await address() })));
  const uri = `hdfs://${standby ? "warehouse" : nodes[0].rpc}`;
  const nameFolder = (id: string) => path.join(site.folder, `name-${id}`);

  const properties: Properties = {
    "dfs.replication": 1,
    "dfs.heartbeat.interval": 1,
    "dfs.namenode.safemode.extension": 0,
    "dfs.namenode.resource.du.reserved": 0,
    "dfs.datanode.data.dir": path.join(site.folder, "data"),
    "dfs.datanode.hostname": "localhost",
    "dfs.datanode.address": await address(),
    "dfs.datanode.http.address": await address(),
    "dfs.datanode.ipc.address": await address(),
    ...site.login("dfs.namenode.kerberos.principal", "dfs.namenode.keytab.file"),
    ...site.login("dfs.datanode.kerberos.principal", "dfs.datanode.keytab.file"),
    ...(site.kdc && {
      "dfs.web.authentication.kerberos.principal": `HTTP/localhost@${REALM}`,
      "dfs.block.access.token.enable": true,
      // A secure DataNode otherwise wants a port below 1024, or TLS.
      "ignore.secure.ports.for.testing": true,
    }),
    ...(standby && {
      "dfs.nameservices": "warehouse",
      "dfs.ha.namenodes.warehouse": ids.join(),
      "dfs.namenode.shared.edits.dir": `file://${site.folder}/edits`,
      "dfs.client.failover.proxy.provider.warehouse":
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
    }),
  };
  for (const { id, rpc, web } of nodes) {
    const suffix = standby ? `.warehouse.${id}` : "";
    properties[`dfs.namenode.rpc-address${suffix}`] = rpc;
    properties[`dfs.namenode.http-address${suffix}`] = web;
    properties[`dfs.namenode.name.dir${suffix}`] = `file://${nameFolder(id)}`;
  }
  site.write("core-site", { "fs.defaultFS": uri, "hadoop.tmp.dir": site.folder, ...site.security(), ...core });
  site.write("hdfs-site", properties);

  const nameNode = (id: string) => [NAME_NODE, ...(standby ? [`-Ddfs.ha.namenode.id=${id}`] : [])];
  await site.run([...nameNode("a"), "-format", "-force"]);
  if (standby) cpSync(nameFolder("a"), nameFolder("b"), { recursive: true });
  const nameNodes = await Promise.all(
    nodes.map(async ({ id, web }) => ({
      webUrl: `http://${web}`,
      server: await site.start(`namenode-${id}`, nameNode(id)),
    })),
  );
  const dataNode = await site.start("datanode", ["org.apache.hadoop.hdfs.server.datanode.DataNode"]);
  for (const [index, { server }] of nameNodes.entries()) {
    const joined = () => site.logged(`namenode-${ids[index]}`, "Processing first storage report");
    await server.ready(() => !dataNode.running() || joined());
    await dataNode.ready(joined);
  }
  return { uri, nameNodes };
}

export async function makeActive(site: HadoopSite, id: string): Promise<void> {
  await site.run(["org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", id]);
}

/** A real HttpFS gateway in front of a file system without Kerberos. Gives its URL. */
export async function startHttpFs(site: HadoopSite): Promise<string> {
  const port = await freePort();
  site.write("httpfs-site", { "httpfs.http.hostname": "localhost", "httpfs.http.port": port });
  const folders = ["home", "log", "temp"].map((name) => `-Dhttpfs.${name}.dir=${site.folder}`);
  const main = "org.apache.hadoop.fs.http.server.HttpFSServerWebServer";
  const command = [...folders, `-Dhttpfs.config.dir=${site.confDir}`, main];
  const server = await site.start("httpfs", command, { HADOOP_USER_NAME: "gateway" });
  const url = `http://localhost:${port}`;
  await server.ready(async () => (await fetch(`${url}/webhdfs/v1/?op=GETHOMEDIRECTORY&user.name=etl`)).ok);
  return url;
}
