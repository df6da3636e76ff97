// The SQL that has written a job's tables. A rebuild runs it over history too, to learn which keys to delete.
import { locationOf } from "../connectors";
import { digestOfValue } from "../digest";
import { UserError } from "../errors";
import { readDeployment, readManifest, type Deployment } from "../journal/deployment";
import type { Journal, JournalEntry } from "../journal/journal";
import type { Plan } from "../plan/model";
import type { EarlierSql } from "../planner/manifest";
import { log } from "../progress";
import { artifactKey, type ArtifactRef } from "../stores/artifacts";
import { aggregatesToResume, earlierObstacles, sinksWithOtherKeys } from "../verdicts/rebuild";
import { sourceOptionsOf } from "./history";

export interface Earlier {
  plan: Plan;
  sql: EarlierSql;
  /** Set if it need not read history: the nodes of the aggregates whose state in the running job has all its keys. */
  resumed?: number[];
}

/** The running deployment and those before it, back to the last rebuild, as far as they give other keys than `next`. */
export async function earlierSql(
  journal: Journal,
  running: Deployment,
  next: Deployment,
  { fromTime, secrets, jobId }: { fromTime: boolean; secrets: string[]; jobId: string },
): Promise<Earlier[]> {
  const { store } = journal;
  const entries = sinceLastRebuild(await journal.entries());
  const stored = await Promise.all(
    writersIn(entries).map(async (ref) => {
      const deployment = (await store.has(artifactKey(ref))) ? await readDeployment(store, ref) : undefined;
      return deployment && (await store.has(artifactKey(deployment.manifest))) ? [deployment] : [];
    }),
  );
  const older = stored.flat();
  const read = new Set([running.plan, next.plan].flatMap(sourcesOf));
  const seen = new Set<string>();
  const found: Earlier[] = [];
  for (const deployment of [running, ...older]) {
    const { plan } = deployment;
    const sinks = sinksWithOtherKeys(plan, next.plan, fromTime);
    if (sinks.every(({ keys }) => seen.has(keys))) continue;
    sinks.forEach(({ keys }) => seen.add(keys));
    const canRun =
      earlierObstacles(plan, next.plan, fromTime).length === 0 &&
      plan.secrets.every((name) => secrets.includes(name)) &&
      sourcesOf(plan).every((location) => read.has(location));
    const tables = sinks.map(({ now }) => now.table.path[2]).join(", ");
    if (!canRun && deployment === running)
      throw new UserError(`The running SQL cannot tell which keys of ${tables} to delete.`);
    if (!canRun) {
      log(`warning: an older release cannot run again, so keys of ${tables} that only it has written stay`);
      continue;
    }
    const sql = {
      ...(await readManifest(store, deployment)),
      sourceOptions: sourceOptionsOf(plan, { shadow: { jobId, part: found.length + 1 } }),
      sinks: Object.fromEntries(sinks.map(({ was, now }) => [was.table.path.join("."), now.node.id])),
    };
    const mayResume = deployment === running && !hasStartedAfresh(entries) && runsAlike(running, next);
    found.push({ plan, sql, resumed: mayResume ? aggregatesToResume(running, older, next.plan, fromTime) : undefined });
  }
  return found;
}

function sourcesOf({ tables }: Plan): string[] {
  return tables.filter(({ use }) => use === "source").map(locationOf);
}

/** A shadow has the new deployment's Flink, jars and options, which must read the running job's state. */
function runsAlike(running: Deployment, next: Deployment): boolean {
  const bearsOnState = ([key]: [string, string]): boolean =>
    /^(state\.|pipeline\.(max-parallelism|operator-chaining|serialization))/.test(key);
  const settingOf = ({ plan, config, dependencies }: Deployment): string =>
    digestOfValue([plan.flinkVersion, Object.entries(config).filter(bearsOnState).sort(), dependencies]);
  return settingOf(running) === settingOf(next);
}

function isSwitch({ savepoint, state }: JournalEntry): boolean {
  return state.shadow !== undefined && savepoint?.includes(state.shadow.jobId) === true;
}

function sinceLastRebuild(entries: JournalEntry[]): JournalEntry[] {
  const since = entries.map((entry) => entry.event === "deployed" && isSwitch(entry)).lastIndexOf(true);
  return entries.slice(Math.max(since, 0));
}

/** Whether a run has started without state after another had written, as in a replay. */
function hasStartedAfresh(entries: JournalEntry[]): boolean {
  const runs = entries.flatMap(({ state }) => state.current ?? []);
  return runs.some(({ jobId, restoredFrom }) => jobId !== runs[0]?.jobId && restoredFrom === undefined);
}

/** Newest first. A release that has failed would fail on history too, unless it came from a rebuild. */
function writersIn(entries: JournalEntry[]): ArtifactRef[] {
  const succeeded = entries.at(-1)?.state.releases ?? [];
  const runs = entries.flatMap((entry) => {
    const { current, attempt } = entry.state;
    return [current && succeeded.includes(current.release) ? current : [], (isSwitch(entry) && attempt) || []].flat();
  });
  return [...new Map(runs.reverse().map(({ deployment }) => [deployment.digest, deployment])).values()];
}
