// Runs small jobs for real, each through the jar's own program, and feeds them files step by step.
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { formatFinding } from "../../../provider/finding";
import { uidsOf, type Identity } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import { historyArguments, restoreArguments } from "../../../provider/planner/manifest";
import type { HistoryRequest, Manifest, RestoreRequest } from "../../../provider/planner/manifest";
import { answerSchemas } from "../../../provider/planner/protocol";
import { temporaryFolder } from "../processes";
import { Driver, JobFailure, QUICK_CODE } from "./driver";
import { changeOf, type Change } from "./tables";

/** The lines of one input file, in the folder `/data/<folder>`. A Debezium update makes two records. */
export interface InputFile {
  folder: string;
  name: string;
  lines: string[];
}

/** What the verdicts decided. */
export interface Deployment {
  plan: Plan;
  identity: Identity;
  /** For a restore. */
  from?: RestoreRequest & { savepoint: string; identity: Identity };
  /** For a rebuild. A shadow, whose gates are not open, is cancelled after its last savepoint. */
  rebuild?: HistoryRequest & { earlier?: Omit<Deployment, "rebuild"> & { sql: string; sinks: Record<string, number> } };
}

export interface Run {
  /** Reads from `/data/...`, and writes to print tables. Each `CREATE TABLE` is on one line. */
  sql: string;
  /** Takes the place of `/data`. A savepoint names its files in full, so a restore needs the same one. */
  folder: string;
  /** Without it the jar runs the script on its own. */
  deployment?: Deployment;
  /** There from the start, for a table named `once` that reads its folder and finishes. */
  fixed?: InputFile[];
  /** Files under names that the savepoint lists as read, so only a source that starts anew reads them. */
  history?: InputFile[];
  /** Each ends in a savepoint. The last one also ends event time, and the job. */
  phases: InputFile[][];
  /** Its savepoints are in the backend's own format. */
  native?: boolean;
}

export interface Phase {
  savepoint: string;
  changes: Change[];
}

const benches = new Map<string, Promise<Bench>>();

export class Bench {
  private jobs = 0;

  private constructor(
    readonly version: string,
    private readonly driver: Driver,
  ) {}

  /** The one for this version, started at its first use. */
  static of(version: string): Promise<Bench> {
    const bench = benches.get(version) ?? Driver.start(version).then((driver) => new Bench(version, driver));
    benches.set(version, bench);
    return bench;
  }

  static async stopAll(): Promise<void> {
    const started = [...benches.values()];
    benches.clear();
    for (const bench of started) (await bench).driver.stop();
  }

  static newFolder(): string {
    return temporaryFolder("bench");
  }

  /** Table options are no part of a plan's fingerprint, so one plan serves every folder and job. */
  async plan(sql: string): Promise<Plan> {
    const request = { script: scriptOf(sql), variables: { data: "/data", job: "job" }, defaults: QUICK_CODE };
    const { plan, findings } = answerSchemas.plan.parse(await this.driver.ask("plan", request));
    if (plan === undefined) throw new JobFailure(findings.map(formatFinding).join("\n"));
    return plan;
  }

