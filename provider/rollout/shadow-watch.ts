// Follows a shadow until it has caught up, and tells the user how far it is.
import { setTimeout as sleep } from "node:timers/promises";
import prettyMs from "pretty-ms";
import { UserError } from "../errors";
import type { ShadowRun } from "../journal/state";
import { status } from "../progress";
import { hasNotEnded, SavepointFailed, type Observation } from "../targets/target";
import { isCrashLooping } from "./health";
import { runOf } from "./observed-job";
import { endShadow, observeShadow, withdrawShadow } from "./shadow";
import type { Steps } from "./steps";

/** How long HeldSavepoints.java waits for the sources, and what it says when it gives up. */
export const LONGEST_HOLD_MS = 30_000;
export const STILL_BEHIND = "The shadow is still behind its sources.";

const NEARLY_DONE_MS = 20_000;
const START_POLL_MS = 100;
const POLL_MS = 1000;
/** The first look at a cluster's metrics only has it fetch them. */
const METRICS_MS = 3000;
const LONGEST_OUTAGE_MS = 300_000;
const SAVEPOINT_TIMEOUT_MS = 6 * 60 * 60_000;
const MOST_FAILED_SAVEPOINTS = 3;
/** A line for each tenth of the history, but neither more often nor more seldom than this. */
const REPORTS = { share: 0.1, shortestGapMs: 10_000, longestGapMs: 5 * 60_000 };

/** The shadow has been ended, and the job's tables have not been touched. */
export class ShadowFailed extends UserError {}

interface Sample {
  at: number;
  share: number;
}

/** Each wait ends a shadow that fails. A `deadline` is a time, after which a shadow that is behind is left to go on. */
export class ShadowWatch {
  private ranAt = Date.now();
  /** On the cluster's clock, when it was last seen to run. */
  private seenAt = 0;
  private failedSavepoints = 0;
  private hasForeseenEnd = false;
  private first?: Sample;
  private last?: Sample;
  private told: Sample = { at: Date.now() - REPORTS.shortestGapMs / 2, share: -1 };

  constructor(
    private readonly steps: Steps,
    private readonly shadow: ShadowRun,
  ) {}

  async untilRunning(deadline: number): Promise<void> {
    for (; ; await sleep(START_POLL_MS)) {
      const seen = await observeShadow(this.steps, this.shadow);
      const at = Date.now();
      const isRestoring = seen.status !== "absent" && seen.isRestoring === true;
      if (seen.status === "running" || isRestoring) this.ranAt = at;
      if (isRestoring && at - this.told.at >= REPORTS.longestGapMs) {
        status("the rebuild is still loading state");
        this.told = { ...this.told, at };
      }
      if (!hasNotEnded(seen) || isCrashLooping(seen) || at - this.ranAt > LONGEST_OUTAGE_MS)
        throw await this.giveUp(seen);
      if (seen.status === "running" && seen.history !== undefined) {
        this.seenAt = seen.history.now;
        return;
      }
      if (at > deadline) throw this.stillBehind();
    }
  }

  /** Until it has read all that there is now, by its metrics, or is about to, or has got no further for `stallMs`. */
  async untilCaughtUp(deadline: number, stallMs: number): Promise<void> {
    await this.untilRunning(deadline);
    const since = this.seenAt;
    for (let moved = { at: Date.now(), share: this.last?.share }; (await this.report()) <= since;) {
      if (Date.now() > deadline) throw this.stillBehind();
      // A held savepoint sees the end at once, and metrics up to ten seconds later. But it keeps checkpoints waiting.
      if (!this.hasForeseenEnd && this.leftMs() < NEARLY_DONE_MS) {
        this.hasForeseenEnd = true;
        return;
      }
      if (this.last?.share !== moved.share) moved = { at: Date.now(), share: this.last?.share };
      if (Date.now() - moved.at > stallMs) return;
      await sleep(POLL_MS);
      await this.untilRunning(deadline);
    }
  }

  async keepRunningFor(ms: number): Promise<void> {
    for (const end = Date.now() + ms; Date.now() < end; await sleep(POLL_MS)) await this.untilRunning(Infinity);
  }

