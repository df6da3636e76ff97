import type { Journal } from "../../../journal/journal";
import { observe, recordedStanding, type Surroundings } from "../../../rollout/standing";
import type { CurrentRun } from "../../../journal/state";
import { LocalTarget } from "../../../targets/local";
import type { Observation } from "../../../targets/target";
import type { Properties } from "../lifecycle";
import { packRecord } from "../../../engine/prior";
import { isFromRecord, needsFullRecord, textsOf } from "../../../engine/recall";

/** What the journal says of a job. */
export async function recordedOutputs(journal: Journal): Promise<Properties> {
  const { state } = journal;
  const current = state?.current;
  const texts = current && needsFullRecord(journal.store, current.location) ? await textsOf(journal) : [];
  return {
    jobId: current?.jobId,
    status: statusOf(current, undefined),
    savepoint: current?.resumeFrom?.path ?? current?.restoredFrom,
    releases: state?.releases ?? [],
    __record: state && packRecord({ state, texts }),
    __recordedAt: isFromRecord(journal) ? undefined : journal.sequence,
    __review: undefined,
  };
}

/** What the job's cluster says of it. */
export async function observedOutputs(journal: Journal, around: Surroundings): Promise<Properties> {
  const current = journal.state?.current;
  if (current === undefined) return {};
  const target = await around.targetOf(current);
  const observation = recordedStanding(current).kind === "healthy" ? await observe(current, around) : undefined;
  return {
    status: statusOf(current, observation),
    webUrl: observation?.status === "absent" ? undefined : observation?.webUrl,
    outputFile: target instanceof LocalTarget ? target.cluster.outputFile : undefined,
  };
}

function statusOf(run: CurrentRun | undefined, observation: Observation | undefined): string {
  if (run === undefined || run.phase === "suspended" || run.phase === "destroyed") return "SUSPENDED";
  if (run.phase === "finished" || run.phase === "stopped") return run.phase.toUpperCase();
  const status = observation?.status ?? "running";
  // Whether a bounded job that the cluster has forgotten got to its end is for the next deploy to find out.
  if (status === "absent") return "LOST";
  return status === "finished" && (!run.bounded || run.phase === "stopping") ? "STOPPED" : status.toUpperCase();
}
