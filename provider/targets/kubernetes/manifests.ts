// The Kubernetes objects of one run. Pure.
import { UserError } from "../../errors";
import { markOf } from "../job-id";
import { claimMode } from "../state-backend";
import type { Launch, Run } from "../target";
import { CHECKPOINTS, clusterSpec } from "./cluster-spec";
import { fitsOnALine } from "./config-file";
import { defaultStorageDirectory, folderOfRun, STORAGE_DIRECTORY } from "./high-availability";
import type { KubernetesSettings } from "./settings";
import { JOB_ID_LABEL, JOB_KEY_ANNOTATION } from "./status";

const SECRETS_FOLDER = "/opt/flink/flinksql";
const SECRETS_FILE = "secrets.json";
/** The cluster reads these as it starts, before the jar could put a secret's value in its place. */
const CLUSTER_OPTION = /^(s3a?|fs|presto|security|metrics|containerized|env|kubernetes|high-availability)\./;
/** The jar sets these again, from its manifest. */
const JOB_OPTION = /^(pipeline|table)\./;

/** The operator's own defaults may say otherwise. It then acts on a run behind the back of a deploy. */
export const OPERATOR_HANDS_OFF = {
  // It never deletes a deployment whose job cannot take a savepoint.
  "kubernetes.operator.job.savepoint-on-deletion": "false",
  // It refuses a spec without high availability, such as a trial's.
  "kubernetes.operator.deployment.rollback.enabled": "false",
  // A deploy goes on from a failed job's last checkpoint, which a restart would replace.
  "kubernetes.operator.job.restart.failed": "false",
};

/** The name lasts from run to run, so the job's Service and ingress keep their address. */
export function deploymentName({ jobKey, slot }: Omit<Run, "jobId">, settings: KubernetesSettings): string {
  if (settings.name !== undefined && slot === undefined) return settings.name;
  const words = settings.name ?? (jobKey.split("/").at(-1) ?? "").toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const readable = words
    .replace(/^[^a-z]+/, "")
    .slice(0, 36)
    .replace(/-$/, "");
  return `${readable || "job"}-${markOf(jobKey, slot).slice(0, 8)}`;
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
  const config = forCluster(launch.config);
  const checkpoints = config[CHECKPOINTS] ?? checkpointsInStore(launch);
  const storage = folderOfRun(config[STORAGE_DIRECTORY] ?? defaultStorageDirectory(checkpoints), launch);
  const cluster = clusterSpec(
    {
      ...launch,
      config: { ...OPERATOR_HANDS_OFF, ...config, [STORAGE_DIRECTORY]: storage },
      checkpoints,
      reads: [launch.bootstrap.uri, restoreFrom ?? ""],
    },
    settings,
  );
  return {
    apiVersion: "flink.apache.org/v1beta1",
    kind: "FlinkDeployment",
    metadata: metadataOf(deploymentName(launch, settings), launch),
    spec: {
      ...cluster,
      // An address that is not made of the name is the usual run's.
      ...(launch.slot !== undefined &&
        !String(settings.ingress?.template).includes("{{name}}") && { ingress: undefined }),
      flinkConfiguration: {
        ...cluster.flinkConfiguration,
        "$internal.pipeline.job-id": launch.jobId,
        "execution.state-recovery.claim-mode": claimMode(config),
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

/** A batch job takes no checkpoints, but the operator and high availability want a directory all the same. */
function checkpointsInStore({ manifest, jobKey }: Launch): string {
  return `${manifest.uri.replace(/\/artifacts\/[^/]+\/[^/]+$/, "")}/state/${markOf(jobKey)}/checkpoints`;
}

/** Without the options that only the jar can be given whole. */
function forCluster(config: Record<string, string>): Record<string, string> {
  const entries = Object.entries(config);
  const withSecret = entries.filter(([, value]) => value.includes("${secret:")).map(([key]) => key);
  const tooEarly = withSecret.find((key) => CLUSTER_OPTION.test(key));
  if (tooEarly !== undefined) {
    throw new UserError(
      `'${tooEarly}' cannot hold a secret on Kubernetes: the cluster reads it from the FlinkDeployment, in plain text. ` +
        "Give the pods their credentials through the target's 'serviceAccount' or 'podTemplate'.",
    );
  }
  const fitting = entries.filter(([key, value]) => fitsOnALine(value) || !JOB_OPTION.test(key));
  return Object.fromEntries(fitting.filter(([key]) => !withSecret.includes(key)));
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
