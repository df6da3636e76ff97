import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { eventually } from "./wait";

const cleanUps = new Set<() => void>();

process.on("exit", () => [...cleanUps].reverse().forEach((cleanUp) => cleanUp()));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + os.constants.signals[signal]));
}

/** Runs when mocha ends or is told to, the newest first. It cannot wait for a promise. Gives a way to withdraw it. */
export function atExit(cleanUp: () => void): () => void {
  cleanUps.add(cleanUp);
  return () => cleanUps.delete(cleanUp);
}

/** Removed when mocha ends, unless FLINKSQL_TEST_KEEP is set. */
export function temporaryFolder(name: string): string {
  const folder = realpathSync(mkdtempSync(path.join(os.tmpdir(), `flinksql-${name}-`)));
  if (!process.env.FLINKSQL_TEST_KEEP) atExit(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export interface CommandOptions {
  cwd?: string;
  /** Added to this process's variables. */
  env?: NodeJS.ProcessEnv;
  /** For a server that refuses to run as root. */
  uid?: number;
  gid?: number;
}

export interface Result {
  /** -1 if a signal ended it. */
  exitCode: number;
  stdout: string;
  /** Both streams, in the order in which they came. */
  output: string;
}

export interface RunningCommand {
  /** What it has printed so far. */
  output(): string;
  result: Promise<Result>;
  /** Kills it and its children at once, as a lost machine would. */
  kill(): Promise<Result>;
}

export function startCommand(command: string, args: string[], options: CommandOptions = {}): RunningCommand {
  const { child, killAll } = spawnSession(command, args, options, "pipe");
  let stdout = "";
  let output = "";
  child.stdout!.setEncoding("utf8").on("data", (text) => ((stdout += text), (output += text)));
  child.stderr!.setEncoding("utf8").on("data", (text) => (output += text));
  const result = once(child, "close").then(([code]) => ({ exitCode: code ?? -1, stdout, output }));
  return { output: () => output, result, kill: () => (killAll(), result) };
}

export function runCommand(command: string, args: string[], options: CommandOptions = {}): Promise<Result> {
  return startCommand(command, args, options).result;
}

/** Gives the standard output of a command that has to succeed. */
export async function outputOf(command: string, args: string[], options: CommandOptions = {}): Promise<string> {
  const { exitCode, stdout, output } = await runCommand(command, args, options);
  if (exitCode !== 0) throw new Error(`'${command} ${args.join(" ")}' ended with status ${exitCode}:\n${output}`);
  return stdout;
}

export interface Server {
  pid: number;
  running(): boolean;
  /** As `eventually`, but gives up with the end of the log as soon as the server has died. */
  ready(probe: () => unknown): Promise<void>;
  /** Kills it and its children. */
  stop(): Promise<void>;
}

/** Starts a process that appends both its streams to `log`, and lives until it is stopped or mocha ends. */
export function startServer(command: string, args: string[], options: CommandOptions & { log: string }): Server {
  const log = openSync(options.log, "a");
  const { child, killAll } = spawnSession(command, args, options, log);
  closeSync(log);
  const ended = once(child, "exit");
  const running = () => child.exitCode === null && child.signalCode === null;
  return {
    pid: child.pid!,
    running,
    async ready(probe) {
      await eventually(`${path.basename(command)} to be ready`, () => !running() || probe());
      if (!running()) throw new Error(`${command} has ended:\n${readFileSync(options.log, "utf8").slice(-4000)}`);
    },
    async stop() {
      killAll();
      await ended;
    },
  };
}

function spawnSession(
  command: string,
  args: string[],
  { cwd, env, uid, gid }: CommandOptions,
  output: number | "pipe",
): { child: ChildProcess; killAll(): void } {
  const child = spawn(command, args, {
    cwd,
    uid,
    gid,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ["ignore", output, output],
  });
  let alive = child.pid !== undefined;
  const killAll = () => alive && killSession(child.pid!);
  const withdraw = atExit(killAll);
  child.on("close", () => {
    alive = false;
    withdraw();
  });
  return { child, killAll };
}

/** Pulumi gives each plugin a process group of its own, so only the session holds all that a command started. */
function killSession(leader: number): void {
  const members = spawnSync("pgrep", ["-s", String(leader)], { encoding: "utf8" });
  if (members.error) throw members.error;
  for (const pid of members.stdout.split("\n").filter(Boolean)) killIfAlive(Number(pid));
}

export function killIfAlive(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}
