// Keeps a new resource from starting beside, or taking over, a job that is not its own.
import { digestOfValue } from "../digest";
import { UserError } from "../errors";
import { Once } from "../once";
import { datasetsOf } from "../plan/lineage";
import type { Plan, TableUse } from "../plan/model";
import { Journal, type JournalEntry } from "../journal/journal";
import { hasJob } from "../journal/state";
import type { Case } from "./assess";

const deployedBefore = new Once<JournalEntry[]>();
/** Jobs that the program has declared so far, none of which can be a new job's former self. */
const declared = new Set<string>();

/** Where a job writes to nothing that lasts, as with `print`, the names of its tables stand for its sinks. */
export function sinksOf(plan: Plan): string[] {
  const names = (use: TableUse["use"]): string[] =>
    plan.tables.flatMap((table) => (table.use === use ? table.path.join(".") : [])).sort();
  const { writes } = datasetsOf(plan);
  return (writes.length > 0 ? writes.map(({ id }) => id) : [[names("source"), names("sink")]]).map((sink) =>
    digestOfValue(sink).slice(0, 12),
  );
}

export async function refuseTwin({ job, prior, site, journal }: Case, plan: Plan): Promise<void> {
  declared.add(job.jobKey);
  if (prior !== undefined) return;
  const { state } = journal;
  if (state !== undefined && hasJob(state)) {
    if (state.stack === job.stack && (state.resource === job.name || job.arguments.jobKey !== undefined)) return;
    throw new UserError(
      `The key '${job.jobKey}' belongs to '${state.resource}' in ${state.stack}. Give this job another jobKey.`,
    );
  }
  if (job.arguments.jobKey !== undefined) return;

  const sinks = sinksOf(plan);
  const others = await deployedBefore.get(`${site.store.uri} ${job.stack}`, () =>
    Journal.ofStack(site.store, job.stack),
  );
  const twin = others.find(
    ({ jobKey, state }) => !declared.has(jobKey) && hasJob(state) && state.sinks.some((sink) => sinks.includes(sink)),
  );
  if (twin === undefined) return;
  throw new UserError(
    `This is a new job, and '${twin.state.resource}' already writes to the same sink.\n` +
      `If it is that job renamed, keep its state with aliases: [{ name: ${JSON.stringify(twin.state.resource)} }] or ` +
      `with jobKey: ${JSON.stringify(twin.jobKey)}.\nIf both are meant to run, say so with jobKey: ${JSON.stringify(job.jobKey)}.`,
  );
}
