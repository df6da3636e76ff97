import pRetry from "p-retry";
import { UserError } from "../errors";
import { tell } from "../progress";
import { Unreachable } from "../targets/rest-client";
import { SavepointFailed, type Launch, type Observation, type Run } from "../targets/target";
import { awaitHealth } from "./health";
import type { EventDetails, Journal, JournalEntry } from "../journal/journal";
import { hasCommitted, inspect, isLive, observe, type Standing, type Surroundings } from "./standing";
import { initialState, recordOf, withLatest } from "../journal/state";
import type { CurrentRun, JobState, Ownership, RestorePoint, RunRecord } from "../journal/state";

// Flink gives a savepoint up sooner, at its checkpoint timeout.
export const SAVEPOINT_TIMEOUT_MS = 6 * 60 * 60_000;

export const DEFAULT_DEADLINE_SECONDS = 300;

export interface Workplace extends Surroundings {
  journal: Journal;
  ownership: Ownership;
  deadlineSeconds: number;
  /** Removes secrets from a message that is about to be stored. */
  mask(text: string): string;
}

/** The steps of a rollout. Each records its intent before it acts, so any of them can be cut short. */
export class Steps {
  constructor(readonly place: Workplace) {}

  get state(): JobState {
    const { journal, ownership } = this.place;
    return { ...(journal.state ?? initialState(ownership)), ...ownership };
  }

  async record(event: JournalEntry["event"], change: Partial<JobState>, details: EventDetails = {}): Promise<void> {
    const message = details.message && this.place.mask(details.message);
    await this.place.journal.append(event, { ...this.state, ...change }, { ...details, message });
  }

  /** Ends the current run, and gives the state that it leaves. If that fails, the run is still live. */
  async stop(
    standing: Standing,
    phase: "stopped" | "suspended" | "destroyed",
    savepoints: string | undefined,
  ): Promise<RestorePoint | undefined> {
    if (standing.kind === "none") return undefined;
    const { run } = standing;
    const resumeFrom = isLive(standing) ? await this.end(standing, savepoints) : stateLeftBy(standing);
    const current: CurrentRun = {
      ...recordOf(run),
      phase: standing.kind === "finished" && phase !== "destroyed" ? "finished" : phase,
      resumeFrom,
    };
    if (run.phase === "destroyed" || run.phase === current.phase) return resumeFrom;
    const forgotten = phase === "destroyed" && { applied: undefined };
    await this.record(phase, { current, ...forgotten }, { ...about(run), savepoint: resumeFrom?.path });
    return resumeFrom;
  }

