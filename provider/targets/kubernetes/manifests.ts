// The Kubernetes objects of one run. Pure.
import { UserError } from "../../errors";
import { markOf } from "../job-id";
import type { Launch, Run } from "../target";
import { clusterSpec } from "./cluster-spec";
import type { KubernetesSettings } from "./settings";

export const JOB_ID_LABEL = "pulumi-flink-sql/job-id";
export const JOB_KEY_ANNOTATION = "pulumi-flink-sql/job-key";

const SECRETS_FOLDER = "/opt/flink/flinksql";
const SECRETS_FILE = "secrets.json";
/** The cluster reads these as it starts, before the jar could put a secret's value in its place. */
const CLUSTER_OPTION = /^(s3a?|fs|presto|security|metrics|containerized|env|kubernetes|high-availability)\./;

/** The name lasts from run to run, so the job's Service and ingress keep their address. */
export function deploymentName(jobKey: string, settings: KubernetesSettings): string {
  const words = (jobKey.split("/").at(-1) ?? "").toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const readable = words
    .replace(/^[^a-z]+/, "")
    .slice(0, 36)
    .replace(/-$/, "");
  return settings.name ?? `${readable || "job"}-${markOf(jobKey).slice(0, 8)}`;
}

export function secretName({ jobId }: Run): string {
  return `flinksql-${jobId}`;
}

/** `undefined` for a job without secrets. */
export function secretOf(launch: Launch): object | undefined {
  if (Object.keys(launch.secrets).length === 0) return undefined;
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: metadataOf(secretName(launch), launch),
    immutable: true,
    data: { [SECRETS_FILE]: Buffer.from(JSON.stringify(launch.secrets)).toString("base64") },
  };
}

export function deploymentOf(launch: Launch, restoreFrom: string | undefined, settings: KubernetesSettings): object {
  const hasSecrets = secretOf(launch) !== undefined;
  const config = withoutSecrets(launch.config);
  const cluster = clusterSpec({ ...launch, config, reads: [launch.bootstrap.uri, restoreFrom ?? ""] }, settings);
  return {
    apiVersion: "flink.apache.org/v1beta1",
    kind: "FlinkDeployment",
    metadata: metadataOf(deploymentName(launch.jobKey, settings), launch),
    spec: {
      ...cluster,
      flinkConfiguration: {
        ...cluster.flinkConfiguration,
        "$internal.pipeline.job-id": launch.jobId,
        // Under CLAIM, Flink deletes the savepoint that a rollback needs.
        "execution.state-recovery.claim-mode": "NO_CLAIM",
        "execution.submit-failed-job-on-application-error": "true",
        // By default the operator merges lists by position, which would mix our volume with the user's first.
        "kubernetes.operator.pod-template.merge-arrays-by-name": "true",
      },
      jobManager: { ...cluster.jobManager, podTemplate: jobManagerPod(hasSecrets ? secretName(launch) : undefined) },
      job: {
        jarURI: launch.bootstrap.uri,
        args: [
          ...["--deployment", launch.manifest.uri],
          // Not `user.artifacts.artifact-list`: Flink puts those jars on the JobManager's disk alone.
          ...launch.dependencies.flatMap(({ uri }) => ["--dependency", uri]),
          ...(hasSecrets ? ["--secrets-file", `${SECRETS_FOLDER}/${SECRETS_FILE}`] : []),
          ...launch.arguments,
        ],
        // The operator overwrites the option with this field.
        parallelism: Number(config["parallelism.default"] ?? 1),
        // The provider never edits a spec. If someone else does, the operator's default would drop the state.
        upgradeMode: "savepoint",
        initialSavepointPath: restoreFrom,
        state: "running",
      },
    },
  };
}

function metadataOf(name: string, { jobKey, jobId }: Run): object {
  return {
    name,
    labels: { "app.kubernetes.io/managed-by": "pulumi-flink-sql", [JOB_ID_LABEL]: jobId },
    annotations: { [JOB_KEY_ANNOTATION]: jobKey },
  };
}

function withoutSecrets(config: Record<string, string>): Record<string, string> {
  const entries = Object.entries(config);
  const withSecret = entries.filter(([, value]) => value.includes("${secret:")).map(([key]) => key);
  const tooEarly = withSecret.find((key) => CLUSTER_OPTION.test(key));
  if (tooEarly !== undefined) {
    throw new UserError(
      `'${tooEarly}' cannot hold a secret on Kubernetes: the cluster reads it from the FlinkDeployment, in plain text. ` +
        "Give the pods their credentials through the target's 'serviceAccount' or 'podTemplate'.",
    );
  }
  return Object.fromEntries(entries.filter(([key]) => !withSecret.includes(key)));
}

/** Only the JobManager runs the jar, so only it gets the secrets. */
function jobManagerPod(secret: string | undefined): object {
  const volume = "flinksql-secrets";
  const container = {
    name: "flink-main-container",
    // The operator then reports the end of a crashing JobManager's log.
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: secret && [{ name: volume, mountPath: SECRETS_FOLDER, readOnly: true }],
  };
  return { spec: { containers: [container], volumes: secret && [{ name: volume, secret: { secretName: secret } }] } };
}
