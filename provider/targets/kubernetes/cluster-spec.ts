// What the spec of every FlinkDeployment holds, with a job or without. Pure.
import { UserError } from "../../errors";
import type { Launch } from "../target";
import { taskManagerOptions } from "../task-managers";
import { imageOf, imageOptions } from "./image";
import type { KubernetesSettings } from "./settings";

const CHECKPOINTS = "execution.checkpointing.dir";
/** The operator derives these from the resource's name and namespace, and refuses a spec that has them. */
const OPERATOR_OWNED = ["kubernetes.cluster-id", "kubernetes.namespace", "high-availability.cluster-id"];

export interface Cluster extends Pick<Launch, "flinkVersion" | "config" | "slots"> {
  /** The URIs that the pods read, besides those in `config`. */
  reads: string[];
}

export interface ClusterSpec {
  flinkConfiguration: Record<string, string>;
  jobManager: { replicas: number };
  [field: string]: unknown;
}

export function clusterSpec(cluster: Cluster, settings: KubernetesSettings): ClusterSpec {
  const { serviceAccount = "flink", logConfiguration, ingress, podTemplate } = settings;
  return {
    flinkVersion: `v${cluster.flinkVersion.split(".", 2).join("_")}`,
    image: imageOf(cluster.flinkVersion, settings),
    serviceAccount,
    flinkConfiguration: withDefaults(cluster, settings),
    logConfiguration,
    ingress,
    podTemplate,
    // The operator overwrites the option with this field.
    jobManager: { replicas: Number(cluster.config["kubernetes.jobmanager.replicas"] ?? 1) },
  };
}

function withDefaults(
  { flinkVersion, config, slots, reads }: Cluster,
  settings: KubernetesSettings,
): Record<string, string> {
  const reserved = OPERATOR_OWNED.find((key) => key in config);
  if (reserved !== undefined) {
    throw new UserError(
      `The operator sets '${reserved}' itself. Remove it, and use the target's 'name' or 'namespace'.`,
    );
  }
  const checkpoints = config[CHECKPOINTS];
  if (checkpoints === undefined) throw new UserError(`A job on Kubernetes needs 'stateDir' or '${CHECKPOINTS}'.`);

  const sizesJobManager = Object.keys(config).some((key) =>
    /^jobmanager\.memory\.(process|flink|heap)\.size$/.test(key),
  );
  return {
    // Without it, a restarted JobManager would go back to the savepoint of its deploy.
    "high-availability.type": "kubernetes",
    "high-availability.storageDir": `${checkpoints}/ha`,
    "execution.checkpointing.savepoint-dir": `${checkpoints}/savepoints`,
    ...(!sizesJobManager && { "jobmanager.memory.process.size": "1600m" }),
    ...taskManagerOptions(config, slots, "kubernetes.taskmanager.cpu.amount"),
    ...imageOptions(flinkVersion, [...reads, ...Object.values(config)], settings),
    ...config,
  };
}
