// Translates between a stack record and the hidden properties that hold it.
import { gunzipSync, gzipSync } from "node:zlib";
import type { Assessment } from "../../../engine/assess";
import type { JobContext } from "../../../engine/context";
import { withApplied } from "../../../engine/planning";
import { knownSecrets, targetSettingsOf, type JobSpec } from "../../../engine/spec";
import { secretsUsed } from "../../../journal/deployment";
import type { Journal } from "../../../journal/journal";
import { isCopy, textsOf } from "../../../journal/recovery";
import { JOURNAL_COPY_VERSION, journalCopySchema, sealedSchema, shownSchema } from "../../../journal/stack-record";
import type { JournalCopy, Sealed, StackRecord } from "../../../journal/stack-record";
import { initialState, UNCLAIMED } from "../../../journal/state";
import { parseStored } from "../../../journal/stored";
import type { Plan } from "../../../plan/model";
import { isLocal } from "../../../targets/local";
import type { Properties } from "../lifecycle";

/** Reads old inputs or outputs. A resource that is being created has none. */
export function stackRecordOf(olds: Properties): StackRecord | undefined {
  if (typeof olds.__sealed !== "string") return undefined;
  const name = "The job's entry in the stack's state";
  const sealed = parseStored(sealedSchema, olds.__sealed, name);
  const packed =
    typeof olds.__record === "string" && olds.__record !== "" ? Buffer.from(olds.__record, "base64") : undefined;
  return {
    ...shownSchema.parse(olds),
    ...sealed,
    journal: packed && parseStored(journalCopySchema, String(gunzipSync(packed)), name),
  };
}

export function sealedInput({ declaration: { stack, resource }, placement, bundle }: JobSpec, plan: Plan): string {
  const [target, secrets] = [targetSettingsOf(placement), secretsUsed(plan, knownSecrets(bundle))];
  return JSON.stringify({
    version: 1,
    stack,
    resource,
    target,
    artifacts: placement.artifacts,
    secrets,
  } satisfies Sealed);
}

export async function recordOutputs(journal: Journal): Promise<Properties> {
  const { state } = journal;
  const run = state?.attempt ?? state?.current;
  const texts = run && needsTexts(journal, run.location) ? await textsOf(journal) : [];
  return {
    __record: state && pack({ state, texts }),
    __recordedAt: isCopy(journal) ? undefined : journal.sequence,
    __review: undefined,
  };
}

/** The next `check` gets these inputs but no outputs, so they say how the job will stand after the update. */
export async function expectedRecord(
  { declaration: { stack, resource }, policy }: JobSpec,
  { journal, record }: JobContext,
  { pending, planned, run, decision }: Assessment,
): Promise<string | undefined> {
  if (!needsTexts(journal, run.location)) return undefined;
  const state = journal.state ?? initialState({ owner: UNCLAIMED, stack, resource });
  if (pending === undefined) {
    const current = state.current && {
      ...state.current,
      phase: decision.kind === "suspend" ? "suspended" : state.current.phase,
      restoreRequest: policy.restoreFrom && state.current.restoreRequest,
      failure: undefined,
    };
    return pack({ state: { ...state, current }, texts: await textsOf(journal) });
  }
  // Pulumi stores the inputs of a create that fails, and an unconfirmed run may turn out to be all that is needed.
  const isCertain = record !== undefined && state.attempt === undefined;
  const { catalogChanges } = planned.plan;
  const expected = {
    ...state,
    generation: pending.deployment.generation,
    current: { ...pending.run, jobId: "", phase: "running" as const },
    attempt: undefined,
    applied: catalogChanges.length > 0 ? withApplied(planned.applied, planned.release, catalogChanges) : state.applied,
  };
  return pack({ state: expected, texts: pending.texts, before: isCertain ? undefined : state.generation });
}

/** Only a folder goes missing while its cluster runs on, so only then does the stack's state keep the deployment. */
function needsTexts({ store }: Journal, location: string): boolean {
  return store.uri.startsWith("file:") && !isLocal(location);
}

function pack({ state, ...rest }: Omit<JournalCopy, "version">): string {
  const brief = { ...state, releases: state.releases.slice(-20) };
  return gzipSync(JSON.stringify({ version: JOURNAL_COPY_VERSION, state: brief, ...rest })).toString("base64");
}
