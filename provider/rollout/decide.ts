// What to do about a job. Nothing here does I/O.
import { compareState, type StateComparison } from "../verdicts/compare";
import { digestOfObjections } from "../verdicts/verdicts";
import { formatHeadline, formatVerdicts } from "../verdicts/wording";
import type { Plan } from "../plan/model";
import { grantFor, requestApproval, tokenFor, type Grant, type Risk } from "./approval";
import type { Deployment } from "../journal/deployment";
import { isLive, type Standing } from "./standing";
import type { RestorePoint, RunRecord } from "../journal/state";

export interface Wish {
  jobKey: string;
  plan: Plan;
  release: string;
  revision: string;
  location: string;
  suspended: boolean;
  /** Restart even at the same revision. */
  forced: boolean;
  /** A destroyed job's state needs no decision from the user. */
  disposable: boolean;
  approval?: string | Grant;
}

/** A run and what it ran. */
export interface Origin {
  run: RunRecord;
  deployment: Deployment;
}

export interface Facts {
  standing: Standing;
  /** Of the standing's run. */
  deployment?: Deployment;
  /** A `restoreFrom` that has not been applied. */
  request?: "none" | (Origin & { point: RestorePoint });
  generation: number;
}

export type Source =
  | { kind: "empty" }
  /** Whatever the current run leaves when it ends. */
  | { kind: "current" }
  | { kind: "requested"; point: RestorePoint; foreign: boolean };

export type Decision =
  | { kind: "keep" }
  | { kind: "suspend" }
  | { kind: "deploy"; source: Source; comparison: StateComparison; grant?: Grant }
  | { kind: "refuse"; message: string };

export function decide(wish: Wish, facts: Facts): Decision {
  const { standing, request } = facts;
  const run = standing.kind === "none" ? undefined : standing.run;
  const edited = run?.revision !== wish.revision || request !== undefined || wish.plan.catalogChanges.length > 0;
  if (!edited && standing.kind === "finished") return { kind: "keep" };
  if (!edited && wish.suspended) return suspension(standing);
  const inPlace = run?.location === wish.location && run.phase === "running" && !run.foreign;
  if (!edited && !wish.forced && isLive(standing) && inPlace) return { kind: "keep" };

  if (
    standing.kind === "ended" &&
    standing.run.phase === "destroyed" &&
    standing.resumeFrom &&
    !request &&
    !wish.disposable
  ) {
    const message =
      `This job was destroyed, and left its state at ${standing.resumeFrom.path}. ` +
      'Set restoreFrom to that path to go on from it, or to "none" to start empty.';
    return { kind: "refuse", message };
  }
  const deployment = deploymentFor(wish, facts);
  // An edit to a suspended job is judged now, though it runs later.
  return wish.suspended && deployment.kind === "deploy" ? suspension(standing) : deployment;
}

/** The run whose state the next one would restore. */
export function originOf({ standing, deployment, request }: Facts): Origin | undefined {
  if (request !== undefined) return request === "none" ? undefined : request;
  return holdsState(standing) && deployment && standing.kind !== "none" ? { run: standing.run, deployment } : undefined;
}

function suspension(standing: Standing): Decision {
  const settled = standing.kind === "none" || ["suspended", "destroyed", "finished"].includes(standing.run.phase);
  return { kind: settled ? "keep" : "suspend" };
}

function holdsState(standing: Standing): boolean {
  if (standing.kind === "none" || standing.kind === "finished") return false;
  return standing.run.mode === "streaming" && standing.run.phase !== "destroyed";
}

