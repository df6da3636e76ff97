import assert from "node:assert/strict";
import { compareState, type CompareOptions } from "../../../provider/verdicts/compare";
import { formatVerdicts } from "../../../provider/verdicts/wording";
import { formatFinding } from "../../../provider/finding";
import type { Plan } from "../../../provider/plan/model";
import { openPlanner } from "../../../provider/planner";
import type { PlanRequest } from "../../../provider/planner/protocol";
import { OLDEST_FLINK } from "../versions";

export async function planned(text: string, version = OLDEST_FLINK, request: Partial<PlanRequest> = {}): Promise<Plan> {
  const { plan, findings } = await openPlanner(version).ask("plan", { script: { name: "job.sql", text }, ...request });
  assert.ok(plan, `${findings.map(formatFinding).join("\n")}\n${text}`);
  return plan;
}

export function firstDeploy(plan: Plan) {
  return { plan, identity: compareState(undefined, plan, { generation: 1 }).identity };
}

/** The second deploy of a job, with its verdicts as people read them. */
export function upgrade(before: Plan, after: Plan, options: Partial<CompareOptions> = {}) {
  return lastOf([before, after], options);
}

/** The last of a series of deploys. Those before it are approved in the way that loses least. */
export function lastOf(plans: Plan[], options: Partial<CompareOptions> = {}) {
  let deployed = firstDeploy(plans[0]!);
  for (const [index, plan] of plans.slice(1, -1).entries()) {
    deployed = { plan, identity: compareState(deployed, plan, { generation: index + 2 }).identity };
  }
  const comparison = compareState(deployed, plans.at(-1)!, { generation: plans.length, ...options });
  const { state, needsApproval, verdicts, tables } = comparison;
  return {
    ...comparison,
    outcome: state === "kept" && needsApproval ? "asks" : state,
    codes: [...new Set([...verdicts, ...tables].flatMap(({ causes }) => causes.map(({ code }) => code)))],
    text: formatVerdicts(comparison).join("\n"),
  };
}
