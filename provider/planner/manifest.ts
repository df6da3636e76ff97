import { gzipSync } from "node:zlib";
import type { Migration } from "../verdicts/migrations";
import type { PlanRequest } from "./protocol";

/** What the jar reads through `--deployment`. It is a stored artifact, so a change to it needs a new version. */
export interface Manifest extends Pick<
  PlanRequest,
  "script" | "catalog" | "resources" | "resourceBindings" | "variables" | "defaults" | "config"
> {
  version: 1;
  fingerprint: string;
  /** The uid of each operator, by its id in the plan. */
  uids: Record<string, string>;
}

/** What a launch does with the state that it restores. */
export interface RestoreRequest {
  /** The state is that of a job which something else started. */
  adopt?: boolean;
  /** The uids whose state may stay behind. */
  mayDrop?: string[];
  migrate?: {
    /** Never used for another migration, as the id of the run is. Rewritten state bears it, and is then left alone. */
    id: string;
    /** By the operator's id in the plan. */
    operators: Record<string, Migration>;
  };
}

/** A rollback relaunches the jar of its deployment, so a flag is given only where it is needed. */
export function restoreArguments({ adopt, mayDrop = [], migrate }: RestoreRequest): string[] {
  if (adopt) return ["--adopt"];
  const drops = mayDrop.flatMap((uid) => ["--may-drop", uid]);
  if (migrate === undefined || Object.keys(migrate.operators).length === 0) return drops;
  // On YARN and Kubernetes, arguments pass through Flink's syntax for lists, which eats quotes.
  return [...drops, "--migrate", gzipSync(JSON.stringify(migrate)).toString("base64url")];
}
