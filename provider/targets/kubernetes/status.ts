// What the operator writes on a FlinkDeployment, and what that says about its job. Pure.
import { z } from "zod";
import { ENDED } from "../flink-rest";
import { rootCause } from "../rest-client";
import type { Observation } from "../target";

const textMap = z.record(z.string(), z.string());

export const deploymentSchema = z.object({
  metadata: z.object({
    name: z.string(),
    uid: z.string(),
    labels: textMap.default({}),
    annotations: textMap.default({}),
    finalizers: z.array(z.string()).default([]),
    deletionTimestamp: z.string().optional(),
  }),
  spec: z.object({ job: z.object({ state: z.string().optional() }).optional() }).default({}),
  status: z
    .object({
      error: z.string().optional(),
      jobManagerDeploymentStatus: z.string().optional(),
      jobStatus: z.object({ jobId: z.string().optional(), state: z.string().optional() }).optional(),
      reconciliationStatus: z.object({ lastReconciledSpec: z.string().optional() }).optional(),
    })
    .default({}),
});
export type Deployment = z.infer<typeof deploymentSchema>;

export function hasEnded({ status }: Observation): boolean {
  return ["absent", ...Object.values(ENDED)].includes(status);
}

/** An operator that watches the namespace adds its finalizer before it does anything else. */
export function isUnclaimed({ metadata }: Deployment): boolean {
  return !metadata.finalizers.includes("flinkdeployments.flink.apache.org/finalizer");
}

export function operatorReachesJob({ status }: Deployment): boolean {
  return status.jobManagerDeploymentStatus === "READY" && (status.jobStatus?.state ?? "RECONCILING") !== "RECONCILING";
}

/** For when Flink itself does not answer, or does not know the job. This never says `running`: it may be stale. */
export function reportedObservation(deployment: Deployment): Observation {
  const { spec, status } = deployment;
  const failure = isUnclaimed(deployment) ? "No Flink Kubernetes Operator has taken it up" : causeOf(status.error);
  const as = (status: Exclude<Observation["status"], "absent">): Observation => ({
    status,
    completedSnapshots: 0,
    failure,
  });

  const state = status.jobStatus?.state ?? "";
  // The operator calls a job that it has suspended finished.
  if (state === "FINISHED" && spec.job?.state === "suspended") return as("cancelled");
  if (state in ENDED) return as(ENDED[state as keyof typeof ENDED]);
  const specWasRefused = status.error && status.reconciliationStatus?.lastReconciledSpec === undefined;
  if (specWasRefused) return as("failed");
  return as(status.jobManagerDeploymentStatus === "ERROR" ? "restarting" : "starting");
}

const exceptionSchema = z.object({ message: z.string() });
const errorSchema = exceptionSchema.extend({ throwableList: z.array(exceptionSchema).default([]) });

/** The operator writes an exception as JSON, and its own remarks as they are. */
function causeOf(error: string | undefined): string | undefined {
  // It makes this remark while the jar is still planning, too.
  if (!error || error === "Job Not Found") return undefined;
  const exception = error.startsWith("{") ? errorSchema.safeParse(JSON.parse(error)).data : undefined;
  if (exception === undefined) return error;
  const trace = [exception, ...exception.throwableList].map(({ message }) => message).join("\nCaused by: ");
  return trace.includes("Caused by: ") ? rootCause(trace) : trace;
}
