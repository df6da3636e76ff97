import { UserError } from "../errors";
import type { SlotSize } from "../plan/model";
import type { StoreSettings } from "../stores/settings";

/** A place beside a job's usual one, where a second run of it may live. */
export type Slot = "shadow";

/** One execution of a job. The provider picks the id, and records it, before anything starts. */
export interface Run {
  jobKey: string;
  jobId: string;
  /** Marks and names are made from the key and the slot. A target lets one run live in each slot. */
  slot?: Slot;
}

export interface Artifact {
  /** A file name, such as `udfs.jar`. */
  name: string;
  digest: string;
  /** Where the store holds it, as Flink reads it. */
  uri: string;
  read(): Promise<Buffer>;
}

/** All that a target needs to start a run. */
export interface Launch extends Run {
  flinkVersion: string;
  /** The Flink options in force, under their current names. The jar sets the job's own; a new cluster needs them too. */
  config: Record<string, string>;
  bootstrap: Artifact;
  /** For the jar's `--deployment`. */
  manifest: Artifact;
  dependencies: Artifact[];
  /** Further arguments for the jar. They hold no secret. */
  arguments: string[];
  secrets: Record<string, string>;
  /** A group without a size takes the cluster's default slots. */
  slots: { count: number; size?: SlotSize }[];
}

export interface ClusterFacts {
  /** Absent if the target starts whichever version it is asked for. */
  flinkVersion?: string;
  /** The options that a job gets from the cluster. */
  config: Record<string, string>;
  /** The cluster starts without the job, so the job's cluster options cannot apply. */
  shared: boolean;
  /** For a cluster that starts with the job: a digest of the settings, such as an image, whose change restarts it. */
  revision?: string;
  /** Tasks may run on other machines than this one. */
  distributed: boolean;
  /** For a cluster on this machine: where it is found. */
  machine?: { dataFolder: string; clusterFolder: string };
  /** Where print sinks write, if that is a file of this machine. */
  outputFile?: string;
}

export interface Snapshot {
  path: string;
  /** Flink's checkpoint counter, which savepoints share. */
  id: number;
}

/** Times are milliseconds since 1970 on the cluster's clock, so compare them only with each other. */
export interface RunHistory {
  now: number;
  restarts: number;
  /** Newest first. Flink remembers the last 16. */
  failureTimes: number[];
  /** Absent for a job that takes none. `lastStartedAt` is of the newest that completed. */
  checkpoints?: { failed: number; lastStartedAt?: number };
}

export interface Failure {
  /** On the cluster's clock. Absent if the failure is not Flink's own, such as a container's. */
  time?: number;
  /** The root cause, whole, with secrets masked. */
  cause: string;
  task?: string;
  /** The whole stack trace, with secrets masked. */
  trace?: string;
}

/** Counts start again at each restart, and are as old as the cluster's `metrics.fetcher.update-interval`. */
export interface Progress {
  rowsRead: number;
  /** The rows that each sink has been handed, which it may not have written yet. */
  sinks: { name: string; rows: number }[];
  /** For sources that tell. */
  rowsBehind?: number;
  millisBehind?: number;
  /** For the shadow of a rebuild: the time, on the cluster's clock, up to which it has read all input, and roughly what share. */
  history?: { upTo: number; share: number };
}

/** How fast a run's sources read, and how far behind they are, as far as they tell. */
export interface Flow extends Pick<Progress, "rowsBehind" | "millisBehind"> {
  /** Over the last minute. */
  rowsPerSecond?: number;
}

export interface Report {
  seen: Observation;
  flow?: Flow;
}

/** One chain of operators, over the last minute. */
export interface VertexLoad extends Flow {
  /** As Flink shows it: `GroupAggregate[5] -> Calc[6]`. */
  name: string;
  /** Since its tasks were last deployed. */
  ageMs: number;
  /** For each task that tells, the share of its time from 0 to 1. */
  busy: number[];
  backPressured: number[];
  /** In the latest checkpoint. */
  stateBytes?: number;
}

export interface Load {
  vertices: VertexLoad[];
  /** Flink's name for it, such as `HashMapStateBackend`. */
  stateBackend?: string;
}

