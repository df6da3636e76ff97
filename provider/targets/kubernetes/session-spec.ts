import { UserError } from "../../errors";
import { DEFAULT_FLINK_VERSION, releaseLine } from "../../jvm/flink";
import { CHECKPOINTS, clusterSpec } from "./cluster-spec";
import { kubernetesSettingsSchema } from "./settings";

interface SessionSettings {
  stateDir: string;
  serviceAccount: string;
  flinkVersion?: string;
  image?: string;
  config?: Record<string, string>;
  podTemplate?: object;
  ingress?: object;
}

/** The spec of a FlinkDeployment without a job. */
export function sessionSpec(name: string, session: SessionSettings): object {
  const { stateDir, flinkVersion = DEFAULT_FLINK_VERSION, config, ...rest } = session;
  const settings = kubernetesSettingsSchema.safeParse({ ...rest, name });
  if (!settings.success) {
    const problems = settings.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new UserError(`The session cluster '${name}' is invalid. ${problems.join("; ")}.`);
  }
  const root = stateDir.replace(/\/+$/, "");
  const options = { "execution.checkpointing.savepoint-dir": `${root}/savepoints`, ...config };
  const checkpoints = config?.[CHECKPOINTS] ?? `${root}/checkpoints`;
  return clusterSpec({ flinkVersion, config: options, checkpoints, slots: [], reads: [] }, settings.data);
}

export function sessionReleaseLine(flinkVersion = DEFAULT_FLINK_VERSION): string {
  return releaseLine(flinkVersion);
}

/** The operator would restart the cluster on job graphs that the other release line wrote, and take no savepoint. */
export function refuseOtherReleaseLine(name: string, created: string | undefined, wanted: string): void {
  if (created === undefined || created === wanted) return;
  throw new UserError(
    `The session cluster '${name}' runs Flink ${created}, and its jobs would not survive a restart on ${wanted}. ` +
      `Set flinkVersion back, add a second SessionCluster with Flink ${wanted}, and give the jobs its target: ` +
      "they move with their state. Then remove this one.",
  );
}
