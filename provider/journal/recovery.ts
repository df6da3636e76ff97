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

/** Reads only. The journal may be in the job's previous store, or made from the stack's state. */
export async function findJournal(
  store: Store,
  jobKey: string,
  previous?: { record: StackRecord; store: Store },
): Promise<Journal> {
  const journal = await Journal.open(store, jobKey);
  if (previous === undefined) return journal;
  const { record } = previous;
  // A store that the job has left may hold an older journal of it.
  const other = previous.store.uri === store.uri ? undefined : await Journal.open(previous.store, jobKey);
  const found = (other && other.sequence > journal.sequence ? [other, journal] : [journal, other]).find(
    (each) => each?.state && knowsAsMuch(each.state, record),
  );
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
    `The stack has deployed '${jobKey}', but ${storeUri} has no current journal of it, so its state cannot be judged. ` +
      "Restore the store, or deploy from the machine that has it. A store on S3 or HDFS serves every machine.",
  );
}

export async function deploymentOf(run: RunRecord, journal: Journal): Promise<Deployment> {
  if (isCopy(journal) && !(await journal.store.has(artifactKey(run.deployment)))) {
    throw lostJournal(journal.jobKey, journal.store.uri);
  }
  return readDeployment(journal.store, run.deployment);
}

/** The small artifacts of the current run, by name. */
export async function textsOf(journal: Journal): Promise<JournalCopy["texts"]> {
  const run = journal.state?.current;
  if (run === undefined) return [];
  const { manifest } = await readDeployment(journal.store, run.deployment);
  const refs = run.phase === "destroyed" ? [run.deployment] : [run.deployment, manifest];
  return Promise.all(refs.map(async (each) => [each.name, String(await readArtifact(journal.store, each))]));
}

/** Brings a journal that was found elsewhere, and what its runs need, into the job's store. */
export async function moveJournal(found: Journal, store: Store): Promise<Journal> {
  if (!isCopy(found) && found.store.uri === store.uri) return found;
  log(isCopy(found) ? "going on from the stack's state" : `copying the journal from ${found.store.uri}`);
  const entries = await found.entries();
  await copyArtifacts(entries, found.store, store);
  const journal = await Journal.open(store, found.jobKey);
  const identify = ({ time, event, jobId }: JournalEntry): string => [time, event, jobId].join();
  const known = new Set((await journal.entries()).map(identify));
  await journal.copy(entries.filter((entry) => !known.has(identify(entry))));
  return journal;
}

function knowsAsMuch(state: JobState, { jobId, journal }: StackRecord): boolean {
  if (jobId !== undefined && !state.recentRuns.includes(jobId)) return false;
  return state.generation >= (journal?.state.generation ?? 0);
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