/** A job that has not ended, whoever started it. */
export interface FoundJob {
  jobId: string;
  name: string;
  /** Or why they cannot be read. */
  vertices: { description: string; parallelism: number }[] | string;
  flinkVersion?: string;
  /** On Kubernetes: the settings of the target that its deployment stands for. */
  kubernetes?: { name: string; image?: string; serviceAccount?: string };
}

export type SavepointFormat = "canonical" | "native";

export interface SavepointOptions {
  directory: string;
  stop: boolean;
  timeoutMs: number;
  /** See `savepointFormat`. */
  format?: SavepointFormat;
}

/** `absent` means that the target answered and does not know the run. No answer is a `UserError`. */
export type Observation =
  | { status: "absent" }
  | {
      /** `running` means every task runs or has finished. `starting` is also a cluster that is coming up. */
      status: "starting" | "running" | "restarting" | "finished" | "cancelled" | "failed";
      /** Some of its tasks have their slots, and are loading their state. */
      isRestoring?: boolean;
      /** Checkpoints and savepoints that this run has completed. */
      completedSnapshots: number;
      /** The newest of them that can be restored. */
      latest?: Snapshot;
      /** What it last started from, which may be another run's. */
      restored?: Snapshot;
      /** Flink's root cause of the last failure, whole, with secrets masked. */
      failure?: string;
      /** It has completed no snapshot since that failure, so it may be in a restart loop. */
      failedSinceSnapshot?: boolean;
      /** Absent while no JobManager knows the job. */
      history?: RunHistory;
      webUrl?: string;
    };

export function hasNotEnded({ status }: Observation): boolean {
  return status === "starting" || status === "running" || status === "restarting";
}

/** Flink has given a savepoint up, so it cannot complete later and end the job then. */
export class SavepointFailed extends UserError {}

export interface Target {
  /** Tells two clusters apart and names one to the user. It is stored, so it holds no credential. */
  readonly location: string;
  /** Changes nothing. Refuses a store that the cluster could not read from. */
  describe(storeUri: string): Promise<ClusterFacts>;
  /** Changes nothing. */
  observe(run: Run): Promise<Observation>;
  /** Changes nothing. As `observe`, but it may be seconds old, and is cheap enough to ask of every job at once. */
  report(run: Run): Promise<Report>;
  /** Changes nothing. The runs of a key that have not ended, in every slot, found by their marks alone. */
  liveRuns(jobKey: string): Promise<Run[]>;
  /** Changes nothing. `undefined` until all of the run's tasks have reported. */
  progress(run: Run): Promise<Progress | undefined>;
  /** Changes nothing. How hard a running job's tasks work. */
  load(run: Run): Promise<Load>;
  /** Changes nothing. Absent where a target cannot list the jobs of others. */
  jobs?(): Promise<FoundJob[]>;
  /** Changes nothing. The failures that the cluster remembers of a run, newest first. */
  logs(run: Run): Promise<Failure[]>;
  /** Changes nothing. The descriptions of a running job's vertices, to compare with a plan. */
  describeVertices(run: Run): Promise<string[]>;
  /** Changes nothing and asks nobody. Refuses a launch that the cluster would, so that a preview fails. */
  check?(launch: Launch): void;
  /**
   * Does all that can fail while `replacing` still runs: uploads, a trial of the plan, a capacity check.
   * With `restoreFrom`, the trial also checks that its state maps to the plan.
   */
  prepare(launch: Launch, options: { replacing?: Run; restoreFrom?: string }): Promise<void>;
  /** Starts the run, and returns once `observe` can see it. Repeating it starts no second copy. */
  start(launch: Launch, restoreFrom: string | undefined): Promise<void>;
  /** Asks for a checkpoint now, without waiting for it. */
  requestCheckpoint(run: Run): Promise<void>;
  /** Takes a savepoint under `directory` and gives its path. With `stop`, the run has ended on return. */
  savepoint(run: Run, options: SavepointOptions): Promise<string>;
  /** Ends the run without a savepoint, keeps its retained checkpoints, and returns when it has ended. */
  cancel(run: Run): Promise<void>;
  /** Where a submission can outlast the deploy that sent it: makes sure that an absent run cannot start later. */
  fence?(run: Run): Promise<void>;
  /** Frees what an ended run still holds, such as its cluster. Never removes state. `state` is how its files are reached. */
  release(run: Run, state?: { connection: StoreSettings; checkpoints?: string }): Promise<void>;
}
