// Runs the further steps of a script whose statements run in order. Each is a run of its own, so the journal has the last.
import { launchOf, readDeployment } from "../../journal/deployment";
import { hasLaterStep, recordOf, type RunRecord } from "../../journal/state";
import { newJobId } from "../../targets/job-id";
import { runOf } from "../observed-job";
import { rollBack } from "../rollback";
import type { Steps } from "../steps";

export function stepArguments({ step }: Pick<RunRecord, "step">): string[] {
  return step === undefined ? [] : ["--step", String(step.index)];
}

/** Nothing on the cluster starts the next step, so this waits for each but the last, however long it takes. */
export async function runLaterSteps(steps: Steps, secrets: Record<string, string>): Promise<void> {
  const { jobKey, journal } = steps.context;
  for (let run = steps.state.current; run?.step !== undefined && hasLaterStep(run); run = steps.state.current) {
    const step = { ...run.step, index: run.step.index + 1 };
    const attempt = { ...recordOf(run), jobId: newJobId(jobKey), step, restoredFrom: undefined };
    const launch = launchOf(await readDeployment(journal.store, run.deployment), runOf(attempt, steps.context), {
      store: journal.store,
      secrets,
      jarArguments: stepArguments(attempt),
    });
    if (run.phase === "finished") await (await steps.context.targetOf(attempt)).prepare(launch, {});
    const failure = await (run.phase === "finished"
      ? steps.start(attempt, launch, "deployed")
      : steps.confirm(run, "deployed"));
    if (failure !== undefined) throw await rollBack(steps, failure, undefined);
  }
}
