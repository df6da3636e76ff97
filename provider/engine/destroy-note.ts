// A destroyed job is in no stack, and its store may be gone. A note beside its savepoint lets a later deploy judge it.
import { messageOf, UserError } from "../errors";
import { readDeployment, RECORD_NAME } from "../journal/deployment";
import { JOURNAL_COPY_VERSION, journalCopySchema, type JournalCopy } from "../journal/stack-record";
import { parseStored } from "../journal/stored";
import { log } from "../progress";
import type { StateDirectories } from "../rollout/state-directories";
import type { LeftState } from "../rollout/unknown-runs";
import { refOfText } from "../stores/artifacts";
import type { JobContext } from "./context";

function keyOf(jobId: string): string {
  return `destroyed-${jobId}.json`;
}

export async function leaveNote({ journal, openState }: JobContext): Promise<void> {
  const { state } = journal;
  const run = state?.current;
  if (state === undefined || run?.directories === undefined || run.resumeFrom === undefined) return;
  try {
    // A path that only the cluster has must not be made here.
    if (!(await openState(run.resumeFrom.path).has("_metadata"))) return;
    // Its launch options may hold typed passwords.
    const text = JSON.stringify({ ...(await readDeployment(journal.store, run.deployment)), config: {} });
    const current = { ...run, deployment: refOfText(RECORD_NAME, text) };
    const note: JournalCopy = {
      version: JOURNAL_COPY_VERSION,
      state: { ...state, current },
      texts: [[RECORD_NAME, text]],
    };
    await openState(run.directories.savepoints).create(keyOf(run.jobId), Buffer.from(JSON.stringify(note)));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    log(`only ${journal.store.uri} can say what that state holds, so keep it: ${messageOf(error)}`);
  }
}

/** The latest note that one of these runs has left. */
export async function findNote(
  { openState }: JobContext,
  { savepoints }: StateDirectories,
  left: LeftState[],
): Promise<JournalCopy | undefined> {
  const notes: JournalCopy[] = [];
  for (const key of new Set(left.map(({ jobId }) => keyOf(jobId)))) {
    const text = await openState(savepoints).read(key);
    if (text !== undefined) notes.push(parseStored(journalCopySchema, String(text), `${savepoints}/${key}`));
  }
  return notes.sort((a, b) => b.state.generation - a.state.generation)[0];
}