  /** Rejects with a `JobFailure` if the job is refused, fails, or leaves input unread. */
  async run({ sql, folder, deployment, fixed = [], history = [], phases, native }: Run): Promise<Phase[]> {
    const job = `job${++this.jobs}`;
    const data = path.join(folder, "data");
    rmSync(data, { recursive: true, force: true });
    const { rebuild } = deployment ?? {};
    const isShadow = rebuild !== undefined && !rebuild.open;
    const folders = foldersOf(`${sql}\n${rebuild?.earlier?.sql}`);
    for (const name of folders.values()) mkdirSync(path.join(data, name), { recursive: true });
    for (const file of fixed) reveal(data, file);
    const savepoint = async (drain: boolean): Promise<Phase> => {
      const request = { job, folder: `file://${folder}/savepoints`, drain, format: native ? "NATIVE" : "CANONICAL" };
      const { path, printed } = await this.driver.ask<{ path: string; printed: string[] }>("savepoint", request);
      return { savepoint: path, changes: printed.map(changeOf) };
    };

    try {
      const launch = launchOf(sql, folder, { data, job }, deployment);
      const sources = await this.driver.ask<{ name: string; uid: string }[]>("start", { job, isShadow, ...launch });
      let records = 0;
      const readersOf = (file: InputFile, among: typeof sources) =>
        among.filter(({ name }) => folders.get(/^Source: (\w+)/.exec(name)![1]!) === file.folder).length;
      const feed = async (files: InputFile[], readers: typeof sources) => {
        for (const file of files.filter((file) => readersOf(file, sources) > 0)) {
          records += readersOf(file, readers) * recordsIn(file);
          reveal(data, file);
        }
        await this.driver.ask("read", { job, records });
      };

      const resumed = deployment?.from ? Object.values(uidsOf(deployment.from.identity)) : [];
      const isResumed = (uid: string) => resumed.includes(uid) || (rebuild?.resumed && uid.startsWith("rebuild-"));
      const anew = sources.filter(({ uid }) => !isResumed(uid));
      for (const file of fixed) records += readersOf(file, anew) * recordsIn(file);
      await feed(history, anew);
      // Files are read in any order, and side by side, unless a barrier parts them.
      let early = history.some((file) => readersOf(file, anew) > 0) ? (await savepoint(false)).changes : [];
      const done: Phase[] = [];
      for (const files of phases) {
        await feed(files, sources);
        const isLast = done.length === phases.length - 1 && !isShadow;
        let phase: Phase;
        do {
          phase = await savepoint(isLast);
          early.push(...phase.changes);
          // A reader lets go of a file a moment after its last row, and a restore would open it again.
        } while (!isLast && files.some((file) => mentionsOf(file, phase) > readersOf(file, sources)));
        done.push({ ...phase, changes: early });
        early = [];
      }
      return done;
    } finally {
      await this.driver.ask("forget", { job });
    }
  }

  /** What its JVM has used so far. */
  async cpuSeconds(): Promise<number> {
    return (await this.driver.ask<number>("cpu")) / 1000;
  }
}

/** Has each sink mark its lines with the job and its own name. */
function scriptOf(sql: string) {
  const text = sql
    .replaceAll("/data/", "${data}/")
    .replace(/(CREATE TABLE (\w+) .*'connector' = '(print|jdbc)')/g, "$1, 'print-identifier' = '$${job}/$2'");
  return { name: "job.sql", text };
}

/** By the name of each source table. */
function foldersOf(sql: string): Map<string, string> {
  const tables = sql.matchAll(/CREATE TABLE (\w+) .*'path' = '[^']*\/data\/(\w+)/g);
  return new Map([...tables].map(([, table, folder]) => [table!, folder!]));
}

function launchOf(sql: string, folder: string, variables: Record<string, string>, deployment?: Deployment) {
  if (deployment === undefined) {
    const assignments = Object.entries(variables).flatMap(([name, value]) => ["--var", `${name}=${value}`]);
    return { arguments: ["--script", scriptOf(sql).text, ...assignments] };
  }
  const { from, rebuild: { earlier, ...history } = {} } = deployment;
  const manifestOf = (text: string, { plan, identity }: Deployment): Manifest => {
    const { fingerprint } = plan.digests;
    return { version: 1, script: scriptOf(text), variables, fingerprint, uids: uidsOf(identity) };
  };
  const manifest = manifestOf(sql, deployment);
  if (earlier) manifest.earlier = [{ ...manifestOf(earlier.sql, earlier), sinks: earlier.sinks }];
  const file = path.join(folder, "deployment.json");
  writeFileSync(file, JSON.stringify(manifest));
  return {
    arguments: [
      "--deployment",
      file,
      ...restoreArguments(from ?? {}),
      ...(deployment.rebuild ? historyArguments(history) : []),
    ],
    config: from && { "execution.state-recovery.path": from.savepoint },
  };
}

/** Each source lists a file once as found, and once more for as long as it is open. */
function mentionsOf({ folder, name }: InputFile, { savepoint }: Phase): number {
  const metadata = readFileSync(new URL(`${savepoint}/_metadata`), "latin1");
  return metadata.split(`/data/${folder}/${name}`).length - 1;
}

function recordsIn({ lines }: InputFile): number {
  return lines.length + lines.filter((line) => line.includes('"op":"u"')).length;
}

/** Flink skips a name with a dot in front, so it never sees half a file. */
function reveal(data: string, { folder, name, lines }: InputFile): void {
  mkdirSync(path.join(data, folder), { recursive: true });
  const draft = path.join(data, folder, `.${name}`);
  writeFileSync(draft, lines.map((line) => `${line}\n`).join(""));
  renameSync(draft, path.join(data, folder, name));
}
