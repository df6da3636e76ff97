// Gives a new job time to fail before it commits, while its predecessor's savepoint is still of use.
import type { Options } from "../connectors/table";
import { durationText, millisecondsOf } from "../plan/meaning/options";

const MIN_PAUSE = "execution.checkpointing.min-pause";
const LONGEST_MS = 10_000;

/**
 * Flink takes a job's first checkpoint, and the first after each failure, at any time from this pause on, and 2.3 takes
 * the latter as soon as it may. With Flink's default of none, that comes before a job meets its bad row again.
 */
export function defaultCheckpointPause(job: Options, cluster: Options): Options {
  const options = { ...cluster, ...job };
  // A pause keeps checkpoints from overlapping, and would hold back sources that wait for the first.
  const isTuned =
    MIN_PAUSE in options ||
    Number(options["execution.checkpointing.max-concurrent-checkpoints"]) > 1 ||
    options["pipeline.sources.pause-until-first-checkpoint"]?.toLowerCase() === "true";
  const pause = Math.min(Math.floor(millisecondsOf(options["execution.checkpointing.interval"]) / 2), LONGEST_MS);
  return isTuned || pause === 0 ? {} : { [MIN_PAUSE]: durationText(pause) };
}
