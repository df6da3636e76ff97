// What a deploy would lose or cannot rule out, beside what the verdicts say. Nothing here does I/O.
import { canRewind, transactionLifetimeMs } from "../connectors";
import { hasLaterStep, type RestorePoint, type RunRecord } from "../journal/state";
import type { Plan } from "../plan/model";
import type { DecisionInput, RestoreRequest } from "./decide";
import { isLive, stateLeftBy, type ObservedJob } from "./observed-job";

export type Risk =
  /** The verdicts object. */
  | { code: "verdicts"; digest: string }
  | { code: "unreachable"; jobId: string; location: string; reason: string }
  | { code: "no-state"; jobId: string }
  | { code: "start-empty" }
  /** `skipping` are the sources that cannot go back. */
  | { code: "rewind"; path: string; skipping: string[] }
  | { code: "unknown-run"; jobId: string; path: string }
  | { code: "expired-transactions"; path: string; sinks: string[] }
  | { code: "rerun" }
  | { code: "destroys-data"; digest: string; summary: string; line: number };

/** The same in the preview and in the update, and different for any other loss. */
export function idOf(risk: Risk): string {
  switch (risk.code) {
    case "verdicts":
    case "destroys-data":
      return `${risk.code} ${risk.digest}`;
    case "unreachable":
    case "no-state":
    case "unknown-run":
      return `${risk.code} ${risk.jobId}`;
    case "rewind":
    case "expired-transactions":
      return `${risk.code} ${risk.path}`;
    case "start-empty":
    case "rerun":
      return risk.code;
  }
}

export function leavesOnlyReplay({ code }: Risk): boolean {
  return code === "no-state" || code === "start-empty" || code === "rerun";
}

export function holdsState(observed: ObservedJob): boolean {
  if (observed.kind === "none" || observed.kind === "finished" || observed.kind === "lost") return false;
  return observed.run.mode === "streaming" && observed.run.phase !== "destroyed";
}

export function risksOf(plan: Plan, input: DecisionInput): Risk[] {
  const catalog = plan.catalogChanges
    .filter(({ destructive }) => destructive)
    .map(({ digest, summary, line }): Risk => ({ code: "destroys-data", digest, summary, line }));
  const writesAgain = input.computesTheSame && input.request === undefined && catalog.length === 0;
  const { observed } = input;
  const isOver = observed.kind === "lost" || (observed.kind === "finished" && !hasLaterStep(observed.run));
  return [...(isOver && writesAgain ? [{ code: "rerun" } as const] : []), ...stateRisks(plan, input), ...catalog];
}

function stateRisks(plan: Plan, input: DecisionInput): Risk[] {
  const { observed, request, unknownState } = input;
  if (observed.kind === "none" || observed.kind === "finished" || observed.kind === "lost") return [];
  const { jobId, location, phase, restoreRequest } = observed.run;
  const newest = stateLeftBy(observed);
  const risks: Risk[] = [];
  if (observed.kind === "unreachable") risks.push({ code: "unreachable", jobId, location, reason: observed.reason });
  if (request === "none") {
    // A "none" that has stayed in the program since an earlier start says nothing about what the destroy left.
    const isStale = phase === "destroyed" && restoreRequest === "none" && newest !== undefined;
    return holdsState(observed) || isStale ? [...risks, { code: "start-empty" }] : risks;
  }
  if (request !== undefined && (isLive(observed) || !isNewest(request, observed.run, newest))) {
    risks.push({ code: "rewind", path: request.point.path, skipping: skippingSources(plan) });
  }
  if (request === undefined && !holdsState(observed)) return risks;
  if (request === undefined && observed.kind !== "healthy" && newest === undefined) {
    risks.push({ code: "no-state", jobId });
  }
  if (unknownState !== undefined)
    risks.push({ code: "unknown-run", jobId: unknownState.jobId, path: unknownState.path });
  const [point, sinks] = [request?.point ?? newest, expiredSinks(input)];
  if (point !== undefined && sinks.length > 0) risks.push({ code: "expired-transactions", path: point.path, sinks });
  return risks;
}

function skippingSources({ tables }: Plan): string[] {
  return tables.flatMap((table) => (table.use === "source" && !canRewind(table) ? table.path[2] : []));
}

function expiredSinks({ request, deployment, stateAgeMs = 0 }: DecisionInput): string[] {
  const tables = (typeof request === "object" ? request.deployment : deployment)?.plan.tables ?? [];
  return tables.flatMap((table) => (stateAgeMs > (transactionLifetimeMs(table) ?? Infinity) ? table.path[2] : []));
}

function isNewest(request: RestoreRequest, run: RunRecord, newest: RestorePoint | undefined): boolean {
  const lastName = (path: string): string | undefined =>
    path
      .replace(/\/(_metadata)?$/, "")
      .split("/")
      .at(-1);
  return (
    request.run.jobId === run.jobId && newest !== undefined && lastName(newest.path) === lastName(request.point.path)
  );
}
