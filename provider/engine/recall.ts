// Finding a job's journal, which is not always in the store that the job names.
import { UserError } from "../errors";
import { tell } from "../progress";
import { artifactsOf, readDeployment } from "../journal/deployment";
import { Journal, runsIn, type JournalEntry } from "../journal/journal";
import { observe, type Surroundings } from "../rollout/standing";
import type { JobState } from "../journal/state";
import { artifactKey, putArtifact, readArtifact, refOfText, type ArtifactRef } from "../stores/artifacts";
import { MemoryStore } from "../stores/memory";
import { openStore } from "../stores/open";
import type { Store } from "../stores/store";
import { isLocal } from "../targets/local";
import type { Prior, StackRecord } from "./prior";

/** Reads only. The journal may be in the job's previous store, or made from the stack's state. */
export async function recall(store: Store, jobKey: string, prior: Prior | undefined): Promise<Journal> {
  const journal = await Journal.open(store, jobKey);
  if (prior === undefined) return journal;
  const previousStore = openStore(prior.artifacts);
  // A store that the job has left may hold an older journal of it.
  const other = previousStore.uri === store.uri ? undefined : await Journal.open(previousStore, jobKey);
  const found = (other && other.sequence > journal.sequence ? [other, journal] : [journal, other]).find(
    (each) => each?.state && knowsAsMuch(each.state, prior),
  );
  return (
    found ??
    (prior.record ? fromRecord(jobKey, prior.record, store.uri) : Promise.reject(lostJournal(jobKey, store.uri)))
  );
}

export function isFromRecord(journal: Journal): boolean {
  return journal.store instanceof MemoryStore;
}

export function lostJournal(jobKey: string, storeUri: string): UserError {
  return new UserError(
    `The stack has deployed '${jobKey}', but ${storeUri} has no current journal of it, so its state cannot be judged. ` +
      "Restore the store, or deploy from the machine that has it. A store on S3 or HDFS serves every machine.",
  );
}

/** Only a folder goes missing while its cluster runs on, so only then does the stack's state keep the deployment. */
export function needsFullRecord(store: Store, location: string): boolean {
  return store.uri.startsWith("file:") && !isLocal(location);
}

/** The small artifacts of the current run, by name. */
export async function textsOf(journal: Journal): Promise<StackRecord["texts"]> {
  const ref = journal.state?.current?.deployment;
  if (ref === undefined) return [];
  const { manifest } = await readDeployment(journal.store, ref);
  return Promise.all([ref, manifest].map(async (each) => [each.name, String(await readArtifact(journal.store, each))]));
}

/** Brings a recalled journal, and what its runs need, into the job's store. */
export async function bringHome(recalled: Journal, store: Store): Promise<Journal> {
  if (!isFromRecord(recalled) && recalled.store.uri === store.uri) return recalled;
  tell(isFromRecord(recalled) ? "going on from the stack's state" : `copying the journal from ${recalled.store.uri}`);
  const entries = await recalled.entries();
  await copyArtifacts(entries, recalled.store, store);
  const journal = await Journal.open(store, recalled.jobKey);
  const known = new Set((await journal.entries()).map(({ time }) => time));
  await journal.copy(entries.filter(({ time }) => !known.has(time)));
  return journal;
}

function knowsAsMuch(state: JobState, { jobId, record }: Prior): boolean {
  if (jobId !== undefined && !state.recentRuns.includes(jobId)) return false;
  return state.generation >= (record?.state.generation ?? 0);
}

async function fromRecord(jobKey: string, { state, texts }: StackRecord, uri: string): Promise<Journal> {
  const memory = new MemoryStore(uri);
  for (const [name, text] of texts) await memory.create(artifactKey(refOfText(name, text)), Buffer.from(text));
  const journal = await Journal.open(memory, jobKey);
  await journal.append("recovered", state, { jobId: state.current?.jobId, release: state.current?.release });
  return journal;
}

/** A stack's state may be stale, so a deploy goes on from it only if the cluster agrees. */
export async function confirmWithCluster(journal: Journal, around: Surroundings): Promise<void> {
  const { jobKey, store } = journal;
  const run = isFromRecord(journal) ? journal.state?.current : undefined;
  if (run === undefined || run.bounded || (run.phase !== "running" && run.phase !== "stopping")) return;
  // A job that was stopped or is gone may have a successor, which only the lost journal knows.
  const { status } = await observe(run, around);
  if (["absent", "finished", "cancelled"].includes(status)) throw lostJournal(jobKey, store.uri);
}

async function copyArtifacts(entries: JournalEntry[], from: Store, to: Store): Promise<void> {
  const deployments = (each: JournalEntry[]): Map<string, ArtifactRef> =>
    new Map(runsIn(each).map(({ deployment }) => [deployment.digest, deployment]));
  const needed = deployments(entries.slice(-1));
  for (const ref of deployments(entries).values()) {
    if (!(await from.has(artifactKey(ref)))) continue;
    // Earlier deployments are kept for their plans, against which a `restoreFrom` is judged.
    const parts = needed.has(ref.digest) ? artifactsOf(await readDeployment(from, ref)) : [];
    for (const each of [...parts, ref]) {
      if (await from.has(artifactKey(each))) await putArtifact(to, each, () => readArtifact(from, each));
    }
  }
}
