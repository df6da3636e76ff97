import { UserError } from "../../errors";
import { tell } from "../../progress";
import { poll } from "../flink-rest";
import { markOf } from "../job-id";
import type { Launch } from "../target";
import type { Deployments } from "./deployments";
import type { KubernetesSettings } from "./settings";
import { type Deployment, isUnclaimed } from "./status";

// Enough for a new node and the pull of the image.
const TRIAL_TIMEOUT_MS = 10 * 60_000;
const CLAIM_TIMEOUT_MS = 60_000;
const NAME_PREFIX = "flinksql-trial-";

export function isTrial({ metadata }: Deployment): boolean {
  return metadata.name.startsWith(NAME_PREFIX);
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
  const mark = markOf(launch.jobKey);
  const name = NAME_PREFIX + mark;
  const trial: Launch = {
    ...launch,
    // Always the same, so that the next trial clears away one that was interrupted.
    jobId: mark.padEnd(32, "0"),
    arguments: [...launch.arguments, "--trial"],
    config: { ...launch.config, "high-availability.type": "NONE", "kubernetes.jobmanager.replicas": "1" },
  };
  tell(`Trying the job out in the FlinkDeployment ${name}`);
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
  return poll(TRIAL_TIMEOUT_MS, complaint, async () => {
    const deployment = await deployments.find(trial);
    if (deployment === undefined) return `${name} was deleted.`;
    if (isUnclaimed(deployment) && Date.now() > claimDeadline) {
      return `no operator took it up. Check that one runs and watches the namespace ${deployments.api.access.namespace}.`;
    }
    const seen = await deployments.observe(deployment, trial.jobId);
    return seen.status === "failed" || seen.status === "restarting" ? seen.failure : undefined;
  });
}
