// What Flink's records of a job's checkpoints and exceptions say.
import * as z from "zod";
import { redact } from "../redaction";
import { rootCause } from "./stack-trace";
import type { Failure, Snapshot } from "./target";

// One lost TaskManager fails each region of a job apart. No restart is this quick.
const SAME_FAILURE_MS = 300;
// A task that has failed refuses its coordinator's events, and Flink may hear of that before it hears of the cause.
const LOST_EVENT = /^[\w.]+\.TaskNotRunningException: Task is not running, but in state FAILED/;
const SAME_CAUSE_MS = 60_000;

const snapshotSchema = z.object({ id: z.number(), external_path: z.string().nullish() });
const completedSchema = snapshotSchema.extend({
  checkpoint_type: z.string(),
  trigger_timestamp: z.number(),
  latest_ack_timestamp: z.number(),
});

export const checkpointsSchema = z.object({
  counts: z.object({ completed: z.number(), failed: z.number() }),
  latest: z.object({
    completed: completedSchema.nullish(),
    savepoint: completedSchema.nullish(),
    restored: snapshotSchema.extend({ restore_timestamp: z.number() }).nullish(),
  }),
});
export type Checkpoints = z.infer<typeof checkpointsSchema>;

export const exceptionsSchema = z.object({
  exceptionHistory: z.object({
    entries: z.array(z.object({ stacktrace: z.string(), timestamp: z.number(), taskName: z.string().nullish() })),
  }),
});

export function failuresOf(exceptions: z.infer<typeof exceptionsSchema> | undefined): Failure[] {
  return (exceptions?.exceptionHistory.entries ?? [])
    .map(({ stacktrace, timestamp, taskName }) => ({
      time: timestamp,
      cause: rootCause(stacktrace),
      trace: redact(stacktrace),
      ...(taskName && { task: redact(taskName) }),
    }))
    .sort((a, b) => b.time - a.time);
}

/** Of the newest failure, or of one just before it if that tells more. */
export function latestCause(failures: Failure[]): string | undefined {
  const recent = failures.filter(({ time = 0 }) => (failures[0]?.time ?? 0) - time < SAME_CAUSE_MS);
  return (recent.find(({ cause }) => !LOST_EVENT.test(cause)) ?? recent[0])?.cause;
}

export function failureTimes(failures: Failure[]): number[] {
  const times: number[] = [];
  for (const { time = 0 } of failures) if ((times.at(-1) ?? Infinity) - time > SAME_FAILURE_MS) times.push(time);
  return times;
}

/** The newest state of the job's own that it is safe to go on from. */
export function latestSnapshot(jobId: string, { latest }: Checkpoints, lastFailureAt = 0): Snapshot | undefined {
  const { completed, savepoint, restored } = latest;
  // A savepoint that did not stop the job commits nothing. A failover goes back past it, and aborts its transactions.
  const failoverAt = Math.max(lastFailureAt, restored?.restore_timestamp ?? 0);
  const passedOver = savepoint?.checkpoint_type === "SAVEPOINT" && failoverAt > savepoint.trigger_timestamp;
  // A JobManager that has taken over knows its predecessor's last checkpoint only as the one that it restored.
  const inherited = restored?.external_path?.includes(`/${jobId}/chk-`) ? restored : undefined;
  const candidates = [completed, passedOver ? undefined : savepoint, inherited].flatMap((each) => each ?? []);
  return restorable(candidates.sort((a, b) => b.id - a.id)[0]);
}

export function restorable(snapshot: z.infer<typeof snapshotSchema> | null | undefined): Snapshot | undefined {
  const path = snapshot?.external_path;
  // A checkpoint that is not retained has a placeholder in angle brackets for its path.
  return snapshot && path && !path.startsWith("<") ? { id: snapshot.id, path } : undefined;
}