function deploymentFor(wish: Wish, facts: Facts): Decision {
  const { standing, request, generation } = facts;
  const origin = originOf(facts);
  if (origin?.run.foreign && origin.deployment.plan.digests.fingerprint !== wish.plan.digests.fingerprint) {
    return {
      kind: "refuse",
      message: "This state belongs to a job that is being adopted. Deploy its original SQL first.",
    };
  }
  const point =
    typeof request === "object" ? request.point : "resumeFrom" in standing ? standing.resumeFrom : undefined;
  const fromSavepoint = point === undefined || point.kind === "savepoint";
  const options = { generation, canonicalSavepoint: fromSavepoint };
  const comparison = compareState(origin?.deployment, wish.plan, options);

  const risks = [...standingRisks(facts), ...stateRisks(comparison), ...catalogRisks(wish.plan)];
  const from = standing.kind === "none" ? undefined : standing.run.deployment.digest;
  const token = tokenFor([wish.jobKey, from, wish.release, wish.plan.digests.fingerprint], risks);
  const grant = grantFor(risks, token, wish.approval);
  if (risks.length > 0 && grant === undefined) {
    return { kind: "refuse", message: requestApproval(risks, token, wish.approval !== undefined, comparison) };
  }
  if (origin === undefined || grant?.choice === "replay") {
    return {
      kind: "deploy",
      source: { kind: "empty" },
      comparison: compareState(undefined, wish.plan, { generation }),
      grant,
    };
  }
  const source: Source =
    typeof request === "object"
      ? { kind: "requested", point: request.point, foreign: !!request.run.foreign }
      : { kind: "current" };
  const chosen =
    grant && comparison.needsApproval
      ? compareState(origin.deployment, wish.plan, { ...options, choice: grant.choice })
      : comparison;
  return { kind: "deploy", source, comparison: chosen, grant };
}

function standingRisks({ standing, request }: Facts): Risk[] {
  if (standing.kind === "none" || standing.kind === "finished") return [];
  const { jobId, location } = standing.run;
  const newest = standing.kind === "healthy" ? undefined : standing.resumeFrom;
  const risks: Risk[] = [];
  if (standing.kind === "unreachable") {
    const lines = [
      standing.reason,
      `Job ${jobId} may still run on ${location}. Go ahead only if that cluster is gone for good.`,
    ];
    risks.push({ id: `unreachable ${jobId}`, lines });
  }
  if (request === undefined) {
    if (holdsState(standing) && standing.kind !== "healthy" && newest === undefined) {
      const lines = [
        `Job ${jobId} cannot take a savepoint, and none of its checkpoints can be found or kept.`,
        "If you know of one, set restoreFrom to its path.",
      ];
      risks.push({ id: `no state ${jobId}`, lines, replayOnly: true });
    }
  } else if (request === "none") {
    const lines = ['restoreFrom is "none", which leaves all of this job\'s state behind.'];
    if (holdsState(standing)) risks.push({ id: "restore none", lines, replayOnly: true });
  } else if (isLive(standing) || !isNewest(request, standing.run, newest)) {
    const lines = [
      `The job has committed output since ${request.point.path}.`,
      "Going back reads that input again, and a transactional sink may repeat or lose rows.",
    ];
    risks.push({ id: `rewind ${request.point.path}`, lines });
  }
  return risks;
}

function isNewest(
  request: Origin & { point: RestorePoint },
  run: RunRecord,
  newest: RestorePoint | undefined,
): boolean {
  const lastName = (path: string): string | undefined =>
    path
      .replace(/\/(_metadata)?$/, "")
      .split("/")
      .at(-1);
  return (
    request.run.jobId === run.jobId && newest !== undefined && lastName(newest.path) === lastName(request.point.path)
  );
}

function stateRisks(comparison: StateComparison): Risk[] {
  if (!comparison.needsApproval) return [];
  const lines = [formatHeadline(comparison), ...formatVerdicts(comparison).map((line) => `  ${line}`)];
  return [{ id: digestOfObjections(comparison), lines, choices: comparison.choices }];
}

function catalogRisks({ catalogChanges }: Plan): Risk[] {
  return catalogChanges
    .filter(({ destructive }) => destructive)
    .map(({ digest, summary, line }) => ({
      id: `catalog ${digest}`,
      lines: [`Line ${line} destroys data: ${summary}. If that is not meant to run again, remove it.`],
    }));
}
