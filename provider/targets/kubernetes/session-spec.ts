import { UserError } from "../../errors";
import { DEFAULT_FLINK_VERSION } from "../../jvm/flink";
import { clusterSpec } from "./cluster-spec";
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
  const options = {
    "execution.checkpointing.dir": `${root}/checkpoints`,
    "execution.checkpointing.savepoint-dir": `${root}/savepoints`,
    ...config,
  };
  return clusterSpec({ flinkVersion, config: options, slots: [], reads: [] }, settings.data);
}
