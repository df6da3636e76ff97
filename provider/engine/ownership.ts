// A job belongs to one resource of one stack of one backend. The proof is the resource's id, which only that stack has.
import { digestOfValue } from "../digest";
import { Journal } from "../journal/journal";
import { hasJob, UNCLAIMED, type JobState } from "../journal/state";
import { datasetsOf } from "../plan/lineage";
import type { Plan, TableUse } from "../plan/model";
import type { Refusal } from "../rollout/refusal";
import type { JobContext } from "./context";
import type { Session } from "./session";
import type { Declaration, JobSpec } from "./spec";

/** Notes that a program declares the job. A host calls it first, for every job, however little it knows of it. */
export function declare(session: Session, jobKey: string, declaration: Declaration, isDeployed: boolean): void {
  session.declared.set(jobKey, [...(session.declared.get(jobKey) ?? []), { declaration, isDeployed }]);
}

export function sharedKey(session: Session, jobKey: string, declaration: Declaration): Refusal | undefined {
  const other = session.declared.get(jobKey)?.find((each) => !isSameResource(each.declaration, declaration));
  return other && { code: "shared-key", jobKey, holder: other.declaration.resource };
}

/** For a resource that is being created, or whose id is not the owner's. */
export function otherOwner({ key, declaration, policy }: JobSpec, context: JobContext): Refusal | undefined {
  const { state } = context.journal;
  if (state === undefined || !hasJob(state)) return undefined;
  const { jobId } = state.current ?? state.attempt ?? {};
  if (policy.adopt !== undefined && policy.adopt.jobId === jobId) return undefined;
  if (isSameStack(state, declaration)) {
    // Pulumi checks a resource that it replaces twice: as it is, and then as a new one.
    const isReplaced = !context.record && context.session.declared.get(key)?.some(({ isDeployed }) => isDeployed);
    const isRenamed = declaration.hasOwnKey || context.record !== undefined;
    if (isSameResource(state, declaration) ? isUnclaimed(state) || isReplaced : isRenamed) return undefined;
  }
  return { code: "other-owner", jobKey: key, resource: state.resource, stack: state.stack, jobId };
}

export function isOwner(state: JobState | undefined, id: string): boolean {
  return state?.owner === id || state?.owner === UNCLAIMED;
}

/** Keeps a job that was renamed from starting beside its former self. */
export async function twinOf(
  { key, declaration }: JobSpec,
  context: JobContext,
  plan: Plan,
): Promise<Refusal | undefined> {
  const { session, store, journal } = context;
  if (declaration.hasOwnKey || hasJob(journal.state)) return undefined;
  const sinks = sinksOf(plan);
  const others = await session.stackJournals.get(`${store.uri} ${declaration.stack}`, () =>
    Journal.ofStack(store, declaration.stack),
  );
  const twin = others.find(
    ({ jobKey, state }) =>
      jobKey !== key && !session.declared.has(jobKey) && hasJob(state) && state.sinks.some((id) => sinks.includes(id)),
  );
  return twin && { code: "same-sink", jobKey: key, twin: { resource: twin.state.resource, jobKey: twin.jobKey } };
}

/** Where a job writes to nothing that lasts, as with `print`, the names of its tables stand for its sinks. */
export function sinksOf(plan: Plan): string[] {
  const names = (use: TableUse["use"]): string[] =>
    plan.tables.flatMap((table) => (table.use === use ? table.path.join(".") : [])).sort();
  const { writes } = datasetsOf(plan);
  return (writes.length > 0 ? writes.map(({ id }) => id) : [[names("source"), names("sink")]]).map((sink) =>
    digestOfValue(sink).slice(0, 12),
  );
}

/** Its first deploy was interrupted, so no stack has it. Version 0.1 wrote an owner from the start. */
function isUnclaimed({ owner, current, parents }: JobState): boolean {
  return owner === UNCLAIMED || (parents === undefined && current === undefined);
}

function isSameStack(state: JobState, { stack, backend }: Declaration): boolean {
  return state.stack === stack && agree(state.backend, backend);
}

function isSameResource(one: Pick<JobState, "resource" | "parents">, other: Declaration): boolean {
  return one.resource === other.resource && agree(one.parents, other.parents);
}

function agree(one: string | undefined, other: string | undefined): boolean {
  return one === undefined || other === undefined || one === other;
}
