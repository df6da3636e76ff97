// What the operator refuses in a spec that the API server takes. It follows the operator's DefaultValidator. Pure.
import { UserError } from "../../errors";
import { bytesOf, roomOf } from "../task-managers";
import type { KubernetesSettings } from "./settings";

type Config = Record<string, string>;

export const REPLICAS = "kubernetes.jobmanager.replicas";
export const CPU = "kubernetes.taskmanager.cpu.amount";

const MEGABYTE = 1024 * 1024;
/** The operator derives these from the resource's name and namespace. */
const OPERATOR_OWNED = ["kubernetes.cluster-id", "kubernetes.namespace", "high-availability.cluster-id"];
const LOG_FILES = ["log4j-console.properties", "logback-console.xml"];
const ROLLBACK = "kubernetes.operator.deployment.rollback.enabled";
const HEALTH_CHECK = "kubernetes.operator.cluster.health-check.enabled";
const RECOVERY = "kubernetes.operator.jm-deployment-recovery.enabled";

/** `config` is the spec's, defaults included. */
export function refuseInvalidSpec(config: Config, settings: KubernetesSettings): void {
  const problems = [
    ...settingProblems(settings),
    ...optionProblems(config),
    ...autoscalerProblems(config),
    ...memoryProblems(config),
  ];
  if (problems.length > 0) throw new UserError(problems.join("\n"));
}

function* settingProblems({ logConfiguration = {}, ingress }: KubernetesSettings): Iterable<string> {
  for (const file of Object.keys(logConfiguration).filter((name) => !LOG_FILES.includes(name))) {
    yield `The operator takes no '${file}' in logConfiguration. Name it ${LOG_FILES.join(" or ")}.`;
  }
  if (ingress === undefined) return;
  const url = typeof ingress.template === "string" ? ingress.template.replace(/\{\{name(space)?\}\}/g, "x") : "";
  if (!URL.canParse(/^https?:\/\//.test(url) ? url : `http://${url}`)) {
    yield "The operator needs an address as the ingress's 'template', such as {{name}}.flink.example.com.";
  }
}

function* optionProblems(config: Config): Iterable<string> {
  const is = (key: string, value: string): boolean => config[key]?.trim().toLowerCase() === value;
  for (const key of OPERATOR_OWNED.filter((each) => each in config)) {
    yield `The operator sets '${key}' itself. Remove it, and use the target's 'name' or 'namespace'.`;
  }
  for (const key of ["parallelism.default", REPLICAS]) {
    if (!(Number(config[key] ?? 1) >= 1)) yield `The operator needs '${key}' to be 1 or more, not ${config[key]}.`;
  }
  if (is("high-availability.type", "none")) {
    if (Number(config[REPLICAS]) > 1) yield `'${REPLICAS}' above 1 needs high availability. Switch that on.`;
    if (is(ROLLBACK, "true")) yield `'${ROLLBACK}' needs high availability. Switch that on.`;
  }
  if (is(HEALTH_CHECK, "true") && is(RECOVERY, "false")) yield `'${HEALTH_CHECK}' needs '${RECOVERY}'. Switch that on.`;
}

function* autoscalerProblems(config: Config): Iterable<string> {
  if (config["job.autoscaler.enabled"]?.toLowerCase() !== "true") return;
  const target = Number(config["job.autoscaler.utilization.target"] ?? config["job.autoscaler.target.utilization"]);
  const ranges: Record<string, [number, number]> = {
    "scale-down.max-factor": [0, Infinity],
    "scale-up.max-factor": [0, Infinity],
    "target.utilization": [0, 1],
    "target.utilization.boundary": [0, Infinity],
    "utilization.target": [0, 1],
    // The operator's own defaults may hold the target.
    "utilization.max": [target || 0, 1],
    "utilization.min": [0, target || 1],
    "observed-scalability.coefficient-min": [0.01, 1],
  };
  for (const [name, [min, max]] of Object.entries(ranges)) {
    const value = Number(config[`job.autoscaler.${name}`] ?? min);
    if (!(value >= min && value <= max)) yield `The operator needs 'job.autoscaler.${name}' from ${min} to ${max}.`;
  }
}

function* memoryProblems(config: Config): Iterable<string> {
  const lacks = (part: string, bytes: number): string =>
    `A ${part} of the configured size is too small for Flink's own memory: its heap would be ` +
    `${Math.floor(bytes / MEGABYTE)} MB. Raise '${part.toLowerCase()}.memory.process.size'.`;
  const { heapBytes } = roomOf(config, CPU);
  if (heapBytes < 0) yield lacks("TaskManager", heapBytes);
  if (jobManagerHeap(config) < 0) yield lacks("JobManager", jobManagerHeap(config));
}

/** By the rules and defaults of Flink's JobManagerProcessUtils. */
function jobManagerHeap(config: Config): number {
  const size = (name: string): number | undefined => bytesOf(config[`jobmanager.memory.${name}`]);
  const part = (name: string, megabytes: number): number => size(name) ?? megabytes * MEGABYTE;
  const process = part("process.size", 0);
  const share = process * Number(config["jobmanager.memory.jvm-overhead.fraction"] ?? 0.1);
  const overhead = Math.min(Math.max(share, part("jvm-overhead.min", 192)), part("jvm-overhead.max", 1024));
  const flink = size("flink.size") ?? process - part("jvm-metaspace.size", 256) - overhead;
  return size("heap.size") ?? flink - part("off-heap.size", 128);
}
