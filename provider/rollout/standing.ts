import type { StoreSettings } from "../stores/settings";
import type { Observation, Target } from "../targets/target";
import { newestState } from "./snapshots";
import type { CurrentRun, JobState, RestorePoint, RunRecord } from "../journal/state";

/** How a job stands now. `resumeFrom` is the state that it would go on from without a new savepoint. */
export type Standing =
  | { kind: "none" }
  | { kind: "healthy"; run: CurrentRun }
  /** Running, but it has failed since its last checkpoint. A savepoint may or may not work. */
  | { kind: "shaky"; run: CurrentRun; resumeFrom: RestorePoint }
  /** Live, but in no condition to take a savepoint. */
  | { kind: "stuck"; run: CurrentRun; resumeFrom?: RestorePoint }
  | { kind: "ended"; run: CurrentRun; resumeFrom?: RestorePoint }
  /** A bounded job that has read all its input. */
  | { kind: "finished"; run: CurrentRun }
  /** Its cluster does not answer, and the job is wanted elsewhere. */
  | { kind: "unreachable"; run: CurrentRun; resumeFrom?: RestorePoint; reason: string };

export interface Surroundings {
  jobKey: string;
  /** How S3 and HDFS are reached. */
  connection: StoreSettings;
  targetOf(run: RunRecord): Promise<Target>;
}

export function isLive(standing: Standing): standing is Extract<Standing, { kind: "healthy" | "shaky" | "stuck" }> {
  return ["healthy", "shaky", "stuck"].includes(standing.kind);
}

/** The run that may still hold something on its target, such as a cluster of its own. */
export function unreleased(standing: Standing): CurrentRun | undefined {
  if (standing.kind === "none" || standing.kind === "unreachable") return undefined;
  return ["running", "stopping", "stopped"].includes(standing.run.phase) ? standing.run : undefined;
}

/** What the journal alone says. */
export function recordedStanding(run: CurrentRun | undefined): Standing {
  if (run === undefined) return { kind: "none" };
  if (run.phase === "running" || run.phase === "stopping") return { kind: "healthy", run };
  return run.phase === "finished" ? { kind: "finished", run } : { kind: "ended", run, resumeFrom: run.resumeFrom };
}

export async function observe(run: RunRecord, around: Surroundings): Promise<Observation> {
  return (await around.targetOf(run)).observe({ jobKey: around.jobKey, jobId: run.jobId });
}

/** Asks the cluster and the state directory. Changes nothing. */
export async function inspect(run: CurrentRun | undefined, around: Surroundings): Promise<Standing> {
  if (run === undefined || recordedStanding(run).kind !== "healthy") return recordedStanding(run);
  const observation = await observe(run, around);
  const sound = observation.status === "running" && !observation.failedSinceSnapshot;
  return standingOf(run, observation, sound ? undefined : await newestState(run, observation, around.connection));
}

export function standingOf(run: CurrentRun, observation: Observation, newest: RestorePoint | undefined): Standing {
  const afterCancelling = run.retainsCheckpoints ? newest : undefined;
  const ranToItsEnd = run.bounded && (run.phase !== "stopping" || newest === undefined);
  switch (observation.status) {
    case "running":
      if (!observation.failedSinceSnapshot || run.mode === "batch") return { kind: "healthy", run };
      return afterCancelling ? { kind: "shaky", run, resumeFrom: afterCancelling } : { kind: "stuck", run };
    case "starting":
    case "restarting":
      return { kind: "stuck", run, resumeFrom: afterCancelling };
    case "finished":
      return ranToItsEnd ? { kind: "finished", run } : { kind: "ended", run, resumeFrom: newest };
    case "absent":
      // Flink removes the checkpoints of a job that finishes, and in time forgets the job.
      return run.bounded && newest === undefined
        ? { kind: "finished", run }
        : { kind: "ended", run, resumeFrom: newest };
    case "failed":
    case "cancelled":
      return { kind: "ended", run, resumeFrom: newest };
  }
}

/** Whether a run's sinks may have committed, after which its predecessor's savepoint must not be used. */
export async function hasCommitted(run: RunRecord, observation: Observation, around: Surroundings): Promise<boolean> {
  if (observation.status === "finished") return true;
  if (observation.status !== "absent" && observation.completedSnapshots > 0) return true;
  return (await newestState(run, observation, around.connection)) !== undefined;
}

/** The run that will hold the job's state once an interrupted rollout is settled. Changes nothing. */
export async function likelyCurrent(
  state: JobState | undefined,
  around: Surroundings,
): Promise<CurrentRun | undefined> {
  if (state?.attempt === undefined) return state?.current;
  const observation = await observe(state.attempt, around);
  const tookOver = observation.status === "running" || (await hasCommitted(state.attempt, observation, around));
  return tookOver ? { ...state.attempt, phase: "running" } : state.current;
}