  /** Starts a run and waits for it to prove itself. Gives the reason if it did not. */
  async start(attempt: RunRecord, launch: Launch, success: "deployed" | "rolled-back"): Promise<string | undefined> {
    const { generation, recentRuns } = this.state;
    const change = { attempt, generation: generation + 1, recentRuns: withLatest(recentRuns, attempt.jobId) };
    await this.record("starting", change, about(attempt));
    tell(`starting job ${attempt.jobId}${attempt.restoredFrom ? " with its state" : ""}`);
    try {
      const target = await this.place.targetOf(attempt);
      await this.patiently(() => target.start(launch, attempt.restoredFrom));
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
    return this.confirm(attempt, success);
  }

  async confirm(attempt: RunRecord, success: "deployed" | "rolled-back"): Promise<string | undefined> {
    const target = await this.place.targetOf(attempt);
    const deadline = success === "deployed" ? this.place.deadlineSeconds : this.patienceSeconds;
    const health = await awaitHealth(target, { ...attempt, ...this.runOf(attempt) }, deadline);
    if (health.kind === "failed") return health.reason;
    const current = { ...attempt, phase: health.kind };
    const releases = withLatest(this.state.releases, attempt.release);
    await this.record(success, { current, attempt: undefined, releases }, about(attempt));
    if (health.kind === "finished") await this.release(attempt);
    return undefined;
  }

  /** Takes back a run that has not proved itself, unless it has committed: then it holds the job's state. */
  async withdraw(attempt: RunRecord, reason: string): Promise<"withdrawn" | "committed"> {
    const look = (): Promise<Observation> => this.patiently(() => observe(attempt, this.place));
    const seen = await look();
    if (!(await hasCommitted(attempt, seen, this.place))) {
      const target = await this.place.targetOf(attempt);
      if (seen.status === "absent") await this.patiently(async () => target.forestall?.(this.runOf(attempt)));
      await this.cancel(attempt);
      // A checkpoint can complete while the cancellation is on its way.
      if (!(await hasCommitted(attempt, await look(), this.place))) {
        await this.record("failed", { attempt: undefined }, { ...about(attempt), message: reason });
        return "withdrawn";
      }
    }
    const current = { ...attempt, phase: "running" as const };
    await this.record("failed", { current, attempt: undefined }, { ...about(attempt), message: reason });
    return "committed";
  }

  /** Concludes a run that an interrupted deploy started. One that is `wanted` gets time to come up. */
  async settle(wanted: (attempt: RunRecord) => boolean): Promise<void> {
    const { attempt } = this.state;
    if (attempt === undefined) return;
    tell(`settling job ${attempt.jobId}, which an earlier deploy left unconfirmed`);
    const { status } = await observe(attempt, this.place);
    const promising = status === "running" || status === "finished" || (status === "starting" && wanted(attempt));
    const reason = promising ? await this.confirm(attempt, "deployed") : "The deploy was interrupted.";
    if (reason !== undefined && (await this.withdraw(attempt, reason)) === "withdrawn") await this.release(attempt);
  }

  async release(run: RunRecord): Promise<void> {
    await (await this.place.targetOf(run)).release(this.runOf(run));
  }

  runOf({ jobId }: Pick<RunRecord, "jobId">): Run {
    return { jobKey: this.place.jobKey, jobId };
  }

  private async end(
    standing: Extract<Standing, { kind: "healthy" | "shaky" | "stuck" }>,
    savepoints: string | undefined,
  ): Promise<RestorePoint | undefined> {
    const root = savepoints ?? standing.run.directories?.savepoints;
    if (standing.kind === "stuck" || standing.run.mode === "batch" || root === undefined) {
      return this.endWithoutSavepoint(standing.run);
    }
    // A folder for each stop, so that a savepoint whose path never reached us can be found there.
    const stopDirectory =
      standing.run.stopDirectory ?? `${root}/${standing.run.jobId}-${this.place.journal.sequence + 1}`;
    const run: CurrentRun = { ...standing.run, phase: "stopping", stopDirectory };
    await this.record("stopping", { current: run }, about(run));
    tell(`stopping job ${run.jobId} with a savepoint`);
    try {
      const options = { directory: stopDirectory, stop: true, timeoutMs: SAVEPOINT_TIMEOUT_MS };
      return { kind: "savepoint", path: await (await this.place.targetOf(run)).savepoint(this.runOf(run), options) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const now = await this.patiently(() => inspect(run, this.place));
      if (!isLive(now)) return stateLeftBy(now) ?? Promise.reject(error);
      if (standing.kind === "shaky") return this.endWithoutSavepoint(run);
      // Unless Flink has given it up, the stop may yet happen.
      const current: CurrentRun = error instanceof SavepointFailed ? { ...recordOf(run), phase: "running" } : run;
      await this.record("stop-failed", { current }, { ...about(run), message: error.message });
      throw new UserError(`${error.message}\nJob ${run.jobId} was not stopped.`);
    }
  }

  private async endWithoutSavepoint(run: CurrentRun): Promise<RestorePoint | undefined> {
    await this.record("stopping", { current: run }, about(run));
    tell(`cancelling job ${run.jobId}, which cannot take a savepoint`);
    await this.cancel(run);
    return stateLeftBy(await this.patiently(() => inspect(run, this.place)));
  }

  private async cancel(run: RunRecord): Promise<void> {
    const target = await this.place.targetOf(run);
    await this.patiently(() => target.cancel(this.runOf(run)));
  }

  /** A short deadline is meant for the new release, not for putting things right. */
  private get patienceSeconds(): number {
    return Math.max(this.place.deadlineSeconds, DEFAULT_DEADLINE_SECONDS);
  }

  /** In mid-rollout, a JobManager that is restarting is worth waiting for. */
  private patiently<T>(step: () => Promise<T>): Promise<T> {
    return pRetry(step, {
      retries: Infinity,
      factor: 1,
      maxRetryTime: this.patienceSeconds * 1000,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (!(error instanceof Unreachable)) throw error;
        if (attemptNumber === 1) tell("waiting for the cluster to answer again");
      },
    });
  }
}

function stateLeftBy(standing: Standing): RestorePoint | undefined {
  return "resumeFrom" in standing ? standing.resumeFrom : undefined;
}

function about({ jobId, release, restoredFrom }: RunRecord): EventDetails {
  return { jobId, release, savepoint: restoredFrom };
}
