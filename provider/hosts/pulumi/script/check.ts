import { compareState } from "../../../verdicts/compare";
import { isError, type Finding } from "../../../finding";
import { applyLevels, lintPlan } from "../../../plan/lint";
import type { Answer } from "../../../planner/protocol";
import { tell } from "../../../progress";
import { secretsUsed } from "../../../journal/deployment";
import { initialState } from "../../../journal/state";
import { UNKNOWN } from "../arguments";
import { reportFindings } from "../findings";
import type { Properties } from "../lifecycle";
import { assess, type Assessment, type Case } from "../../../engine/assess";
import { knownSecrets, type Job } from "../../../engine/job";
import { releaseOf, validateJob, withApplied } from "../../../engine/planning";
import { identityOf, reviewOf, shownPlan, tellReview } from "./presentation";
import { packRecord, type Prior, type Sealed } from "../../../engine/prior";
import { isFromRecord, needsFullRecord, recall, textsOf } from "../../../engine/recall";
import { openSite, surroundings } from "../../../engine/site";
import { refuseTwin, sinksOf } from "../../../engine/twins";

export async function openCase(job: Job, prior: Prior | undefined): Promise<Case> {
  const site = await openSite(job, prior);
  const journal = await recall(site.store, job.jobKey, prior);
  return { job, prior, site, journal, around: surroundings(job.jobKey, job.artifacts, prior ? [job, prior] : [job]) };
}

export async function checkJob(job: Job, prior: Prior | undefined): Promise<Properties> {
  // A connector or a catalog may need a secret's value before there can be a plan.
  if (!job.judgeable || job.unknown.includes("secrets")) {
    const validation = await validateJob(job, job.arguments.flinkVersion ?? prior?.flinkVersion);
    const lacksPlan = validation.plan === undefined && !validation.findings.some(isError);
    if (!job.judgeable || lacksPlan) return checkWithUnknowns(job, prior, validation);
  }
  const subject = await openCase(job, prior);
  const { site, journal } = subject;
  const assessment = await assess(subject, { thorough: false });
  const { planned, outline, decision } = assessment;
  await refuseTwin(subject, planned.plan);

  const findings = findingsOf(subject, assessment);
  reportFindings(findings);
  const review = reviewOf(assessment, findings);
  if (review !== undefined) tellReview(review);

  const { stack, name: resource, target, artifacts } = job;
  const sealed: Sealed = {
    version: 1,
    stack,
    resource,
    target,
    artifacts,
    secrets: secretsUsed(planned.plan, knownSecrets(job)),
  };
  return {
    ...shownPlan(job, planned.plan, identityOf(assessment)),
    flinkVersion: site.flinkVersion,
    cluster: job.unknown.includes("target") ? UNKNOWN : site.target.location,
    release: planned.release,
    revision: outline.revision,
    status: job.arguments.suspended ? "SUSPENDED" : planned.plan.bounded ? "FINISHED" : "RUNNING",
    secretRevisions: planned.plan.secrets.length > 0 ? assessment.secretRevisions : undefined,
    __sealed: job.unknown.length > 0 ? UNKNOWN : JSON.stringify(sealed),
    __record: needsFullRecord(site.store, outline.location) ? await expectedRecord(subject, assessment) : undefined,
    __sinks: sinksOf(planned.plan),
    __review: review && JSON.stringify(review),
    __pending: decision.kind !== "keep" || journal.state?.attempt !== undefined,
    __checkedAt: isFromRecord(journal) ? undefined : journal.sequence,
  };
}

function checkWithUnknowns(job: Job, prior: Prior | undefined, { findings, plan }: Answer<"plan">): Properties {
  reportFindings(applyLevels(findings, job.arguments.lint ?? {}));
  if (prior !== undefined) tell(`its state is judged in the update, which will know ${job.unknown.join(", ")}`);
  const shown = plan && {
    ...shownPlan(job, plan, compareState(undefined, plan, { generation: 1 }).identity),
    release: releaseOf(plan, job),
  };
  return { ...shown, cluster: UNKNOWN, __pending: true };
}

function findingsOf({ job, site }: Case, { planned, outline }: Assessment): Finding[] {
  const levels = job.arguments.lint ?? {};
  const lints = lintPlan(
    planned.plan,
    { ...site.facts, checkpointDirectory: outline.directories?.checkpoints },
    levels,
  );
  return [...applyLevels(planned.findings, levels), ...lints.map((finding) => ({ file: job.script.name, ...finding }))];
}

/** The next `check` gets these inputs but no outputs, so they say how the job will stand after the update. */
async function expectedRecord({ job, journal }: Case, { draft, planned }: Assessment): Promise<string> {
  const state = journal.state ?? initialState({ owner: "", stack: job.stack, resource: job.name, sinks: [] });
  if (draft === undefined) {
    const current =
      state.current && job.arguments.suspended ? { ...state.current, phase: "suspended" as const } : state.current;
    return packRecord({ state: { ...state, current }, texts: await textsOf(journal) });
  }
  const expected = {
    ...state,
    generation: draft.deployment.generation,
    current: { ...draft.run, jobId: "", phase: "running" as const },
    attempt: undefined,
    applied:
      planned.plan.catalogChanges.length > 0
        ? withApplied(planned.applied, planned.release, planned.plan.catalogChanges)
        : state.applied,
  };
  return packRecord({ state: expected, texts: draft.texts });
}
