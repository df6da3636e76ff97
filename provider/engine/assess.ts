// Observes a job and decides what a deploy would do. It changes nothing, so a preview and an update both use it.
import { UserError } from "../errors";
import type { Finding } from "../finding";
import { launchOf, readManifest, type Deployment } from "../journal/deployment";
import { runsIn, type Journal } from "../journal/journal";
import { deploymentOf, isCopy, journalFrom } from "../journal/recovery";
import type { CurrentRun, JobState } from "../journal/state";
import { claimsOf } from "../plan/clashes";
import { applyLevels, lintPlan } from "../plan/lint";
import { approvalsIn, type Grant } from "../rollout/approval";
import { decide, decideAdoption, type Decision, type DecisionInput, type DesiredJob } from "../rollout/decide";
import { asRecorded, inspect, isLive, likelyCurrent, mayBeRunning, type ObservedJob } from "../rollout/observed-job";
import type { NeedsApproval, Refusal } from "../rollout/refusal";
import { COUNTED_TWICE } from "../rollout/rewrites";
import { newestState, restorePointAt } from "../rollout/snapshots";
import { nodesMissingFrom } from "../rollout/strategies/adopt";
import { stateOfUnknownRuns, unknownCopy, type LeftState } from "../rollout/unknown-runs";
import { markedRun, newJobId } from "../targets/job-id";
import { isLocal } from "../targets/local";
import { stakeClaims } from "./claims";
import { computesTheSame } from "./computation";
import { keepingSecrets, type DeployContext } from "./context";
import { findNote } from "./destroy-note";
import { countsEarlierRewrites, decideInStack, noteReader } from "./downstream";
import { needsAttention } from "./observe";
import { otherOwner, sharedKey, twinOf } from "./ownership";
import { pendingDeployment, pendingRun, secretRevisions } from "./pending-deployment";
import type { PendingDeployment, PendingRun } from "./pending-deployment";
import { planJob, type Planned } from "./planning";
import { knownSecrets, type JobSpec } from "./spec";

export interface Assessment {
  planned: Planned;
  /** The planner's and the lints', at the job's levels. */
  findings: Finding[];
  run: PendingRun;
  secretRevisions: Record<string, number>;
  observed: ObservedJob;
  /** What the observed run runs. */
  running?: Deployment;
  decision: Decision;
  /** For a release that has not been promoted: the decision once it has. */
  oncePromoted?: Decision;
  /** Present if the decision is to deploy. */
  pending?: PendingDeployment;
  /** Left by runs that the journal does not know. */
  unknownState: LeftState[];
}

export interface AssessOptions {
  /** Without it, a job that the journal shows as unchanged and running is not looked up on its cluster. */
  thorough: boolean;
  grant?: Grant;
}

type Judged = Pick<Assessment, "observed" | "decision" | "unknownState">;

export function assess(spec: JobSpec, context: DeployContext, options: AssessOptions): Promise<Assessment> {
  return keepingSecrets(context, spec, () => assessJob(spec, context, options));
}

