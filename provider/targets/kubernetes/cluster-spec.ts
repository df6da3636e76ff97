// What the spec of every FlinkDeployment holds, with a job or without. Pure.
import type { Launch } from "../target";
import { taskManagerOptions } from "../task-managers";
import { refuseUnwritable } from "./config-file";
import { defaultStorageDirectory, STORAGE_DIRECTORY } from "./high-availability";
import { imageOf, imageOptions } from "./image";
import type { KubernetesSettings } from "./settings";
import { CPU, refuseInvalidSpec, REPLICAS } from "./validation";

export const CHECKPOINTS = "execution.checkpointing.dir";

export interface Cluster extends Pick<Launch, "flinkVersion" | "config" | "slots"> {
  checkpoints: string;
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
  const flinkConfiguration = withDefaults(cluster, settings);
  refuseInvalidSpec(flinkConfiguration, settings);
  refuseUnwritable(cluster.flinkVersion, flinkConfiguration);
  return {
    flinkVersion: `v${cluster.flinkVersion.split(".", 2).join("_")}`,
    image: imageOf(cluster.flinkVersion, settings),
    serviceAccount,
    flinkConfiguration,
    logConfiguration,
    ingress,
    podTemplate,
    // The operator overwrites the option with this field.
    jobManager: { replicas: Number(cluster.config[REPLICAS] ?? 1) },
  };
}

function withDefaults(
  { flinkVersion, config, slots, checkpoints, reads }: Cluster,
  settings: KubernetesSettings,
): Record<string, string> {
  const sizesJobManager = Object.keys(config).some((key) =>
    /^jobmanager\.memory\.(process|flink|heap)\.size$/.test(key),
  );
  return {
    // Without it, a restarted JobManager would go back to the savepoint of its deploy.
    "high-availability.type": "kubernetes",
    [STORAGE_DIRECTORY]: defaultStorageDirectory(checkpoints),
    [CHECKPOINTS]: checkpoints,
    "execution.checkpointing.savepoint-dir": `${checkpoints}/savepoints`,
    // A deploy waits for the metrics to show rows.
    ...(slots.length > 0 && { "metrics.fetcher.update-interval": "1000" }),
    ...(!sizesJobManager && { "jobmanager.memory.process.size": "1600m" }),
    ...taskManagerOptions(config, slots, CPU),
    ...imageOptions(flinkVersion, [checkpoints, ...reads, ...Object.values(config)], settings),
    ...config,
  };
}
