import { digestOfValue } from "../digest";
import { rebindResources } from "../verdicts/bindings";
import { compareState } from "../verdicts/compare";
import { isError, type Finding } from "../finding";
import type { Plan } from "../plan/model";
import { openPlanner } from "../planner";
import { SAFE_DEFAULTS } from "../planner/defaults";
import type { Answer, PlanRequest } from "../planner/protocol";
import type { Deployment } from "../journal/deployment";
import type { JobState } from "../journal/state";
import { refuseErrors } from "../hosts/pulumi/findings";
import { UNKNOWN_VALUE, type Job } from "./job";

// The cluster's options that shape a plan, or that say otherwise than the safe defaults.
const FROM_CLUSTER =
  /^(table\.|parallelism\.default$|pipeline\.(max-parallelism|operator-chaining)|state\.backend(\.type)?$|execution\.(runtime-mode|checkpointing\.(interval|externalized-checkpoint-retention))$)/;

export interface Planned {
  request: PlanRequest;
  plan: Plan;
  findings: Finding[];
  usedCatalog?: string;
  release: string;
  resourceEntries: Answer<"checkResources">["entries"];
  /** The catalog changes that the plan takes as done. */
  applied: JobState["applied"];
}

export interface History {
  state?: JobState;
  /** The deployment whose resources entries are bound to operators. */
  deployment?: Deployment;
  adopting?: boolean;
}

type Bundle = Pick<Job, "script" | "catalog" | "jars" | "variables" | "secrets" | "config">;

/** The request for a job without its history or sizing, whose answer serves every stack from the cache. */
export function bareRequest(job: Bundle, clusterConfig: Record<string, string>): PlanRequest {
  const { script, catalog, jars, variables, secrets, config } = job;
  const fromCluster = Object.entries(clusterConfig).filter(([key]) => FROM_CLUSTER.test(key));
  const defaults = { ...SAFE_DEFAULTS, ...Object.fromEntries(fromCluster) };
  return { script, catalog, dependencies: jars, variables, secrets, defaults, config };
}

export function releaseOf(plan: Plan, { jars }: Pick<Job, "jars">): string {
  return digestOfValue([plan.digests.logic, jars.map(({ digest }) => digest).sort()]).slice(0, 24);
}

export async function planJob(
  job: Job,
  flinkVersion: string,
  clusterConfig: Record<string, string>,
  history: History,
): Promise<Planned> {
  const planner = openPlanner(flinkVersion);
  const ask = async (request: PlanRequest): Promise<Omit<Planned, "resourceEntries" | "applied">> => {
    const { findings, plan, usedCatalog } = await planner.ask("plan", request);
    refuseErrors(findings);
    if (plan === undefined) throw new Error("The planner gave neither a plan nor an error.");
    return { request, plan, findings, usedCatalog, release: releaseOf(plan, job) };
  };
  const bare = bareRequest(job, clusterConfig);
  const skipping = (applied: JobState["applied"]): PlanRequest =>
    applied || history.adopting
      ? { ...bare, appliedStatements: applied?.statements.map(({ digest }) => digest), upgrade: true }
      : bare;

  let applied = history.state?.applied;
  let planned = await ask(skipping(applied));
  if (history.adopting && planned.plan.catalogChanges.length > 0) {
    applied = withApplied(applied, planned.release, planned.plan.catalogChanges);
    planned = await ask(skipping(applied));
  } else if (applied?.statements.some(({ repeats }) => repeats)) {
    const isNewRelease = ![applied.release, history.state?.current?.release].includes(planned.release);
    if (isNewRelease) {
      applied = { ...applied, statements: applied.statements.filter(({ repeats }) => !repeats) };
      planned = await ask(skipping(applied));
    }
  }
  if (job.resources === undefined) return { ...planned, applied, resourceEntries: [] };

  const { entries } = await planner.ask("checkResources", { resources: job.resources });
  const { deployment } = history;
  const generation = (history.state?.generation ?? 0) + 1;
  const { identity } = compareState(deployment, planned.plan, { generation });
  const bound = deployment ? rebindResources(deployment.identity, entries, planned.plan, identity) : {};
  // An entry that names its operator anyway needs no binding, and the plan of its first deploy stays cached.
  const moved = Object.entries(bound).filter(([index, id]) => {
    const [entry, operator] = [entries[Number(index)], planned.plan.operators.find((each) => each.id === id)];
    return (entry?.uid ?? id) !== id || (entry?.name ?? operator?.name) !== operator?.name;
  });
  const request = { ...planned.request, resources: job.resources, resourceBindings: Object.fromEntries(moved) };
  return { ...(await ask(request)), applied, resourceEntries: entries };
}

/** Validates what can be while some arguments are unknown. An option that takes an unknown value cannot. */
export async function validateJob(job: Job, flinkVersion: string | undefined): Promise<Answer<"plan">> {
  const answer = await openPlanner(flinkVersion).ask("plan", { ...bareRequest(job, {}), resources: job.resources });
  const doubtful = ({ code, message }: Finding): boolean =>
    job.unknown.includes("variables") && (code.includes("option") || message.includes(UNKNOWN_VALUE));
  return { ...answer, findings: answer.findings.filter((finding) => !(isError(finding) && doubtful(finding))) };
}

/** What a create or an alter did stays done. A drop or a call runs again for each new release. */
export function withApplied(
  applied: JobState["applied"],
  release: string,
  changes: Plan["catalogChanges"],
): JobState["applied"] {
  const added = changes.map(({ digest, kind }) => ({ digest, repeats: kind === "drop" || kind === "call" }));
  const earlier = applied?.statements.filter(({ digest }) => !added.some((each) => each.digest === digest)) ?? [];
  return { release, statements: [...earlier, ...added] };
}
