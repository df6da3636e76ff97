// Tries edits for real: each old job is stopped and restored as the new one, beside a job that always ran the new SQL.
import pLimit from "p-limit";
import { compareState, type StateComparison } from "../../../provider/verdicts/compare";
import { uidsOf, type Identity } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import type { Edit } from "../edits/edit";
import { firstDeploy } from "../edits/plans";
import { temporaryFolder } from "../processes";
import type { Bench, Job } from "./bench";
import { writeInput } from "./rows";

export interface Outcome {
  comparison: StateComparison;
  /** What the tables hold at the end, and what they gained and lost after the savepoint. */
  upgraded: Contents;
  always: Contents;
}

interface Contents {
  whole: string[];
  sinceSavepoint: string[];
}

/** `forced` gives each operator its predecessor's uid, whatever the verdict. */
export type Trial = { edit: Edit; forced: boolean };

/** All the trials share their input and move in step. One that fails rejects only its own promise. */
export async function runTrials(from: Bench, to: Bench, trials: Trial[]): Promise<PromiseSettledResult<Outcome>[]> {
  const folder = temporaryFolder("rows");
  const fewAtOnce = pLimit(4);
  writeInput(folder, "before");

  const firstPart = (bench: Bench, stop: boolean) =>
    shared(async (sql) => {
      const script = await bench.prepare(sql, folder);
      const job = await fewAtOnce(() => bench.run(script, uidsOf(firstDeploy(script.plan).identity)));
      await bench.awaitInput(job, () => ["before"]);
      return { job, path: await bench.savepoint(job, stop), printed: bench.printed(job) };
    });
  const [oldJob, reference] = [firstPart(from, true), firstPart(to, false)];
  await Promise.allSettled(trials.flatMap(({ edit }) => [oldJob(edit.before), reference(edit.after)]));
  writeInput(folder, "after");

  const finished = shared(async (sql) => {
    const { job } = await reference(sql);
    await to.awaitInput(job, () => ["before", "after"]);
    await to.drain(job);
    return to.printed(job);
  });
  const attempt = async ({ edit, forced }: Trial): Promise<Outcome> => {
    const [old, always, alwaysPrinted] = [
      await oldJob(edit.before),
      await reference(edit.after),
      await finished(edit.after),
    ];
    const { script } = always.job;
    const deployed = firstDeploy(old.job.script.plan);
    const comparison = compareState(deployed, script.plan, { generation: 2 });
    const uids = forced ? forcedUids(comparison.identity) : uidsOf(comparison.identity);
    // Without an approval no state may be left behind.
    const mayDrop = comparison.needsApproval ? comparison.mayDrop : [];
    const job: Job = await fewAtOnce(() => to.run(script, uids, { path: old.path, mayDrop }));
    const resumes = (id: string) => Object.values(uidsOf(deployed.identity)).includes(uids[id]!);
    await to.awaitInput(job, (id) => (resumes(id) ? ["after"] : ["before", "after"]));
    await to.drain(job);

    const contents = (earlier: string[], later: string[]): Contents => ({
      whole: contentsOf([...earlier, ...later], deployed.plan),
      sinceSavepoint: contentsOf(later, deployed.plan),
    });
    return {
      comparison,
      upgraded: contents(old.printed, to.printed(job)),
      always: contents(always.printed, alwaysPrinted.slice(always.printed.length)),
    };
  };
  return Promise.allSettled(trials.map(attempt));
}

/** At a second deploy, an operator's origin is its uid in the first. */
function forcedUids({ operators }: Identity): Record<string, string> {
  return Object.fromEntries(Object.entries(operators).map(([id, { origin }]) => [id, origin]));
}

/** Folds a changelog into rows and their counts. A table that the old job did not write has no past to compare. */
function contentsOf(changes: string[], old: Plan): string[] {
  const counts = new Map<string, number>();
  const upserts = new Map<string, string>();
  for (const change of changes) {
    const [, table, sign, key, rest] = /^(o\d) ([+-])\w\[([^,\]]*)(.*)$/.exec(change)!;
    const sink = old.tables.find(({ use, path }) => use === "sink" && path[2] === table);
    const row = `${table} [${key}${rest}`;
    if (sink === undefined) continue;
    if (sink.primaryKey.length > 0) upserts.set(`${table} ${key}`, sign === "+" ? row : `${table} no ${key}`);
    else counts.set(row, (counts.get(row) ?? 0) + (sign === "+" ? 1 : -1));
  }
  const counted = [...counts].filter(([, count]) => count !== 0).map(([row, count]) => `${row} x${count}`);
  return [...counted, ...upserts.values()].sort();
}

function shared<T>(make: (sql: string) => Promise<T>): (sql: string) => Promise<T> {
  const made = new Map<string, Promise<T>>();
  return (sql) => made.get(sql) ?? made.set(sql, make(sql)).get(sql)!;
}
