import { gzipSync } from "node:zlib";
import type { Overrides } from "../connectors/history";
import type { Migration } from "../verdicts/migrations";
import type { Gate } from "../verdicts/rebuild";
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
  /** Only for the shadow of a rebuild, which always has the jar that wrote this. */
  earlier?: EarlierSql[];
}

/** SQL that the job once ran, whose keys a rebuild deletes unless the new SQL gives them. */
export interface EarlierSql extends Manifest, Pick<HistoryRequest, "sourceOptions"> {
  /** By the full name of a table that it writes, the new plan's sink node. */
  sinks: Record<string, number>;
}

/** For a replay, the shadow of a rebuild, and the job that takes over from it. */
export interface HistoryRequest {
  /** By the table's full name. */
  sourceOptions?: Record<string, Overrides>;
  /** By node. A trial refuses a source that has lost some of its history. */
  sources?: Record<number, SourceRequest>;
  /** `replayFrom`, in milliseconds. At 0, nothing is refused. */
  from?: number;
  /** The old job's state. */
  snapshot?: string;
  /** Of the tasks that read a folder, all but one rest, so that its files are read in order. */
  oneReader?: boolean;
  /** A trial drops the replication slots whose names begin with this. */
  dropSlots?: string;
  /** A trial makes those of the job's own slots that are missing. */
  createSlots?: boolean;
  gates?: Gate[];
  /** The nodes of a shadow's aggregates that need not pass on every update. */
  muted?: number[];
  /** The first earlier SQL goes on from `snapshot`, and the aggregates at these nodes of it begin with all their rows. */
  resumed?: number[];
  /** Where the old job's savepoints appear, for sources that halt at their positions. */
  savepoints?: string;
  /** The gates write what they hold. Without it, the job has no sinks. */
  open?: boolean;
}

export interface SourceRequest {
  /** Its name in the script. */
  table: string;
  canStartAtTime: boolean;
  /** The time from which it then reads. */
  from?: number;
  /** Of the old job's sources over the same table. */
  oldUids: string[];
  /** Those that its oldest rows may lack, and how its JSON holds a row. */
  newColumns?: { names: string[]; json: "rows" | "changes" };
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
  return [...drops, "--migrate", packed(migrate)];
}

export function historyArguments(request: HistoryRequest): string[] {
  return ["--history", packed(request)];
}

/** On YARN and Kubernetes, arguments pass through Flink's syntax for lists, which eats quotes. */
function packed(value: object): string {
  return gzipSync(JSON.stringify(value)).toString("base64url");
}
