// Plans a warehouse's jobs in the program's process, with the requests that each job's `check` will make.
import pLimit from "p-limit";
import { readSource } from "../bundle/sources";
import { UserError } from "../errors";
import { formatFinding, isError, type Finding } from "../finding";
import { lintPlan, type Levels } from "../plan/lint";
import { openPlanner } from "../planner";
import type { Answer } from "../planner/protocol";
import type { Properties } from "../hosts/pulumi/lifecycle";
import { readJob, UNKNOWN_VALUE, type Job } from "../engine/job";
import { bareRequest, planJob, validateJob } from "../engine/planning";
import { openSite } from "../engine/site";
import { Journal } from "../journal/journal";
import type { ScriptFile } from "./folder";
import { inspect, type Policy, type Surveyed } from "./inspection";
import type { Step } from "./order";

// Enough to overlap reading files with planning, and few enough for any limit on open files.
const JOBS_AT_ONCE = 16;

export interface Member extends ScriptFile {
  /** As the job's `check` gets them, but without `resources`. */
  inputs: Properties;
}

type Examined = Surveyed & { errors: string[]; levels: Levels };

/** Gives the order of deploys and the warnings of rules. Refuses with the errors of every file. */
export async function survey(
  members: Member[],
  policy: Omit<Policy, "unknownValue">,
): Promise<{ steps: Step[]; warnings: string[] }> {
  const limit = pLimit(JOBS_AT_ONCE);
  const jobs = await Promise.all(members.map((member) => limit(() => examine(member))));
  const { steps, findings, cycles } = inspect(jobs, { ...policy, unknownValue: UNKNOWN_VALUE });

  const warnings: string[] = [];
  for (const { name, errors, levels } of jobs) {
    for (const finding of findings.get(name) ?? []) {
      const level = levels[finding.code] ?? "error";
      if (level !== "off") (level === "error" ? errors : warnings).push(formatFinding(finding));
    }
  }
  const broken = jobs.filter(({ errors }) => errors.length > 0);
  // An unreachable cluster, or a fault in the catalog, is the same error for many jobs.
  const lines = [...new Set([...broken.flatMap(({ errors }) => errors), ...cycles.map(formatFinding)])];
  if (lines.length === 0) return { steps, warnings };
  const summary = `${broken.length} of ${jobs.length} jobs cannot be deployed: ${broken.map(({ name }) => name).join(", ")}`;
  throw new UserError([...(broken.length > 0 ? [summary] : []), ...lines].join("\n"));
}

async function examine({ name, file, resources, inputs }: Member): Promise<Examined> {
  const examined: Examined = { name, file, errors: [], levels: {} };
  try {
    const job = await readJob(inputs, undefined);
    if (Array.isArray(job)) return examined;
    examined.levels = job.arguments.lint ?? {};
    const { plan, findings, flinkVersion } = await planOf(job);
    examined.planned = plan && { text: job.script.text, plan };
    // Whether the entries match needs the job's history, so that is left to its `check`.
    const sizing =
      resources && (await openPlanner(flinkVersion).ask("checkResources", { resources: await readSource(resources) }));
    const lints = plan ? lintPlan(plan, { distributed: false, shared: false }, examined.levels) : [];
    const all = [...findings, ...(sizing ? sizing.findings : []), ...lints.map((each): Finding => ({ file, ...each }))];
    examined.errors.push(...all.filter(isError).map(formatFinding));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    examined.errors.push(error.message);
  }
  return examined;
}

async function planOf(job: Job): Promise<Answer<"plan"> & { flinkVersion?: string }> {
  if (!job.judgeable) {
    const { flinkVersion } = job.arguments;
    return { ...(await validateJob(job, flinkVersion)), flinkVersion };
  }
  const { store, facts, flinkVersion } = await openSite(job);
  const answer = await openPlanner(flinkVersion).ask("plan", bareRequest(job, facts.config));
  if (answer.plan) return { ...answer, flinkVersion };

  // A script that creates an external table is valid a second time only if the first time is known.
  const { state } = await Journal.open(store, job.jobKey);
  const history = { state, adopting: job.arguments.adopt !== undefined };
  const hasHistory = state?.applied !== undefined || history.adopting;
  return { ...(hasHistory ? await planJob(job, flinkVersion, facts.config, history) : answer), flinkVersion };
}