  /** A savepoint that holds all that the sources hold now, or nothing if the shadow is too far behind or restarts. */
  async savepoint(deadline: number): Promise<string | undefined> {
    const { steps, shadow } = this;
    const target = await steps.context.targetOf(shadow);
    // Asked again for the same folder, Flink answers with the savepoint that it has already taken.
    const askedAt = Date.now();
    const directory = `${shadow.directories?.savepoints}/${shadow.jobId}-rebuild-${askedAt}`;
    // Only a job with the same backend and version restores it, and this format is the quickest both ways.
    const options = { directory, stop: false, format: "native", timeoutMs: SAVEPOINT_TIMEOUT_MS } as const;
    const asked = steps.withRetry(() => target.savepoint(runOf(shadow, steps.context), options));
    const isAnswered = Promise.allSettled([asked]).then(() => true);
    while (!(await Promise.race([isAnswered, sleep(POLL_MS, false)]))) {
      const isNear = (await this.report()) > this.seenAt - LONGEST_HOLD_MS;
      // One that outlasts its hold is being written, which takes as long as it takes.
      const isHeld = !isNear && Date.now() - askedAt < LONGEST_HOLD_MS;
      if (isHeld && Date.now() > Math.max(deadline, askedAt + METRICS_MS)) throw this.stillBehind();
    }
    this.ranAt = Date.now();
    return asked.catch(async (error) => {
      if (!(error instanceof UserError)) throw error;
      if (error instanceof SavepointFailed && error.message.includes(STILL_BEHIND)) return undefined;
      // A failure shows in the job's status a moment after it has aborted the savepoint.
      await sleep(POLL_MS);
      await this.untilRunning(deadline);
      if (++this.failedSavepoints < MOST_FAILED_SAVEPOINTS) return undefined;
      throw new UserError(`The rebuild cannot hand its state over. ${error.message}`);
    });
  }

  stillBehind(): UserError {
    return new UserError(`The rebuild ${this.progress()}.`);
  }

  /** Gives the time up to which the shadow has read all input, on the cluster's clock. */
  private async report(): Promise<number> {
    const target = await this.steps.context.targetOf(this.shadow);
    // A shadow that does not answer shows in its status or its savepoint.
    const progress = await target.progress(runOf(this.shadow, this.steps.context)).catch((error) => {
      if (!(error instanceof UserError)) throw error;
    });
    if (progress?.history === undefined) return 0;
    const { upTo, share } = progress.history;
    const sample = (this.last = { at: Date.now(), share });
    // A failure takes it back to a checkpoint.
    if (this.first === undefined || this.first.share === 0 || share < this.first.share) this.first = sample;
    const silence = sample.at - this.told.at;
    const isNews = share > this.first.share && share < 1 && share - this.told.share >= REPORTS.share;
    if (silence >= (isNews ? REPORTS.shortestGapMs : REPORTS.longestGapMs)) {
      status(`the rebuild ${this.progress()}`);
      this.told = sample;
    }
    return upTo;
  }

  /** At its pace so far. */
  private leftMs(): number {
    const { first, last } = this;
    if (first === undefined || last === undefined || last.share <= first.share) return Infinity;
    return ((1 - last.share) / (last.share - first.share)) * (last.at - first.at);
  }

  private progress(): string {
    if (this.last === undefined) return "has not told yet how far it is";
    const read = `has read ${Math.min(99, Math.floor(this.last.share * 100))}% of the history`;
    const leftMs = this.leftMs();
    if (leftMs === Infinity) return read;
    const left = prettyMs(Math.max(leftMs, 1000), {
      unitCount: leftMs < 3_600_000 ? 1 : 2,
      verbose: true,
      secondsDecimalDigits: 0,
    });
    return `${read}, with about ${left} to go`;
  }

  /** One that has checkpointed is kept for the next deploy. One that has not may be failing on what it restored. */
  private async giveUp(seen: Observation): Promise<ShadowFailed> {
    const { steps, shadow } = this;
    const lost = seen.status === "absent" || seen.status === "cancelled";
    const failure = seen.status === "absent" ? undefined : seen.failure?.trim();
    const reason = lost ? `Job ${shadow.jobId} is gone.` : (failure ?? "Its tasks do not all run.");
    if (lost || seen.completedSnapshots > 0) await endShadow(steps, shadow);
    else await withdrawShadow(steps, reason);
    return new ShadowFailed(`The rebuild failed, and has written nothing: ${reason}`);
  }
}