async function assessJob(spec: JobSpec, context: DeployContext, options: AssessOptions): Promise<Assessment> {
  const { session, journal, placement, record } = context;
  const { state } = journal;
  const { adopt, restoreFrom } = spec.policy;
  refuseDefaultedMove(spec, state?.current);

  const current = await likelyCurrent(state, context);
  const isAbsent = current === undefined || current.phase === "destroyed";
  const foreign = adopt && isAbsent && !state?.recentRuns.includes(adopt.jobId) ? adopt.jobId : undefined;
  const isPending = restoreFrom !== undefined && !foreign && !hasApplied(current, restoreFrom);
  const request = isPending ? await requestedState(restoreFrom, journal) : undefined;
  const running = current && (await deploymentOf(current, journal));

  const history = {
    state,
    deployment: typeof request === "object" ? request.deployment : running,
    adopting: !!foreign,
  };
  const planner = session.openPlanner(placement.flinkVersion);
  const planned = await planJob(planner, spec.bundle, placement.facts.config, history);
  const revisions = secretRevisions(spec.bundle, planned.plan, record);
  const run = pendingRun(spec, context, planned, revisions);
  if (state === undefined && !foreign && (await recoverDestroyed(context, run)))
    return assessJob(spec, context, options);
  if (isPending && request === undefined) throw unknownRestorePoint(restoreFrom, spec.key);

  const generation = (state?.generation ?? 0) + 1;
  const desired = desiredJob(spec, context, planned, run, options.grant);
  const judged = foreign
    ? await judgeAdoption(desired, foreign, context, generation)
    : await judge(spec, desired, context, run, current, options, {
        deployment: running,
        request,
        generation,
        computesTheSame: current?.bounded && (await isSameComputation(current, run, planned, spec, journal)),
        stateAgeMs: await stateAgeMs(current, request, journal),
        clusterConfig: current?.location === run.location ? placement.facts.config : undefined,
      });
  const next = judged.decision.kind === "deploy" ? judged.decision.comparison.identity : undefined;
  const reader = { key: spec.key, name: spec.declaration.resource };
  noteReader(session, reader, { state: current, deployment: running }, next && { plan: planned.plan, identity: next });
  const refusal = await refusalOf(spec, context, planned, judged.decision, current);
  const oncePromoted = refusal?.code === "unpromoted" ? judged.decision : undefined;
  const decision: Decision = refusal ? { kind: "refuse", refusal } : judged.decision;
  const findings = findingsOf(spec, context, planned, run);
  const assessment = { ...judged, decision, oncePromoted, planned, findings, run, secretRevisions: revisions, running };
  if (decision.kind !== "deploy") return assessment;

  const parts = {
    operators: decision.comparison.identity,
    generation,
    bootstrap: await session.bootstrapJar(),
    clusterConfig: placement.facts.config,
  };
  const pending = pendingDeployment(spec, planned, run, parts);
  const trial = { store: context.store, secrets: knownSecrets(spec.bundle), jarArguments: [] };
  placement.target.check?.(launchOf(pending.deployment, { jobKey: spec.key, jobId: newJobId(spec.key) }, trial));
  if (!foreign) return { ...assessment, pending };
  const adopted: CurrentRun = { ...pending.run, jobId: foreign, foreign: true, phase: "running" };
  return { ...assessment, pending, running: undefined, observed: { kind: "healthy", run: adopted } };
}

function desiredJob(
  { key, declaration, bundle, policy }: JobSpec,
  { record }: DeployContext,
  { plan }: Planned,
  { release, revision, location }: PendingRun,
  grant: Grant | undefined,
): DesiredJob {
  const changed = plan.secrets.filter((name) => bundle.secrets[name] !== record?.secrets[name]);
  return {
    jobKey: key,
    plan,
    release,
    revision,
    location,
    suspended: policy.suspended,
    rotatedSecrets: changed.filter((name) => record?.secrets[name] !== undefined),
    // A revision that a killed deploy used may since stand for another value.
    forced: changed.length > 0,
    approval: grant ?? policy.approval,
    replayFrom: policy.replayFrom,
    allowsDoubling: (policy.lint[COUNTED_TWICE] ?? "error") !== "error",
    address: { job: declaration.resource, stack: declaration.stack.slice(declaration.stack.lastIndexOf("/") + 1) },
  };
}

