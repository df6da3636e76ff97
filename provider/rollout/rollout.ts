import { messageOf, UserError } from "../errors";
import { tell } from "../progress";
import { newJobId } from "../targets/job-id";
import type { Launch } from "../targets/target";
import type { Source } from "./decide";
import { artifactsOf, launchOf, readDeployment, type Deployment } from "../journal/deployment";
import { artifactKey } from "../stores/artifacts";
import { isLive, unreleased, type Standing } from "./standing";
import { recordOf, withLatest, type JobState, type RestorePoint, type RunRecord } from "../journal/state";
import { SAVEPOINT_TIMEOUT_MS, type Steps } from "./steps";

export interface Upgrade {
  standing: Standing;
  /** Its artifacts are in the store. */
  next: { run: Omit<RunRecord, "jobId">; deployment: Deployment; secrets: Record<string, string> };
  source: Source;
  /** The uids whose state may be left behind. */
  mayDrop: string[];
  /** The catalog changes that count as applied, which for an adopted job are its script's. */
  applied: JobState["applied"];
  /** Those of the running release, for a rollback. */
  previousSecrets: Record<string, string>;
}

/** Replaces the current run, if any, with the next. If the next fails before it commits, the current one runs again. */
export async function rollOut(steps: Steps, upgrade: Upgrade): Promise<void> {
  const { standing, next, source } = upgrade;
  const previous = standing.kind === "none" ? undefined : standing.run;
  const attempt = { ...next.run, jobId: newJobId(steps.place.jobKey) };
  const adopting = source.kind === "requested" ? source.foreign : source.kind === "current" && previous?.foreign;
  const launch = launchOf(next.deployment, steps.runOf(attempt), {
    store: steps.place.journal.store,
    secrets: next.secrets,
    jarArguments:
      source.kind === "empty" ? [] : adopting ? ["--adopt"] : upgrade.mayDrop.flatMap((uid) => ["--may-drop", uid]),
  });

  await tryOut(steps, upgrade, attempt, launch);
  const wayBack =
    isLive(standing) && !standing.run.foreign ? await prepareWayBack(steps, standing.run, upgrade) : undefined;

  if (previous?.foreign && steps.state.current?.jobId !== previous.jobId) {
    const recentRuns = withLatest(steps.state.recentRuns, previous.jobId);
    await steps.record(
      "adopting",
      { current: previous, recentRuns, applied: upgrade.applied },
      { jobId: previous.jobId },
    );
  }
  const left = await steps.stop(standing, "stopped", next.run.directories?.savepoints);
  if (left !== undefined && isLive(standing)) tell(`its state is at ${left.path}`);
  if (source.kind === "current" && left === undefined) {
    throw new UserError("The job ended and left no state to go on from. Run again to see the choices.");
  }
  // A cluster of its own holds what the next run needs. A shared one is tidied later, outside the pause.
  const releasable = unreleased(standing);
  const ownCluster = releasable && !(await isShared(steps, releasable));
  if (ownCluster) await steps.release(releasable);

  const restoredFrom =
    source.kind === "requested" ? source.point.path : source.kind === "current" ? left?.path : undefined;
  const failure = await steps.start({ ...attempt, restoredFrom }, launch, "deployed");
  if (failure !== undefined) throw await recover(steps, failure, wayBack, left);
  if (releasable && !ownCluster)
    await steps.release(releasable).catch((error) => tell(`could not tidy up: ${messageOf(error)}`));
}

/** Does all that can fail while the old run goes on. */
async function tryOut(steps: Steps, { standing, source }: Upgrade, attempt: RunRecord, launch: Launch): Promise<void> {
  const target = await steps.place.targetOf(attempt);
  const moves = standing.kind !== "none" && standing.run.location !== attempt.location;
  let restoreFrom = source.kind === "requested" ? source.point.path : undefined;
  if (source.kind === "current" && !isLive(standing) && "resumeFrom" in standing)
    restoreFrom = standing.resumeFrom?.path;
  // Only a real savepoint shows that a foreign job's state maps, or that another cluster can read it.
  if (source.kind === "current" && standing.kind === "healthy" && (moves || standing.run.foreign)) {
    tell("taking a trial savepoint");
    const options = {
      directory: `${attempt.directories?.savepoints}/trials`,
      stop: false,
      timeoutMs: SAVEPOINT_TIMEOUT_MS,
    };
    restoreFrom = await (await steps.place.targetOf(standing.run)).savepoint(steps.runOf(standing.run), options);
  }
  const replacing = standing.kind === "none" || moves ? undefined : steps.runOf(standing.run);
  await target.prepare(launch, { replacing, restoreFrom });
}

interface WayBack {
  run: RunRecord;
  launch: Launch;
}

async function prepareWayBack(steps: Steps, previous: RunRecord, upgrade: Upgrade): Promise<WayBack | undefined> {
  if (previous.mode === "batch") return undefined;
  const { store } = steps.place.journal;
  const run = { ...recordOf(previous), jobId: newJobId(steps.place.jobKey) };
  const deployment = await readDeployment(store, previous.deployment);
  const secrets = { ...upgrade.next.secrets, ...upgrade.previousSecrets };
  const launch = launchOf(deployment, steps.runOf(run), { store, secrets, jarArguments: [] });
  const present = await Promise.all(artifactsOf(deployment).map((ref) => store.has(artifactKey(ref))));
  // A session cluster may still have what a fresh folder store lacks.
  if (present.includes(false)) {
    await (await steps.place.targetOf(run)).prepare(launch, { replacing: steps.runOf(previous) }).catch((error) => {
      throw new UserError(`The running release could not be started again, so it was not stopped. ${messageOf(error)}`);
    });
  }
  return { run, launch };
}

async function recover(
  steps: Steps,
  failure: string,
  wayBack: WayBack | undefined,
  left: RestorePoint | undefined,
): Promise<UserError> {
  const failed = (outcome: string): UserError => new UserError(`The new job failed: ${failure}\n${outcome}`.trim());
  const { attempt } = steps.state;
  const kept =
    left === undefined ? "" : `The job's state is at ${left.path}, and the next 'pulumi up' goes on from it.`;
  try {
    if (attempt === undefined || (await steps.withdraw(attempt, failure)) === "committed") {
      return failed("It had committed output, so it was not rolled back. The next deploy goes on from its checkpoint.");
    }
    const goesBack = wayBack !== undefined && left !== undefined;
    const later = goesBack && (await isShared(steps, attempt));
    if (!later) await steps.release(attempt);
    if (!goesBack) return failed(kept);

    tell("rolling back to the previous release");
    const secondFailure = await steps.start({ ...wayBack.run, restoredFrom: left.path }, wayBack.launch, "rolled-back");
    if (later) await steps.release(attempt).catch((error) => tell(`could not tidy up: ${messageOf(error)}`));
    return secondFailure === undefined
      ? failed(`The previous release runs again, as job ${wayBack.run.jobId}, with its state.`)
      : failed(`The previous release has not come up either: ${secondFailure}\n${kept}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return failed(`It could not be rolled back: ${error.message}\n${kept}`);
  }
}

async function isShared(steps: Steps, run: RunRecord): Promise<boolean> {
  const facts = steps.place.targetOf(run).then((target) => target.describe(steps.place.journal.store.uri));
  // A cluster that does not answer holds nothing back.
  return facts.then(({ shared }) => shared).catch(() => true);
}
