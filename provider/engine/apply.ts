// Carries out what an assessment decides.
import { digestOfValue } from "../digest";
import { openPlanner } from "../planner";
import { tell } from "../progress";
import { rollOut } from "../rollout/rollout";
import { inspect, unreleased, type Standing } from "../rollout/standing";
import { withLatest } from "../journal/state";
import type { Steps } from "../rollout/steps";
import { refuseErrors } from "../hosts/pulumi/findings";
import { assess, type Assessment, type Case } from "./assess";
import { upload } from "./draft";
import { knownSecrets } from "./job";
import { withApplied } from "./planning";

export async function apply(subject: Case, steps: Steps, wantedRevision: string): Promise<void> {
  await steps.settle(({ revision }) => revision === wantedRevision);
  // The preview's verdicts may be stale by now, so they are made again.
  let assessment = await assess(subject, { thorough: true });
  if (assessment.decision.kind === "deploy" && assessment.planned.plan.catalogChanges.length > 0) {
    await changeCatalog(subject, steps, assessment);
    assessment = await assess(subject, { thorough: true, grant: assessment.decision.grant });
  }

  const { decision, standing, draft, planned } = assessment;
  if (decision.kind === "deploy" && draft !== undefined) {
    await upload(subject.site.store, draft);
    return rollOut(steps, {
      standing,
      next: { ...draft, secrets: knownSecrets(subject.job) },
      source: decision.source,
      mayDrop: decision.comparison.mayDrop,
      applied: planned.applied,
      previousSecrets: subject.prior?.secrets ?? {},
    });
  }
  if (decision.kind === "suspend") return retire(steps, standing, "suspended");
  return amend(steps, assessment);
}

export async function destroy(steps: Steps): Promise<void> {
  await steps.settle(() => false);
  await retire(steps, await inspect(steps.state.current, steps.place), "destroyed");
}

async function retire(steps: Steps, standing: Standing, phase: "suspended" | "destroyed"): Promise<void> {
  const left = await steps.stop(standing, phase, undefined);
  if (left !== undefined) tell(`${phase}; its ${left.kind} is ${left.path}`);
  const run = unreleased(standing);
  if (run !== undefined) await steps.release(run);
}

async function changeCatalog(
  { site }: Case,
  steps: Steps,
  { planned, standing, outline, draft, decision }: Assessment,
): Promise<void> {
  const { plan, request, release } = planned;
  // An unreachable store should show before the catalog is touched.
  if (draft !== undefined) await upload(site.store, draft);
  if (plan.catalogChanges.some(({ destructive }) => destructive)) {
    await steps.stop(standing, "stopped", outline.directories?.savepoints);
    const { current } = steps.state;
    // Should this deploy not get further, the next one must not go on from state whose output is gone.
    if (current !== undefined && decision.kind === "deploy" && decision.grant?.choice === "replay") {
      await steps.record("amended", { current: { ...current, resumeFrom: undefined } }, { jobId: current.jobId });
    }
  }
  const { findings, applied } = await openPlanner(site.flinkVersion).ask("applyCatalogChanges", request);
  const done = plan.catalogChanges.filter(({ digest }) => applied.includes(digest));
  const message = done.map(({ summary }) => summary).join("; ");
  await steps.record("catalog-changed", { applied: withApplied(planned.applied, release, done) }, { release, message });
  for (const { summary } of done) tell(`ran ${summary}`);
  refuseErrors(findings);
}

/** Records what changed about a job without its restarting: its owner, its address, or SQL that plans the same. */
async function amend(steps: Steps, { standing, outline }: Assessment): Promise<void> {
  let state = steps.state;
  if (standing.kind !== "none" && standing.run.revision === outline.revision) {
    // A request that has not been applied stays pending; only its removal is recorded.
    const restoreRequest = outline.restoreRequest && standing.run.restoreRequest;
    const phase = standing.kind === "finished" ? "finished" : standing.run.phase;
    const current = { ...standing.run, release: outline.release, restoreRequest, phase };
    state = { ...state, current, releases: withLatest(state.releases, outline.release) };
  }
  if (digestOfValue(state) !== digestOfValue(steps.place.journal.state ?? null)) {
    await steps.record("amended", state, { jobId: state.current?.jobId, release: state.current?.release });
  }
}
