import { randomBytes } from "node:crypto";
import { digestOfValue } from "../../../digest";
import { UserError } from "../../../errors";
import { editingLines, tell } from "../../../progress";
import type { Journal } from "../../../journal/journal";
import type { Surroundings } from "../../../rollout/standing";
import { hasJob } from "../../../journal/state";
import { DEFAULT_DEADLINE_SECONDS, Steps } from "../../../rollout/steps";
import { openStore } from "../../../stores/open";
import { PartialFailure, plain, type Lifecycle, type Properties } from "../lifecycle";
import { apply, destroy } from "../../../engine/apply";
import { checkJob, openCase } from "./check";
import { readJob, type Job } from "../../../engine/job";
import { masking } from "../../../redaction";
import { observedOutputs, recordedOutputs } from "./outputs";
import { isDown, priorOf, type Prior } from "../../../engine/prior";
import { bringHome, confirmWithCluster, recall } from "../../../engine/recall";
import { surroundings } from "../../../engine/site";

const OUTPUTS_ONLY = ["jobId", "webUrl", "savepoint", "releases", "outputFile"];

// Pulumi checks a resource in the process that then updates it. So the inputs that it stores and prints need not
// hold scripts and jars, and a file that is saved in between changes nothing.
const checkedJobs = new Map<string, Job>();

export const scriptLifecycle: Lifecycle = {
  check: (olds, news) =>
    check(olds, news).catch((error: unknown) => {
      // The first failed check ends a preview. A warehouse shows the refusals of all its jobs, and then fails itself.
      if (news.__defersRefusal !== true || !(error instanceof UserError)) throw error;
      return { ...without(olds, ["__checkedAt", "__review"]), __pending: true, __refusal: error.message };
    }),

  hasChanges(olds, checked) {
    if (isDown(olds.status) || comparable(olds) !== comparable(checked)) return true;
    const [checkedAt, recordedAt] = [checked.__checkedAt, olds.__recordedAt];
    if (typeof checkedAt !== "number" || typeof recordedAt !== "number") return checked.__pending === true;
    // A refresh compares with the last update's inputs, whose work is done.
    if (checkedAt < recordedAt && checkedAt === olds.__checkedAt) return false;
    return checked.__pending === true || checkedAt !== recordedAt;
  },

  async create(checked) {
    const id = randomBytes(8).toString("hex");
    return { id, outputs: await deploy(id, {}, checked) };
  },

  update: deploy,

  read: (_id, olds) =>
    withJournal(olds, async (journal, around) => {
      const outputs = plain({
        ...olds,
        ...(await recordedOutputs(journal)),
        ...(await observedOutputs(journal, around)),
      });
      // The next `check` sees only inputs, and must know to look at the cluster.
      return { outputs, inputs: isDown(outputs.status) ? without(outputs, OUTPUTS_ONLY) : undefined };
    }),

  delete: (id, olds) =>
    withJournal(olds, async (recalled, around, prior) => {
      const { state } = recalled;
      if (state?.owner !== id) return tell(`left running, as it now belongs to '${state?.resource}'`);
      const journal = await bringHome(recalled, openStore(prior.artifacts));
      const { owner, stack, resource, sinks } = state;
      const ownership = { owner, stack, resource, sinks };
      await destroy(
        new Steps({ ...around, journal, ownership, deadlineSeconds: DEFAULT_DEADLINE_SECONDS, mask: maskFor(prior) }),
      );
    }),
};

async function check(olds: Properties, news: Properties): Promise<Properties> {
  const prior = priorOf(olds);
  const job = await readJob(news, prior);
  if (Array.isArray(job)) {
    tell(`A job is validated only in the update, which will know its ${job.join(", ")}.`);
    return { __pending: true };
  }
  checkedJobs.set(job.jobKey, job);
  return plain(await speakingOf(job.name, maskFor(job, prior), () => checkJob(job, prior)));
}

async function deploy(id: string, olds: Properties, checked: Properties): Promise<Properties> {
  const job = checkedJobs.get(String(checked.jobKey));
  if (job === undefined) throw new UserError("The job was not checked in this run. Run 'pulumi up' with its program.");
  const prior = priorOf(olds);
  const mask = maskFor(job, prior);
  return speakingOf(job.name, mask, async () => {
    const opened = await openCase(job, prior);
    const { around } = opened;
    await confirmWithCluster(opened.journal, around);
    const journal = await bringHome(opened.journal, opened.site.store);
    const before = journal.sequence;
    const ownership = { owner: id, stack: job.stack, resource: job.name, sinks: checked.__sinks as string[] };
    const deadlineSeconds = job.arguments.deadlineSeconds ?? DEFAULT_DEADLINE_SECONDS;
    try {
      await apply(
        { ...opened, journal },
        new Steps({ ...around, journal, ownership, deadlineSeconds, mask }),
        String(checked.revision),
      );
    } catch (error) {
      const leftNothing = prior === undefined && !hasJob(journal.state);
      if (!(error instanceof UserError) || journal.sequence === before || leftNothing) throw error;
      const base = prior === undefined ? checked : olds;
      throw new PartialFailure(
        error.message,
        id,
        plain({ ...base, webUrl: undefined, ...(await recordedOutputs(journal)) }),
      );
    }
    // The job is deployed, whether or not its cluster answers once more.
    const observed = await observedOutputs(journal, around).catch(() => ({}));
    return plain({ ...checked, ...(await recordedOutputs(journal)), ...observed });
  });
}

async function withJournal<T>(
  olds: Properties,
  work: (journal: Journal, around: Surroundings, prior: Prior) => Promise<T>,
): Promise<T> {
  const prior = priorOf(olds);
  if (prior === undefined) throw new UserError("The stack's state holds no record of this job.");
  return speakingOf(prior.resource, maskFor(prior), async () => {
    const journal = await recall(openStore(prior.artifacts), prior.jobKey, prior);
    return work(journal, surroundings(prior.jobKey, prior.artifacts, [prior]), prior);
  });
}

/** Names the job in each line that `work` tells, and keeps secrets out of those and of its errors. */
async function speakingOf<T>(name: string, mask: (text: string) => string, work: () => Promise<T>): Promise<T> {
  try {
    return await editingLines((line) => `${name}: ${mask(line)}`, work);
  } catch (error) {
    if (error instanceof Error) Object.assign(error, { message: mask(error.message), stack: mask(error.stack ?? "") });
    throw error;
  }
}

function maskFor(...holders: (Pick<Job, "secrets"> | undefined)[]): (text: string) => string {
  return masking(holders.flatMap((holder) => Object.values(holder?.secrets ?? {})));
}

/** What must be equal in outputs and inputs for there to be no update. */
function comparable(properties: Properties): string {
  const hidden = Object.keys(properties).filter((key) => key.startsWith("__") && key !== "__sealed");
  return digestOfValue(without(properties, [...hidden, ...OUTPUTS_ONLY, "status"]));
}

function without(properties: Properties, keys: string[]): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([key]) => !keys.includes(key)));
}
