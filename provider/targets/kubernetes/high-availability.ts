// A run's high-availability files. Its job graph holds its secrets, and the operator deletes only the pointers to it.
import { messageOf } from "../../errors";
import { log } from "../../progress";
import { openStoreAt } from "../../stores/open";
import type { StoreSettings } from "../../stores/settings";
import { markOf } from "../job-id";
import type { Run } from "../target";
import { JOB_ID_LABEL, type FlinkDeployment } from "./status";

export const STORAGE_DIRECTORY = "high-availability.storageDir";

export function defaultStorageDirectory(checkpoints: string): string {
  return `${checkpoints}/ha`;
}

/** A folder for each run, so that it can be removed whole, whoever shares `directory`. */
export function folderOfRun(directory: string, { jobId }: Run): string {
  return `${directory.replace(/\/+$/, "")}/${jobId}`;
}

/** The folders that hold this deployment's files, and no other job's. */
export function foldersOf({ metadata, spec }: FlinkDeployment, run: Run): string[] {
  const directory = spec.flinkConfiguration[STORAGE_DIRECTORY];
  if (typeof directory !== "string" || metadata.labels[JOB_ID_LABEL] !== run.jobId) return [];
  if (String(spec.flinkConfiguration["high-availability.type"]).toLowerCase() === "none") return [];
  if (directory.endsWith(`/${run.jobId}`)) return [directory];
  // Flink files them by the deployment's name, which another namespace may have too. The key's digest is this job's.
  const root = directory.replace(/\/+$/, "");
  const folders = [`${root}/${metadata.name}`, `${root}/job-result-store/${metadata.name}`];
  return folders.filter((folder) => folder.includes(markOf(run.jobKey).slice(0, 8)));
}

/** The run has ended either way, so a failure is only reported. */
export async function removeFolder(uri: string, connection: StoreSettings): Promise<void> {
  const slash = uri.lastIndexOf("/");
  try {
    // Any other path is on the pods' volumes, whatever this machine has there.
    if (!/^(s3[ap]?|hdfs):/i.test(uri)) throw new Error("only S3 and HDFS can be reached from here");
    await openStoreAt(uri.slice(0, slash), connection).remove(uri.slice(slash + 1));
  } catch (error) {
    log(`Delete ${uri} yourself: nothing needs it, and it may hold the job's secrets. (${messageOf(error)})`);
  }
}
