// Finding a job's journal, which is not always in the store that the job names.
import { UserError } from "../errors";
import { log } from "../progress";
import { artifactKey, putArtifact, readArtifact, refOfText, type ArtifactRef } from "../stores/artifacts";
import { MemoryStore } from "../stores/memory";
import type { Store } from "../stores/store";
import { artifactsOf, readDeployment, type Deployment } from "./deployment";
import { Journal, runsIn, type JournalEntry } from "./journal";
import type { JournalCopy, StackRecord } from "./stack-record";
import type { JobState, RunRecord } from "./state";

/** Holds a journal that was made from a copy. A preview may read it, but must not write it anywhere. */
class CopyStore extends MemoryStore {}

/** Reads only. The journal may be in the job's previous store, in one that it has moved to, or in the stack's state. */
export async function findJournal(
  home: Journal,
  openStoreAt: (uri: string) => Store,
  previous?: { record: StackRecord; store: Store },
): Promise<Journal> {
  const { jobKey, store } = home;
  const journal = await follow(home, openStoreAt);
  if (previous === undefined) return journal ?? Promise.reject(lostJournal(jobKey, store.uri));
  const { record } = previous;
  // A store that the job has left may hold an older journal of it.
  const other =
    previous.store.uri === store.uri
      ? undefined
      : await follow(await Journal.open(previous.store, jobKey), openStoreAt);
  const found = [journal, other]
    .flatMap((each) => (each?.state && knowsAsMuch(each.state, record) ? each : []))
    .sort((a, b) => (b.state?.generation ?? 0) - (a.state?.generation ?? 0) || b.sequence - a.sequence)[0];
  if (found !== undefined) return found;
  if (record.journal === undefined) throw lostJournal(jobKey, store.uri);
  return journalFrom(record.journal, jobKey, store.uri);
}

export async function journalFrom({ state, texts }: JournalCopy, jobKey: string, storeUri: string): Promise<Journal> {
  const memory = new CopyStore(storeUri);
  for (const [name, text] of texts) await memory.create(artifactKey(refOfText(name, text)), Buffer.from(text));
  const journal = await Journal.open(memory, jobKey);
  await journal.append("recovered", state, { jobId: state.current?.jobId, release: state.current?.release });
  return journal;
}

/** It was made from a copy, so a later deploy may have left it behind. */
export function isCopy(journal: Journal): boolean {
  return journal.store instanceof CopyStore;
}

export function lostJournal(jobKey: string, storeUri: string): UserError {
  return new UserError(
    `'${jobKey}' has been deployed, but ${storeUri} has no current journal of it, so its state cannot be judged. ` +
      "Restore the store, or deploy from the machine that has it. A store on S3 or HDFS serves every machine.",
  );
}

export async function deploymentOf(run: RunRecord, journal: Journal): Promise<Deployment> {
  if (isCopy(journal) && !(await journal.store.has(artifactKey(run.deployment)))) {
    throw lostJournal(journal.jobKey, journal.store.uri);
  }
  return readDeployment(journal.store, run.deployment);
}

/** The small artifacts of the runs that may hold the job's state, by name. */
export async function textsOf({ state, store }: Journal): Promise<JournalCopy["texts"]> {
  const refs: ArtifactRef[] = [];
  for (const run of [state?.current, state?.attempt]) {
    if (run === undefined || !(await store.has(artifactKey(run.deployment)))) continue;
    const { manifest } = await readDeployment(store, run.deployment);
    refs.push(run.deployment, ...((await store.has(artifactKey(manifest))) ? [manifest] : []));
  }
  return Promise.all(refs.map(async (ref) => [ref.name, String(await readArtifact(store, ref))]));
}

/**
 * Brings a journal that was found elsewhere, and what its runs need, into the one in the job's store. Until a deploy succeeds, the
 * stack names the old store. So wherever this is cut short, each of the two is either current or points to the other.
 */
export async function moveJournal(found: Journal, journal: Journal): Promise<Journal> {
  const { state } = found;
  const { store } = journal;
  if (state === undefined || (!isCopy(found) && found.store.uri === store.uri)) return found;
  const from = found.store.uri;
  log(isCopy(found) ? "going on from the stack's state" : `copying the journal from ${from}`);
  const entries = await found.entries();
  await copyArtifacts(entries, found.store, store);
  if (isCopy(found)) {
    await journal.copy(entries);
    return journal;
  }
  const identify = ({ time, event, jobId }: JournalEntry): string => [time, event, jobId].join();
  const known = new Set((await journal.entries()).map(identify));
  const unknown = entries.filter((entry) => entry.event !== "moved" && !known.has(identify(entry)));
  await journal.copy(unknown.map((entry) => ({ ...entry, movedTo: from })));
  await journal.append("moved", state, { movedTo: from, message: `from ${from}` });
  await found.append("moved", state, { movedTo: store.uri, message: `to ${store.uri}` });
  await journal.append("claimed", state);
  return journal;
}

/** `undefined` if it has moved to a store that has lost it. */
async function follow(first: Journal, openStoreAt: (uri: string) => Store): Promise<Journal | undefined> {
  const visited = new Set([first.store.uri]);
  let journal = first;
  // Two that point to each other know the same.
  while (journal.movedTo !== undefined && !visited.has(journal.movedTo)) {
    visited.add(journal.movedTo);
    journal = await Journal.open(openStoreAt(journal.movedTo), first.jobKey);
    if (journal.state === undefined) return undefined;
  }
  return journal;
}

function knowsAsMuch(state: JobState, { jobId, journal }: StackRecord): boolean {
  if (jobId !== undefined && !state.recentRuns.includes(jobId)) return false;
  return state.generation >= (journal?.before ?? journal?.state.generation ?? 0);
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
