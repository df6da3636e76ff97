import { UserError } from "../errors";
import { openStoreAt } from "../stores/open";
import type { StoreSettings } from "../stores/settings";
import type { Store } from "../stores/store";
import type { Observation, Snapshot } from "../targets/target";
import type { CurrentRun, RestorePoint, RunRecord } from "../journal/state";

// A snapshot's metadata starts with a magic number and a format version, four bytes each.
const CHECKPOINT_ID_OFFSET = 8;

/** The newest state of a run, from the cluster or, since a cluster forgets, from the state directory. */
export async function newestState(
  run: RunRecord & Pick<CurrentRun, "stopDirectory">,
  observation: Observation,
  connection: StoreSettings,
): Promise<RestorePoint | undefined> {
  const known = observation.status === "absent" ? undefined : observation.latest;
  const stored = await storedSnapshots(run, connection).catch((error) => {
    // The cluster's word is enough where only the cluster can reach the directory.
    if (error instanceof UserError && observation.status !== "absent") return [];
    throw error;
  });
  const [newest] = [...(known ? [known] : []), ...stored].sort((a, b) => b.id - a.id);
  return newest && restorePointAt(newest.path);
}

export function restorePointAt(path: string): RestorePoint {
  return { path, kind: /\/chk-\d+(\/_metadata)?\/?$/.test(path) ? "checkpoint" : "savepoint" };
}

async function storedSnapshots(
  { directories, jobId, stopDirectory }: RunRecord & Pick<CurrentRun, "stopDirectory">,
  connection: StoreSettings,
): Promise<Snapshot[]> {
  const folders = [directories && `${directories.checkpoints}/${jobId}`, stopDirectory].flatMap((each) => each ?? []);
  const readable = folders.filter((folder) => /^(\/|file:|s3[ap]?:|hdfs:)/i.test(folder));
  return (await Promise.all(readable.map((folder) => snapshotsIn(folder, connection)))).flat();
}

async function snapshotsIn(folder: string, connection: StoreSettings): Promise<Snapshot[]> {
  const store = openStoreAt(folder, connection);
  const found: Snapshot[] = [];
  for (const name of await store.list("")) {
    const id = await idIfComplete(store, name);
    if (id !== undefined) found.push({ id, path: `${folder}/${name}` });
  }
  return found;
}

/** Flink writes `_metadata` last, and all at once. */
async function idIfComplete(store: Store, name: string): Promise<number | undefined> {
  const checkpoint = /^chk-(\d+)$/.exec(name)?.[1];
  if (checkpoint !== undefined) return (await store.has(`${name}/_metadata`)) ? Number(checkpoint) : undefined;
  const metadata = name.startsWith("savepoint-") ? await store.read(`${name}/_metadata`) : undefined;
  return metadata && Number(metadata.readBigInt64BE(CHECKPOINT_ID_OFFSET));
}
