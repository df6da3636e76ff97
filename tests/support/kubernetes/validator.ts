// What operator 1.15 refuses, in its words. It shares no code with the provider's checks, which are tested against it.

type Options = Record<string, string>;

/** With Flink's default shares, less leaves no heap. */
const SMALLEST_MEGABYTES = { JobManager: 576, TaskManager: 982 };

/** Before it deploys anything. `options` include the operator's defaults. */
export function validationFailure(spec: any, options: Options): string | undefined {
  const isHighlyAvailable = (options["high-availability.type"] ?? "none").toLowerCase() !== "none";
  if (options["kubernetes.operator.deployment.rollback.enabled"] === "true" && !isHighlyAvailable) {
    return "HA must be enabled for rollback support.";
  }
  if (spec.ingress && !spec.ingress.template) return "Ingress template must be defined";
  const files = Object.keys(spec.logConfiguration ?? {});
  const unknown = files.find((file) => !["log4j-console.properties", "logback-console.xml"].includes(file));
  if (unknown) return `Invalid log config key: ${unknown}.`;
  if (spec.job.parallelism < 1) return "Job parallelism must be larger than 0";
  if (spec.jobManager?.replicas > 1 && !isHighlyAvailable) {
    return "High availability should be enabled when starting standby JobManagers.";
  }
  for (const [part, smallest] of Object.entries(SMALLEST_MEGABYTES)) {
    const megabytes = /^(\d+) ?mb?$/.exec(options[`${part.toLowerCase()}.memory.process.size`] ?? "")?.[1];
    if (Number(megabytes) < smallest) return `${part} resource memory must be defined`;
  }
  return undefined;
}

/** As it writes the cluster's configuration. */
export function deployFailure(spec: any, options: Options): string | undefined {
  if (spec.flinkVersion.startsWith("v1_")) return undefined;
  const keys = Object.keys(options).filter((key) => !/^(kubernetes\.operator|job\.autoscaler)\./.test(key));
  const short = keys.find((key) => keys.some((other) => other.startsWith(`${key}.`)));
  return short && `Overlapping key prefixes detected (${short})`;
}
