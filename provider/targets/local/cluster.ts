import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { resolveDependencies } from "../../bundle/dependencies";
import { UserError } from "../../errors";
import { hasErrorCode, unlessMissing } from "../../files";
import { bootstrapJar, flinkClassPath, type Flink } from "../../jvm/flink";
import { javaMissing, javaOptions, javaProgram } from "../../jvm/java";
import { tell } from "../../progress";
import type { LocalSettings } from "./settings";

const START_TIMEOUT_MS = 3 * 60_000;
const STOP_TIMEOUT_MS = 30_000;

// Sizes are only limits: nothing is allocated until a job uses it.
const SIZING = {
  "taskmanager.numberOfTaskSlots": "128",
  "taskmanager.memory.managed.size": "16g",
  "taskmanager.memory.network.min": "256m",
  "taskmanager.memory.network.max": "256m",
  "web.refresh-interval": "200",
  "metrics.fetcher.update-interval": "200",
};

const addressSchema = z.object({ pid: z.number(), url: z.string() });
export type Address = z.infer<typeof addressSchema>;

/** The process of one local cluster, known by its folder. It ends by itself when its address file is removed. */
export class LocalCluster {
  /** What print sinks write. */
  readonly outputFile: string;
  private readonly addressFile: string;
  private readonly logFile: string;

  constructor(readonly folder: string) {
    this.outputFile = path.join(folder, "output.txt");
    this.addressFile = path.join(folder, "address.json");
    this.logFile = path.join(folder, "errors.txt");
  }

  async address(): Promise<Address | undefined> {
    const text = await unlessMissing(fs.readFile(this.addressFile, "utf8"));
    if (text === undefined) return undefined;
    const address = addressSchema.parse(JSON.parse(text));
    return (await this.isOurs(address.pid)) ? address : undefined;
  }

  async start(flink: Flink, settings: LocalSettings): Promise<Address> {
    tell(`Starting a local Flink ${flink.version} cluster`);
    await fs.rm(this.addressFile, { force: true });
    // A copy, so that a package upgrade does not change the jar under the running JVM.
    const jar = path.join(this.folder, "cluster.jar");
    await copyClusterClasses(jar);
    const libraries = (await resolveDependencies(settings.libraries ?? [])).map((library) => library.path);
    const options = javaOptions([...(await flinkClassPath(flink)), ...libraries, jar]);

    const [output, log] = await Promise.all([fs.open(this.outputFile, "a"), fs.open(this.logFile, "w")]);
    const child = spawn(javaProgram(), [...options, "flinksql.cluster.LocalCluster", this.folder], {
      cwd: this.folder,
      detached: true,
      stdio: ["pipe", output.fd, log.fd],
    });
    await once(child, "spawn").catch((error) => Promise.reject(javaMissing(error)));
    await Promise.all([output.close(), log.close()]);
    // On standard input, as a file system's options may hold keys.
    child.stdin?.on("error", () => undefined).end(JSON.stringify({ ...SIZING, ...settings.config }));
    child.unref();

    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
      const address = await this.address();
      if (address !== undefined) return address;
      if (child.exitCode !== null || child.signalCode !== null) break;
    }
    child.kill("SIGKILL");
    throw new UserError(`The local Flink cluster did not start. Its errors are in ${this.logFile}.`);
  }

  async stop(): Promise<void> {
    const address = await this.address();
    await fs.rm(this.addressFile, { force: true });
    if (address === undefined) return;
    for (const deadline = Date.now() + STOP_TIMEOUT_MS; await this.isOurs(address.pid); await sleep(100)) {
      if (Date.now() > deadline) process.kill(address.pid, "SIGKILL");
    }
  }

  /** After a reboot, the id in the address file may be another process's. */
  private async isOurs(pid: number): Promise<boolean> {
    if (process.platform !== "linux") return isAlive(pid);
    const command = await fs.readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
    return command.split("\0").includes(this.folder);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    if (hasErrorCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

/** The rest of the bootstrap jar stays off the cluster's class path, where it would shadow each job's own copy. */
async function copyClusterClasses(destination: string): Promise<void> {
  const { default: AdmZip } = await import("adm-zip");
  const jar = new AdmZip();
  for (const entry of new AdmZip(bootstrapJar()).getEntries()) {
    if (entry.entryName.startsWith("flinksql/cluster/")) jar.addFile(entry.entryName, entry.getData());
  }
  await fs.writeFile(destination, jar.toBuffer());
}
