// Observes a job and decides what a deploy would do. It changes nothing, so a preview and an update both use it.
import { UserError } from "../errors";
import { adoptState } from "../verdicts/compare";
import type { Plan } from "../plan/model";
import { nodesMissingFrom } from "../rollout/adoption";
import type { Grant } from "../rollout/approval";
import { decide, type Decision, type Facts, type Wish } from "../rollout/decide";
import { readDeployment, type Deployment } from "../journal/deployment";
import { runsIn, type Journal } from "../journal/journal";
import { newestState, restorePointAt } from "../rollout/snapshots";
import { inspect, likelyCurrent, recordedStanding, type Standing, type Surroundings } from "../rollout/standing";
import type { CurrentRun } from "../journal/state";
import { artifactKey } from "../stores/artifacts";
import { isLocal } from "../targets/local";
import { draftOf, outlineRun, secretRevisions, type Draft, type Outline } from "./draft";
import type { Job } from "./job";
import { planJob, type Planned } from "./planning";
import { isDown, type Prior } from "./prior";
import { isFromRecord, lostJournal } from "./recall";
import { refuseDefaultedMove, type Site } from "./site";

export interface Case {
  job: Job;
  prior: Prior | undefined;
  site: Site;
  journal: Journal;
  around: Surroundings;
}

export interface Assessment {
  planned: Planned;
  outline: Outline;
  secretRevisions: Record<string, number>;
  standing: Standing;
  /** What the standing's run runs. */
  running?: Deployment;
  decision: Exclude<Decision, { kind: "refuse" }>;
  /** Present if the decision is to deploy. */
  draft?: Draft;
}

/** Unless `thorough`, a job that the journal shows as unchanged and running is not looked up on its cluster. */
export async function assess(
  subject: Case,
  { thorough, grant }: { thorough: boolean; grant?: Grant },
): Promise<Assessment> {
  const { job, prior, site, journal, around } = subject;
  const { state } = journal;
  const { adopt, restoreFrom } = job.arguments;
  if (state?.current?.phase !== "destroyed") refuseDefaultedMove(job, state?.current?.location);

  const canAsk = !isFromRecord(journal);
  const current = canAsk ? await likelyCurrent(state, around) : state?.current;
  const adopting = !!adopt && (!current || current.phase === "destroyed") && !state?.recentRuns.includes(adopt.jobId);
  const isPending =
    restoreFrom !== undefined && (restoreFrom !== current?.restoreRequest || current.phase === "destroyed");
  const request = isPending && !adopting ? await requestedState(restoreFrom, journal) : undefined;
  const running = current && (await deploymentOf(current, journal));

  const history = { state, deployment: typeof request === "object" ? request.deployment : running, adopting };
  const planned = await planJob(job, site.flinkVersion, site.facts.config, history);
  refuseUnpromoted(job, planned.release, [...(state?.releases ?? []), current?.release]);
  const revisions = secretRevisions(job, planned.plan, prior);
  const outline = outlineRun(job, site, planned, revisions);
  const generation = (state?.generation ?? 0) + 1;
  const common = { planned, outline, secretRevisions: revisions };

  if (adopting) {
    const comparison = adoptState(planned.plan, generation);
    const draft = await draftOf(job, planned, outline, comparison.identity, generation);
    const run: CurrentRun = { ...draft.run, jobId: adopt.jobId, foreign: true, phase: "running" };
    await refuseUnadoptable(subject, run, planned.plan);
    const decision = { kind: "deploy", source: { kind: "current" }, comparison } as const;
    return { ...common, standing: { kind: "healthy", run }, decision, draft };
  }

  const wish: Wish = {
    jobKey: job.jobKey,
    plan: planned.plan,
    release: planned.release,
    revision: outline.revision,
    location: outline.location,
    suspended: job.arguments.suspended ?? false,
    // A revision that a killed deploy used may since stand for another value.
    forced: planned.plan.secrets.some((name) => job.secrets[name] !== prior?.secrets[name]),
    disposable: isLocal(outline.location),
    approval: grant ?? job.arguments.approveStateLoss,
  };
  const decideOn = (standing: Standing): Decision =>
    decide(wish, { standing, deployment: running, request, generation });
  let standing = recordedStanding(current);
  let decision = decideOn(standing);
  if (canAsk && (thorough || decision.kind !== "keep" || isDown(prior?.status))) {
    standing = await lookUp(current, subject);
    decision = decideOn(standing);
  }
  if (decision.kind === "refuse") throw new UserError(decision.message);
  const draft =
    decision.kind === "deploy"
      ? await draftOf(job, planned, outline, decision.comparison.identity, generation)
      : undefined;
  return { ...common, standing, running, decision, draft };
}

async function deploymentOf(run: CurrentRun, journal: Journal): Promise<Deployment> {
  if (isFromRecord(journal) && !(await journal.store.has(artifactKey(run.deployment)))) {
    throw lostJournal(journal.jobKey, journal.store.uri);
  }
  return readDeployment(journal.store, run.deployment);
}

async function lookUp(current: CurrentRun | undefined, { site, around }: Case): Promise<Standing> {
  if (current === undefined || recordedStanding(current).kind !== "healthy") return recordedStanding(current);
  const run = { ...current, location: (await around.targetOf(current)).location };
  try {
    return await inspect(run, around);
  } catch (error) {
    if (!(error instanceof UserError) || run.location === site.target.location) throw error;
    const resumeFrom = await newestState(run, { status: "absent" }, around.connection);
    return { kind: "unreachable", run, resumeFrom, reason: error.message };
  }
}

async function requestedState(path: string, journal: Journal): Promise<Facts["request"]> {
  if (path === "none") return path;
  const runs = runsIn(await journal.entries()).reverse();
  // A checkpoint's path has its job's id, and a savepoint's name the first six digits of that.
  const run =
    runs.find(({ jobId }) => path.includes(jobId)) ??
    runs.find(({ jobId }) => path.includes(`savepoint-${jobId.slice(0, 6)}-`));
  if (run === undefined) {
    throw new UserError(
      `restoreFrom names ${path}, which no run of '${journal.jobKey}' wrote, so what it holds cannot be judged. ` +
        "'flinksql history' lists this job's savepoints. A job that was started elsewhere enters through 'adopt'.",
    );
  }
  return { point: restorePointAt(path), run, deployment: await readDeployment(journal.store, run.deployment) };
}

function refuseUnpromoted(
  { arguments: { promotedReleases } }: Job,
  release: string,
  own: (string | undefined)[],
): void {
  if (promotedReleases === undefined || [...promotedReleases, ...own].includes(release)) return;
  throw new UserError(
    `Release ${release} has not been promoted: it has succeeded neither in the stack that this one promotes from, ` +
      "nor in this one. Deploy it there first.",
  );
}

async function refuseUnadoptable({ job, site }: Case, { jobId }: CurrentRun, plan: Plan): Promise<void> {
  if (job.arguments.suspended) throw new UserError("Adopt the job first, and suspend it in a later deploy.");
  const run = { jobKey: job.jobKey, jobId };
  const { status } = await site.target.observe(run);
  if (status !== "running") {
    throw new UserError(`Only a running job can be adopted, and job ${jobId} is ${status} on ${site.target.location}.`);
  }
  const missing = nodesMissingFrom(await site.target.describeVertices(run), plan);
  if (missing.length > 0) {
    throw new UserError(
      `Job ${jobId} does not run this SQL. Adopt it with its original SQL and options, and edit it afterwards. ` +
        `It has no:\n${missing.map((description) => `  ${description}`).join("\n")}`,
    );
  }
}