async function judge(
  { declaration, policy }: JobSpec,
  desired: DesiredJob,
  context: DeployContext,
  { directories }: PendingRun,
  current: CurrentRun | undefined,
  { thorough }: AssessOptions,
  input: Omit<DecisionInput, "observed">,
): Promise<Judged> {
  const { journal, record, placement } = context;
  if (!thorough && !isCopy(journal) && !needsAttention(record?.status) && current?.revision === desired.revision) {
    const recorded = asRecorded(current);
    const decision = decide(desired, { ...input, observed: recorded });
    if (decision.kind === "keep") return { observed: recorded, decision, unknownState: [] };
  }
  // The copy that a preview gets was made before the last update, and so may lack the id of its run.
  const isForecast = isCopy(journal) && current?.jobId === "";
  const isTakenAsRecorded =
    isCopy(journal) && (isForecast || !current || !mayBeRunning(current) || !needsAttention(record?.status));
  const observed = isTakenAsRecorded ? asExpected(current) : await lookUp(current, context);
  const judged = async (unknownState: LeftState[]): Promise<Judged> => {
    const known = { ...input, observed, unknownState: unknownState[0] };
    const decision = await decideInStack(desired, known, context, declaration);
    if (decision.kind === "refuse" && decision.refusal.code === "needs-approval") {
      decision.refusal.unfitApproval = await unfitApproval(policy.approval, decision.refusal, journal);
    }
    return { observed, decision, unknownState };
  };
  // A cluster takes no second copy, so a run that lives has no successor.
  if (isLive(observed)) return judged([]);

  const refusal = await unknownCopy(journal, placement.target);
  if (refusal !== undefined) return { observed, decision: { kind: "refuse", refusal }, unknownState: [] };
  const isKnown = !isCopy(journal) || (current !== undefined && !isForecast);
  return judged(directories && isKnown ? await stateOfUnknownRuns(journal.state, directories, context) : []);
}

/** An approval that has been used may stay where it is, without a word. A copy of the journal cannot tell which have. */
async function unfitApproval(
  given: string | undefined,
  { token }: NeedsApproval,
  journal: Journal,
): Promise<NeedsApproval["unfitApproval"]> {
  const approvals = approvalsIn(given);
  if (approvals.some((approval) => approval.startsWith(`${token}:`))) return "choice";
  if (approvals.length === 0 || isCopy(journal)) return undefined;
  const used = new Set((await journal.entries()).map(({ approval }) => approval));
  return approvals.some((approval) => !used.has(approval)) ? "change" : undefined;
}

async function judgeAdoption(
  desired: DesiredJob,
  jobId: string,
  { jobKey, placement: { target } }: DeployContext,
  generation: number,
): Promise<Judged> {
  const { status } = await target.observe({ jobKey, jobId });
  const vertices = status === "running" ? await target.describeVertices({ jobKey, jobId }) : [];
  const foreign = { jobId, status, missingNodes: nodesMissingFrom(vertices, desired.plan) };
  return { observed: { kind: "none" }, decision: decideAdoption(desired, foreign, generation), unknownState: [] };
}

/** The reasons that have nothing to do with state come first. */
async function refusalOf(
  spec: JobSpec,
  context: DeployContext,
  { plan, release }: Planned,
  decision: Decision,
  current: CurrentRun | undefined,
): Promise<Refusal | undefined> {
  const { session, record, journal } = context;
  const ofOwner =
    sharedKey(session, spec.key, spec.declaration) ??
    (record ? undefined : (otherOwner(spec, context) ?? (await twinOf(spec, context, plan))));
  if (ofOwner !== undefined) return ofOwner;
  const own =
    decision.kind === "refuse" ? decision.refusal : await countsEarlierRewrites(context, spec.declaration.stack);
  const { promotedReleases } = spec.policy;
  const allowed = promotedReleases && [...promotedReleases, ...(journal.state?.releases ?? []), current?.release];
  return allowed === undefined || allowed.includes(release) ? own : { code: "unpromoted", release, also: own };
}

function findingsOf(
  spec: JobSpec,
  { placement, session }: DeployContext,
  { plan, findings }: Planned,
  { directories }: PendingRun,
): Finding[] {
  const { lint } = spec.policy;
  const lints = lintPlan(plan, { ...placement.facts, checkpointDirectory: directories?.checkpoints }, lint);
  const clashes = stakeClaims(session, spec, claimsOf(plan));
  return [
    ...applyLevels(findings, lint),
    ...[...lints, ...clashes].map((finding) => ({ file: spec.bundle.script.name, ...finding })),
  ];
}

/** A path that has stayed in the program is not the answer to what a later destroy left. For "none", a risk asks. */
function hasApplied(run: CurrentRun | undefined, restoreFrom: string): boolean {
  if (run?.restoreRequest !== restoreFrom) return false;
  return run.phase !== "destroyed" || (restoreFrom !== "none" && run.resumeFrom !== undefined);
}

