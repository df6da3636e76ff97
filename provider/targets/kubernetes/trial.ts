import { UserError } from "../../errors";
import { log } from "../../progress";
import { markOf } from "../job-id";
import { poll } from "../poll";
import type { Launch, Run } from "../target";
import type { Deployments } from "./deployments";
import { OPERATOR_HANDS_OFF } from "./manifests";
import type { KubernetesSettings } from "./settings";
import { type FlinkDeployment, isUnclaimed } from "./status";
import { REPLICAS } from "./validation";

// Enough for a new node and the pull of the image.
const TRIAL_TIMEOUT_MS = 10 * 60_000;
const CLAIM_TIMEOUT_MS = 60_000;
const POLL_MS = 500;
const NAME_PREFIX = "flinksql-trial-";

export function isTrialOf({ metadata }: FlinkDeployment, { jobKey, slot }: Run): boolean {
  return metadata.name === NAME_PREFIX + markOf(jobKey, slot);
}

/**
 * Has a JobManager pod of its own plan the job without running it. That proves the operator, the image, the pods'
 * access to the store, the way to Flink's REST API and the plan, while the old job still runs.
 */
export async function tryOut(
  deployments: Deployments,
  launch: Launch,
  restoreFrom: string | undefined,
  settings: KubernetesSettings,
): Promise<void> {
  const mark = markOf(launch.jobKey, launch.slot);
  const name = NAME_PREFIX + mark;
  const trial: Launch = {
    ...launch,
    slot: undefined,
    // Always the same, so that the next trial clears away one that was interrupted.
    jobId: mark.padEnd(32, "0"),
    arguments: [...launch.arguments, "--trial"],
    config: { ...launch.config, ...OPERATOR_HANDS_OFF, "high-availability.type": "NONE", [REPLICAS]: "1" },
  };
  log(`Trying the job out in the FlinkDeployment ${name}`);
  await deployments.remove(trial);
  try {
    await deployments.create(trial, restoreFrom, { ...settings, name, ingress: undefined });
    const outcome = await outcomeOf(deployments, trial, name);
    // The jar ends a good trial with this failure: an application that ends with no job at all crashes its JobManager.
    if (outcome !== "trial passed") throw new UserError(`The job failed its trial on Kubernetes: ${outcome}`);
  } finally {
    await deployments.remove(trial);
  }
}

function outcomeOf(deployments: Deployments, trial: Launch, name: string): Promise<string> {
  const claimDeadline = Date.now() + CLAIM_TIMEOUT_MS;
  const complaint = `The JobManager of ${name} (see the namespace's events and quota) did not answer`;
  return poll(
    TRIAL_TIMEOUT_MS,
    complaint,
    async () => {
      const deployment = await deployments.find(trial);
      if (deployment === undefined) return `${name} was deleted.`;
      if (isUnclaimed(deployment) && Date.now() > claimDeadline) {
        return `no operator took it up. Check that one runs and watches the namespace ${deployments.api.access.namespace}.`;
      }
      const seen = await deployments.observe(deployment, trial.jobId);
      return seen.status === "failed" || seen.status === "restarting" ? seen.failure : undefined;
    },
    POLL_MS,
  );
}
