import { UserError } from "../../errors";
import { markOf } from "../job-id";
import type { Launch } from "../target";
import { taskManagerOptions } from "../task-managers";
import { refuseClashes, withSynonyms } from "../key-clashes";
import { jobTag, LINGERS, runTag } from "./tags";

export type Config = Record<string, string>;

export interface Site {
  /** The distribution's config.yaml. */
  config: Config;
  /** The ZooKeeper servers that Hadoop itself uses. */
  zooKeeperQuorum?: string;
}

const HA_TYPE = "high-availability.type";
const QUORUM = "high-availability.zookeeper.quorum";
const HA_FOLDER = "high-availability.storageDir";
const ATTEMPTS = "yarn.application-attempts";

/** The keys whose values Flink masks in its logs and its REST API. */
export const SENSITIVE =
  /password|secret|fs\.azure\.account\.key|apikey|auth-params|service-key|token|basic-auth|jaas\.config|http-headers/i;
/** The cluster reads these as it starts, before the jar could put a secret's value in its place. */
const READ_AT_START = /^(yarn|containerized|env|security|high-availability|metrics|fs|s3|flink\.(hadoop|yarn))\./;
const PLACEHOLDER = /\$\{secret:([^}]*)\}/g;

/** A distribution's stock addresses would hide the cluster from every other machine. */
const STOCK_LOCALHOST = ["rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"];
/** These would be shared by all jobs, so a site's value is never one for this job. */
const ONE_JOB_ONLY = [
  "high-availability.cluster-id",
  "high-availability.zookeeper.path.namespace",
  "execution.state-recovery.path",
  "execution.savepoint.path",
  "yarn.application.id",
];

/** All options of a run's own cluster: the site's, then the job's, then those that the promises rest on. */
export function clusterOptions(site: Site, launch: Launch, mode: "application" | "per-job"): Config {
  const chosen = { ...withSynonyms(inherited(site.config, launch)), ...withSynonyms(withSecrets(launch)) };
  const batch = chosen["execution.runtime-mode"]?.toUpperCase() === "BATCH";
  // A cluster that ends with its job takes the cause of a failure, and a stop's savepoint path, with it.
  const lingers = mode === "application" && !batch;
  const tags = [
    chosen["yarn.tags"] ?? [],
    runTag(launch.jobId),
    jobTag(markOf(launch.jobKey, launch.slot)),
    lingers ? LINGERS : [],
  ];
  const name = launch.config["yarn.application.name"] ?? launch.config["pipeline.name"] ?? launch.jobKey;
  return refuseClashes(
    {
      ...(!hasTotal(chosen, "jobmanager") && { "jobmanager.memory.process.size": "1600m" }),
      // A deploy waits for the metrics to show rows.
      "metrics.fetcher.update-interval": "1000",
      ...chosen,
      ...taskManagerOptions(chosen, launch.slots, "yarn.containers.vcores"),
      ...availability(chosen, launch.config, site.zooKeeperQuorum),
      "yarn.application.name": launch.slot === undefined ? name : `${name} (${launch.slot})`,
      "yarn.tags": tags.flat().join(),
      "$internal.pipeline.job-id": launch.jobId,
      "execution.shutdown-on-application-finish": String(!lingers),
      "execution.submit-failed-job-on-application-error": "true",
    },
    "YARN",
  );
}

export function isHighlyAvailable(config: Config): boolean {
  return (config[HA_TYPE] ?? "none").toLowerCase() !== "none";
}

/** A JobManager logs its options, so a secret may stand only under a key that Flink masks. */
function withSecrets({ config, secrets }: Launch): Config {
  const entries = Object.entries(config).flatMap(([key, value]): [string, string][] => {
    if (!value.includes("${secret:")) return [[key, value]];
    if (!READ_AT_START.test(key)) return [];
    if (SENSITIVE.test(key)) return [[key, value.replace(PLACEHOLDER, (text, name: string) => secrets[name] ?? text)]];
    throw new UserError(
      `'${key}' cannot hold a secret on YARN: the JobManager would write it to its log. ` +
        "Give it as a plain value, or set it in the distribution's config.yaml.",
    );
  });
  return Object.fromEntries(entries);
}

function inherited(site: Config, { config, slots }: Launch): Config {
  // Flink refuses two sizes that disagree, so a job's own sizing replaces the site's.
  const sizedByJob = {
    jobmanager: hasTotal(config, "jobmanager"),
    taskmanager: hasTotal(config, "taskmanager") || slots.some(({ size }) => size !== undefined),
  };
  const replaced = (["jobmanager", "taskmanager"] as const).flatMap((part) => (sizedByJob[part] ? totalsOf(part) : []));
  return Object.fromEntries(
    Object.entries(site).filter(
      ([key, value]) =>
        !ONE_JOB_ONLY.includes(key) &&
        !replaced.includes(key) &&
        !(STOCK_LOCALHOST.includes(key) && value === "localhost"),
    ),
  );
}

function totalsOf(part: "jobmanager" | "taskmanager"): string[] {
  const sizes = part === "jobmanager" ? ["process", "flink", "heap"] : ["process", "flink", "task.heap"];
  return sizes.map((size) => `${part}.memory.${size}.size`);
}

function hasTotal(config: Config, part: "jobmanager" | "taskmanager"): boolean {
  return totalsOf(part).some((key) => key in config);
}

/** Without high availability, a second JobManager would run the job again from the savepoint of its deploy. */
function availability(chosen: Config, job: Config, hadoopQuorum: string | undefined): Config {
  const quorum = chosen[QUORUM] ?? hadoopQuorum;
  const checkpoints = chosen["execution.checkpointing.dir"] ?? chosen["state.checkpoints.dir"];
  const folder = chosen[HA_FOLDER] ?? (checkpoints && `${checkpoints.replace(/\/+$/, "")}/ha`);
  const type = chosen[HA_TYPE] ?? (quorum && folder ? "zookeeper" : "NONE");

  if (!isHighlyAvailable({ [HA_TYPE]: type })) {
    if (Number(job[ATTEMPTS] ?? 1) !== 1) {
      throw new UserError(
        `${ATTEMPTS} is ${job[ATTEMPTS]} without high availability, so a restarted JobManager would go back to the ` +
          `savepoint of the deploy. Set ${QUORUM}, or remove ${ATTEMPTS}.`,
      );
    }
    // Only at exactly 1 does YARN also not restart after a preemption or a lost node.
    return { [HA_TYPE]: type, [ATTEMPTS]: "1" };
  }
  if (type.toLowerCase() === "zookeeper" && (quorum === undefined || folder === undefined)) {
    throw new UserError(`${HA_TYPE} is ${type}, which needs ${quorum === undefined ? QUORUM : HA_FOLDER}. Set it.`);
  }
  return {
    [HA_TYPE]: type,
    ...(quorum && { [QUORUM]: quorum }),
    ...(folder && { [HA_FOLDER]: folder }),
    // The record that the job has ended keeps a restarted JobManager from running it again.
    "job-result-store.delete-on-commit": "false",
  };
}