/** A copy that was made ahead of a suspension does not say where its savepoint went. */
function asExpected(run: CurrentRun | undefined): ObservedJob {
  const resumeFrom = { kind: "savepoint", path: "its last savepoint" } as const;
  return asRecorded(run?.phase === "suspended" ? { ...run, resumeFrom: run.resumeFrom ?? resumeFrom } : run);
}

async function lookUp(current: CurrentRun | undefined, context: DeployContext): Promise<ObservedJob> {
  if (current === undefined || !mayBeRunning(current)) return asRecorded(current);
  const run = { ...current, location: (await context.targetOf(current)).location };
  try {
    return await inspect(run, context);
  } catch (error) {
    if (!(error instanceof UserError) || run.location === context.placement.target.location) throw error;
    const resumeFrom = await newestState(run, { status: "absent" }, context.openState);
    return { kind: "unreachable", run, resumeFrom, reason: error.message };
  }
}

/** Goes on from the note that a destroy left beside the job's state, in memory only. */
async function recoverDestroyed(context: DeployContext, { directories }: PendingRun): Promise<boolean> {
  if (directories === undefined) return false;
  const note = await findNote(context, directories, await stateOfUnknownRuns(undefined, directories, context));
  if (note !== undefined) context.journal = await journalFrom(note, context.jobKey, context.store.uri);
  return note !== undefined;
}

/** `undefined` if no run in the journal wrote it. */
async function requestedState(path: string, journal: Journal): Promise<DecisionInput["request"]> {
  if (path === "none") return path;
  // A shadow's state holds rows that no table has.
  const runs = runsIn(await journal.entries())
    .filter(({ jobId }) => markedRun(journal.jobKey, jobId)?.slot === undefined)
    .reverse();
  // A checkpoint's path has its job's id, and a savepoint's name the first six digits of that.
  const run =
    runs.find(({ jobId }) => path.includes(jobId)) ??
    runs.find(({ jobId }) => path.includes(`savepoint-${jobId.slice(0, 6)}-`));
  return run && { point: restorePointAt(path), run, deployment: await deploymentOf(run, journal) };
}

async function stateAgeMs(
  current: JobState["current"],
  request: DecisionInput["request"],
  journal: Journal,
): Promise<number | undefined> {
  let time = current && !mayBeRunning(current) ? (current.stoppedAt ?? journal.time) : undefined;
  if (typeof request === "object") {
    const ended = (await journal.entries()).find(({ state }) => state.current?.resumeFrom?.path === request.point.path);
    time = ended?.state.current?.stoppedAt ?? ended?.time;
  }
  return time === undefined ? undefined : Date.now() - Date.parse(time);
}

async function isSameComputation(
  current: CurrentRun,
  { revision }: PendingRun,
  { plan, request }: Planned,
  { bundle }: JobSpec,
  journal: Journal,
): Promise<boolean> {
  if (current.revision === revision) return true;
  if (current.phase === "destroyed") return false;
  const ran = await deploymentOf(current, journal);
  const was = { plan: ran.plan, inputs: await readManifest(journal.store, ran), jars: ran.dependencies };
  return computesTheSame(was, { plan, inputs: request, jars: bundle.jars });
}

function unknownRestorePoint(path: string, jobKey: string): UserError {
  return new UserError(
    `restoreFrom names ${path}, which no run of '${jobKey}' wrote, so what it holds cannot be judged. ` +
      "'flinksql history' lists this job's savepoints. A job that was started elsewhere enters through 'adopt'.",
  );
}

function refuseDefaultedMove({ placement }: JobSpec, run: CurrentRun | undefined): void {
  if (placement.target !== undefined || run === undefined || run.phase === "destroyed" || isLocal(run.location)) return;
  throw new UserError(
    `The job runs on ${run.location}, but now has no target. Set target or flinksql:target again. To move the job ` +
      'to this machine, set it to "local".',
  );
}
