// What the journal knows of a job. It is stored, so a change to it needs a migration.
import { z } from "zod";
import { artifactRefSchema } from "../stores/artifacts";

const restorePointSchema = z.object({ path: z.string(), kind: z.enum(["savepoint", "checkpoint"]) });
export type RestorePoint = z.infer<typeof restorePointSchema>;

const runSchema = z.object({
  jobId: z.string(),
  location: z.string(),
  deployment: artifactRefSchema,
  release: z.string(),
  /** Covers all that a restart would change. */
  revision: z.string(),
  flinkVersion: z.string(),
  mode: z.enum(["streaming", "batch"]),
  bounded: z.boolean(),
  /** Absent for a batch job, which has no state to keep. */
  directories: z.object({ checkpoints: z.string(), savepoints: z.string() }).optional(),
  /** Its checkpoints outlive a cancellation. */
  retainsCheckpoints: z.boolean(),
  restoredFrom: z.string().optional(),
  /** The `restoreFrom` input as of this run. It applies only when it differs from this. */
  restoreRequest: z.string().optional(),
  /** Someone else started it, so its state has Flink's or the launcher's operator ids. */
  foreign: z.boolean().optional(),
});
export type RunRecord = z.infer<typeof runSchema>;

const currentRunSchema = runSchema.extend({
  phase: z.enum(["running", "stopping", "stopped", "suspended", "finished", "destroyed"]),
  /** Where the stop that was asked for writes its savepoint. */
  stopDirectory: z.string().optional(),
  resumeFrom: restorePointSchema.optional(),
});
export type CurrentRun = z.infer<typeof currentRunSchema>;

export const jobStateSchema = z.object({
  /** The id of the resource that may stop the job. */
  owner: z.string(),
  /** That resource's project and stack, and its name. */
  stack: z.string(),
  resource: z.string(),
  /** Counts the runs ever started. New operator uids carry it, so none is used twice. */
  generation: z.number(),
  /** The run that holds the job's state. */
  current: currentRunSchema.optional(),
  /** A run that was started from `current`'s state and is not known to have completed a checkpoint. */
  attempt: runSchema.optional(),
  /** The latest job ids, by which a stack's state and the journal recognise each other. */
  recentRuns: z.array(z.string()),
  /** The latest releases that have succeeded, oldest first. */
  releases: z.array(z.string()),
  /** Digests of what the job writes to. */
  sinks: z.array(z.string()),
  /** The catalog changes that have run, and the last release that ran any. */
  applied: z
    .object({ release: z.string(), statements: z.array(z.object({ digest: z.string(), repeats: z.boolean() })) })
    .optional(),
});
export type JobState = z.infer<typeof jobStateSchema>;

export type Ownership = Pick<JobState, "owner" | "stack" | "resource" | "sinks">;

export function initialState(ownership: Ownership): JobState {
  return { ...ownership, generation: 0, recentRuns: [], releases: [] };
}

/** Something has been started, and not destroyed. */
export function hasJob(state: JobState | undefined): boolean {
  return state?.attempt !== undefined || (state?.current !== undefined && state.current.phase !== "destroyed");
}

export function withLatest(list: string[], item: string): string[] {
  return [...list.filter((each) => each !== item), item].slice(-100);
}

/** A run without what is known of its end, as the start of another run's record. */
export function recordOf(run: RunRecord): RunRecord {
  return runSchema.parse(run);
}
