import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const cleanUps: (() => void)[] = [];
process.on("exit", () => cleanUps.reverse().forEach((cleanUp) => cleanUp()));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** Runs as the test process ends, the last one registered first. */
export function atExit(cleanUp: () => void): void {
  cleanUps.push(cleanUp);
}

/** A folder that is removed as the test process ends, unless KEEP_TEST_FOLDERS is set. */
export function scratchFolder(name: string): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `flinksql-${name}-`));
  if (!process.env.KEEP_TEST_FOLDERS) atExit(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** One free loopback port for each name, all different. */
export async function freePorts<Name extends string>(...names: Name[]): Promise<Record<Name, number>> {
  const servers = names.map(() => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server, index) => [names[index], (server.address() as net.AddressInfo).port]);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return Object.fromEntries(ports);
}

export interface Daemon {
  pid: number;
  /** Polls until `ready` neither fails nor gives false. Fails with the log's end if the server exits first. */
  until(ready: () => Promise<unknown>): Promise<void>;
}

/** Starts a server that lives as long as the test process. */
export function startDaemon(command: string, args: string[], log: string, env: NodeJS.ProcessEnv = {}): Daemon {
  const output = fs.openSync(log, "a");
  const child = spawn(command, args, { stdio: ["ignore", output, output], env: { ...process.env, ...env } });
  fs.closeSync(output);
  child.unref();
  atExit(() => child.kill("SIGKILL"));
  return {
    pid: child.pid!,
    async until(ready) {
      const deadline = Date.now() + 240_000;
      let failure: unknown = "not ready";
      while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
        try {
          if ((await ready()) !== false) return;
        } catch (error) {
          failure = error;
        }
        await sleep(250);
      }
      throw new Error(`${path.basename(log)}: ${failure}\n${fs.readFileSync(log, "utf8").slice(-4000)}`);
    },
  };
}
