import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../errors";
import { tell } from "../progress";
import type { Observation, Run, Target } from "../targets/target";
import type { RunRecord } from "../journal/state";

const POLL_MS = 200;
const REMINDER_MS = 15_000;
// A job that fails on its first records should do so before it commits, while a rollback is still possible.
const FIRST_CHECKPOINT_DELAY_MS = 1000;
// One failure may be the machine's fault. Not recovering from it is the job's.
const RECOVERY_MS = 10_000;

export type Health = { kind: "running" } | { kind: "finished" } | { kind: "failed"; reason: string };
type Progress = Health | { kind: "waiting"; reason: string };

/** Waits for every task to run and one checkpoint to complete, or for a bounded job to finish. */
export async function awaitHealth(target: Target, run: Run & RunRecord, deadlineSeconds: number): Promise<Health> {
  const start = Date.now();
  let [told, toldAt] = ["", 0];
  let failingSince: number | undefined;
  let [checkpointAt, checkpointDelay] = [Infinity, FIRST_CHECKPOINT_DELAY_MS];
  for (; ; await sleep(POLL_MS)) {
    const observation = await target.observe(run).catch(keepUserError);
    const now = Date.now();
    const progress: Progress =
      observation instanceof UserError
        ? { kind: "waiting", reason: observation.message }
        : progressOf(observation, run);
    if (progress.kind !== "waiting") return progress;

    const seen = observation instanceof UserError || observation.status === "absent" ? undefined : observation;
    if (now - start > deadlineSeconds * 1000) {
      // A long batch job is not a broken one.
      if (run.mode === "batch" && seen?.status === "running") return { kind: "running" };
      return { kind: "failed", reason: seen?.failure ?? `After ${deadlineSeconds} s: ${progress.reason}` };
    }
    if (seen?.status === "restarting" && seen.failure !== undefined) {
      if (now - (failingSince ??= now) > RECOVERY_MS) return { kind: "failed", reason: seen.failure };
    }
    if (seen?.status === "running" && run.mode === "streaming") {
      checkpointAt = Math.min(checkpointAt, now + checkpointDelay);
      if (now >= checkpointAt) {
        [checkpointAt, checkpointDelay] = [Infinity, checkpointDelay * 2];
        await target.requestCheckpoint(run).catch(keepUserError);
      }
    }
    if (progress.reason !== told ? failingSince === undefined : now - toldAt > REMINDER_MS) {
      tell(`${progress.reason} (${Math.round((now - start) / 1000)} s)`);
      [told, toldAt] = [progress.reason, now];
    }
  }
}

function progressOf(observation: Observation, { mode, bounded }: RunRecord): Progress {
  switch (observation.status) {
    case "absent":
      return { kind: "failed", reason: "The cluster lost the job before its first checkpoint." };
    case "failed":
    case "cancelled":
      return { kind: "failed", reason: observation.failure ?? `The job was ${observation.status}.` };
    case "finished":
      return bounded ? { kind: "finished" } : { kind: "failed", reason: "Something else stopped the job." };
    case "starting":
      return { kind: "waiting", reason: "waiting for all tasks to run" };
    case "restarting":
      return { kind: "waiting", reason: "waiting for the job to recover from a failure" };
    case "running":
      if (mode === "batch") return { kind: "waiting", reason: "waiting for the job to finish" };
      if (observation.completedSnapshots > 0 && !observation.failedSinceSnapshot) return { kind: "running" };
      return { kind: "waiting", reason: "waiting for the first checkpoint" };
  }
}

function keepUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}
