import { UserError } from "../errors";
import type { SlotSize } from "../plan/model";

/** One execution of a job. The provider picks the id, and records it, before anything starts. */
export interface Run {
  jobKey: string;
  jobId: string;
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
}

export interface Snapshot {
  path: string;
  /** Flink's checkpoint counter, which savepoints share. */
  id: number;
}

/** `absent` means that the target answered and does not know the run. No answer is a `UserError`. */
export type Observation =
  | { status: "absent" }
  | {
      /** `running` means every task runs or has finished. `starting` is also a cluster that is coming up. */
      status: "starting" | "running" | "restarting" | "finished" | "cancelled" | "failed";
      /** Checkpoints and savepoints that this run has completed. */
      completedSnapshots: number;
      /** The newest of them that can be restored. */
      latest?: Snapshot;
      /** Flink's root cause of the last failure. */
      failure?: string;
      /** It has completed no snapshot since that failure, so it may be in a restart loop. */
      failedSinceSnapshot?: boolean;
      webUrl?: string;
    };

/** Flink has given a savepoint up, so it cannot complete later and end the job then. */
export class SavepointFailed extends UserError {}

export interface Target {
  /** Tells two clusters apart and names one to the user. It is stored, so it holds no credential. */
  readonly location: string;
  /** Changes nothing. Refuses a store that the cluster could not read from. */
  describe(storeUri: string): Promise<ClusterFacts>;
  /** Changes nothing. */
  observe(run: Run): Promise<Observation>;
  /** Changes nothing. The descriptions of a running job's vertices, to compare with a plan. */
  describeVertices(run: Run): Promise<string[]>;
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
  savepoint(run: Run, options: { directory: string; stop: boolean; timeoutMs: number }): Promise<string>;
  /** Ends the run without a savepoint, keeps its retained checkpoints, and returns when it has ended. */
  cancel(run: Run): Promise<void>;
  /** Where a submission can outlast the deploy that sent it: makes sure that an absent run cannot start later. */
  forestall?(run: Run): Promise<void>;
  /** Frees what an ended run still holds, such as its cluster. Never removes state. */
  release(run: Run): Promise<void>;
}
