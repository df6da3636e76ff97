import { UserError } from "../errors";
import { folderOf } from "../journal/journal";

export const CHECKPOINT_DIRECTORY = "execution.checkpointing.dir";
export const SAVEPOINT_DIRECTORY = "execution.checkpointing.savepoint-dir";

export interface StateDirectories {
  checkpoints: string;
  savepoints: string;
}

interface Candidates {
  jobKey: string;
  /** The job's own options, under their current names. */
  jobConfig: Record<string, string>;
  stateDir: string | undefined;
  clusterConfig: Record<string, string>;
  storeUri: string;
}

export function stateDirectories({
  jobKey,
  jobConfig,
  stateDir,
  clusterConfig,
  storeUri,
}: Candidates): StateDirectories {
  const below = (root: string | undefined, kind: string): string | undefined =>
    root && `${withoutFinalSlash(root)}/${folderOf(jobKey)}/${kind}`;
  const ofCluster = {
    checkpoints: clusterConfig[CHECKPOINT_DIRECTORY] ?? clusterConfig["state.checkpoints.dir"],
    savepoints: clusterConfig[SAVEPOINT_DIRECTORY] ?? clusterConfig["state.savepoints.dir"],
  };
  const inStore = storeUri.startsWith("file:") ? undefined : `${storeUri}/state`;
  const ownCheckpoints = jobConfig[CHECKPOINT_DIRECTORY];
  const ownSavepoints = jobConfig[SAVEPOINT_DIRECTORY];

  const checkpoints =
    ownCheckpoints ??
    below(stateDir ?? ofCluster.checkpoints ?? ofCluster.savepoints ?? inStore ?? ownSavepoints, "checkpoints");
  const savepoints =
    ownSavepoints ??
    below(stateDir ?? ofCluster.savepoints ?? ofCluster.checkpoints ?? inStore ?? ownCheckpoints, "savepoints");
  if (checkpoints === undefined || savepoints === undefined) {
    throw new UserError(
      "The job has nowhere to keep its state. Set stateDir (or flinksql:stateDir in the stack's configuration) to " +
        "a directory that the whole cluster can write to, such as s3://bucket/state.",
    );
  }
  return { checkpoints: withoutFinalSlash(checkpoints), savepoints: withoutFinalSlash(savepoints) };
}

function withoutFinalSlash(uri: string): string {
  return uri.replace(/\/+$/, "");
}
