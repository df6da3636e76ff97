// What a reviewer sees of a job: the inputs that Pulumi compares, and the lines printed beside them.
import { compareState } from "../../../verdicts/compare";
import { formatVerdicts } from "../../../verdicts/wording";
import type { Finding } from "../../../finding";
import type { Identity } from "../../../plan/identity";
import type { Plan } from "../../../plan/model";
import { diffPlans, outlineOf } from "../../../verdicts/outline";
import { formatTotals, totalsOf } from "../../../plan/totals";
import { tell } from "../../../progress";
import { changedEntriesUsed } from "../catalog-impact";
import type { Properties } from "../lifecycle";
import type { Assessment } from "../../../engine/assess";
import type { Job } from "../../../engine/job";
import { ACTION_TEXT, type Review } from "../../../engine/review";

export function shownPlan(job: Job, plan: Plan, identity: Identity): Properties {
  return {
    jobKey: job.jobKey,
    file: job.arguments.file && job.script.name,
    flinkVersion: plan.flinkVersion,
    plan: outlineOf(plan, identity),
    totals: formatTotals(totalsOf(plan)),
    options: plan.config,
    jars:
      job.jars.length === 0
        ? undefined
        : Object.fromEntries(job.jars.map(({ name, digest }) => [name, digest.slice(0, 12)])),
  };
}

export function identityOf({ draft, running, standing, outline, planned }: Assessment): Identity {
  if (draft !== undefined) return draft.deployment.identity;
  if (running && standing.kind !== "none" && standing.run.revision === outline.revision) return running.identity;
  return compareState(running, planned.plan, { generation: 0 }).identity;
}

/** `undefined` if nothing will be stopped or started. */
export function reviewOf(assessment: Assessment, findings: Finding[]): Review | undefined {
  const { decision, running, planned, standing } = assessment;
  if (decision.kind === "keep") return undefined;
  const comparison = decision.kind === "deploy" ? decision.comparison : undefined;
  const before = standing.kind !== "none" && standing.run.phase !== "destroyed" ? running : undefined;
  return {
    version: 1,
    action: actionOf(assessment),
    release: planned.release,
    verdicts: comparison?.verdicts ?? [],
    tables: comparison?.tables ?? [],
    totals: { before: before && formatTotals(totalsOf(before.plan)), after: formatTotals(totalsOf(planned.plan)) },
    findings,
    catalogChanges: comparison
      ? planned.plan.catalogChanges.map(({ line, summary }) => `line ${line}: ${summary}`)
      : [],
    changedEntries: changedEntriesUsed(planned.request.catalog, planned.usedCatalog),
    diff: diffPlans(before, { plan: planned.plan, identity: identityOf(assessment) }),
  };
}

export function tellReview(review: Review): void {
  tell(ACTION_TEXT[review.action]);
  if (review.action !== "start") for (const entry of review.changedEntries) tell(`  uses the changed ${entry}`);
  if (review.action !== "start") for (const line of formatVerdicts(review)) tell(`  ${line}`);
  for (const change of review.catalogChanges) tell(`  changes the catalog at ${change}`);
}

function actionOf({ decision, standing, outline }: Assessment): Review["action"] {
  if (decision.kind !== "deploy") return "suspend";
  if (decision.source.kind === "requested") return "restore";
  if (decision.source.kind === "empty" || standing.kind === "none")
    return decision.grant?.choice === "replay" ? "replay" : "start";
  if (standing.run.foreign) return "adopt";
  if (standing.kind === "stuck") return "restart";
  if (standing.kind !== "healthy" && standing.kind !== "shaky") return "resume";
  return standing.run.location === outline.location ? "upgrade" : "move";
}
