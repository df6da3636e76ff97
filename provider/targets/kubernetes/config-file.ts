// What fits the file in which the operator hands a cluster its options. Pure.
import { UserError } from "../../errors";
import { refuseClashes } from "../key-clashes";

type Config = Record<string, string>;

/** The operator keeps these to itself. */
const OF_OPERATOR = /^(kubernetes\.operator|job\.autoscaler)\./;

/** The operator and its chart add these to every cluster's options. */
const ADDED_BY_OPERATOR = [
  "env.java.default-opts.all",
  "execution.target",
  "kubernetes.container.image.ref",
  "kubernetes.jobmanager.replicas",
  "kubernetes.pod-template-file.jobmanager",
  "kubernetes.rest-service.exposed.type",
  "kubernetes.service-account",
  "parallelism.default",
  "taskmanager.numberOfTaskSlots",
  "web.cancel.enable",
];

/** The options of Flink 1.20 whose value is a list or a map. */
const COLLECTIONS = [
  /classloader\.parent-first-patterns\.(additional|default)$/,
  /^execution\.(job-listeners|program-config\.wildcards)$/,
  /^(external-resources|high-availability\.zookeeper\.client\.authorization)$/,
  /^kubernetes\..*(annotations|labels|node-selector|tolerations|owner\.reference)$/,
  /^kubernetes\.(secrets|env\.secretKeyRef|container\.image\.pull-secrets)$/,
  /^metrics\.(job\.status\.enable|.*\.filter\.(in|ex)cludes|.*\.scope\.variables\.additional)$/,
  /^pipeline\.(cached-files|classpaths|global-job-parameters|jobvertex-parallelism-overrides|serialization-config)$/,
  /^pipeline\.(default-kryo-serializers|registered-(kryo|pojo)-types)$/,
  /^security\.((context|module)\.factory\.classes|kerberos\.access\.hadoopFileSystems)$/,
  /^table\.(catalog-modification\.listeners|column-expansion-strategy)$/,
  /^(taskmanager\.memory\.managed\.consumer-weights|user\.artifacts\.(artifact-list|http-headers))$/,
];

/** Flink 2 gets nested YAML. Flink 1.20 gets flink-conf.yaml, which is no YAML: a line for each option. */
export function refuseUnwritable(flinkVersion: string, options: Config): void {
  const entries = Object.entries(options).filter(([key]) => !OF_OPERATOR.test(key));
  if (!flinkVersion.startsWith("1.")) {
    const added = ADDED_BY_OPERATOR.map((key): [string, string] => [key, ""]);
    refuseClashes(Object.fromEntries([...added, ...entries]), "Kubernetes");
    return;
  }
  for (const [key, value] of entries) {
    const refusal = (advice: string): UserError =>
      new UserError(`The operator writes '${key}' into the flink-conf.yaml of Flink ${flinkVersion}, which ${advice}`);
    if (/^\s*([[{]|- )/.test(value) && COLLECTIONS.some((pattern) => pattern.test(key))) {
      throw refusal("takes no YAML. Write a list as 'a;b', and a map as 'k1:v1,k2:v2'.");
    }
    if (!fitsOnALine(key + value)) throw refusal("would cut it at a '#' or a line break. Write it without.");
  }
}

export function fitsOnALine(text: string): boolean {
  return !/[#\r\n]/.test(text.trimEnd());
}
