import fs from "node:fs/promises";
import path from "node:path";
import spawn from "nano-spawn";
import YAML from "yaml";
import { messageOf, UserError } from "../../errors";
import { unlessMissing } from "../../files";
import { distributionVersion, jarsIn } from "../../jvm/flink";
import type { Config } from "./options";
import type { YarnSettings } from "./settings";

/** The Flink on this machine that submits the job, and that YARN ships to the cluster. */
export interface Distribution {
  home: string;
  version: string;
  confDir: string;
  config: Config;
  hadoopClassPath: string;
}

export async function findDistribution(settings: YarnSettings): Promise<Distribution> {
  const given = settings.flinkHome ?? process.env.FLINK_HOME;
  const version = given && distributionVersion(given);
  if (!given || !version) {
    const problem = given ? `${given} has no lib/flink-dist jar` : "none is named";
    throw new UserError(
      `A deploy to YARN needs a Flink distribution, and ${problem}. Set FLINK_HOME or target.yarn.flinkHome.`,
    );
  }
  if (settings.mode === "per-job" && !version.startsWith("1.")) {
    throw new UserError(`Flink ${version} has no per-job mode. Remove target.yarn.mode to use application mode.`);
  }
  const home = path.resolve(given);
  // FLINK_CONF_DIR goes with FLINK_HOME, and may not suit another distribution.
  const confDir = path.resolve(
    (settings.flinkHome === undefined && process.env.FLINK_CONF_DIR) || path.join(home, "conf"),
  );
  const hadoopClassPath = settings.hadoopClassPath ?? (process.env.HADOOP_CLASSPATH || (await askHadoop(home)));
  return { home, version, confDir, config: await readFlinkConfig(confDir, version), hadoopClassPath };
}

async function askHadoop(flinkHome: string): Promise<string> {
  const { HADOOP_HOME } = process.env;
  try {
    const hadoop = HADOOP_HOME ? path.join(HADOOP_HOME, "bin", "hadoop") : "hadoop";
    return (await spawn(hadoop, ["classpath"])).stdout.trim();
  } catch (error) {
    if (jarsIn(path.join(flinkHome, "lib")).some((jar) => path.basename(jar).includes("hadoop"))) return "";
    throw new UserError(
      `A deploy to YARN needs Hadoop's client, and 'hadoop classpath' failed (${messageOf(error).trim()}). ` +
        "Set HADOOP_CLASSPATH or target.yarn.hadoopClassPath.",
    );
  }
}

export async function readFlinkConfig(confDir: string, version: string): Promise<Config> {
  const read = (name: string): Promise<string | undefined> =>
    unlessMissing(fs.readFile(path.join(confDir, name), "utf8"));
  // Flink 1.20 prefers the older file, which is not YAML: each line is a key, ": " and text up to any "#".
  const legacy = version.startsWith("1.") ? await read("flink-conf.yaml") : undefined;
  if (legacy !== undefined) {
    const entries = [...legacy.matchAll(/^[ \t]*([^#\s][^#\n]*?): [ \t]*([^#\s][^#\n]*)/gm)];
    return Object.fromEntries(entries.map(([, key = "", value = ""]) => [key.trim(), value.trim()]));
  }
  const document = YAML.parseDocument((await read("config.yaml")) ?? "", { schema: "failsafe", prettyErrors: false });
  const [error] = document.errors;
  if (error !== undefined) throw new UserError(`${path.join(confDir, "config.yaml")} is not YAML: ${error.message}`);
  return Object.fromEntries(flatten(document.toJS() ?? {}, []));
}

function flatten(value: unknown, keys: string[]): [string, string][] {
  if (typeof value === "string") return ["", "null", "~"].includes(value) ? [] : [[keys.join("."), value]];
  // Flink reads a list from its YAML text too.
  if (Array.isArray(value)) return [[keys.join("."), JSON.stringify(value)]];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => flatten(inner, [...keys, key]));
}

/** Adds to a list option, which Flink takes as `[a, b]` and as `a;b`. */
export function withItem(list: string | undefined, item: string): string {
  const items = list?.trim().startsWith("[")
    ? (YAML.parse(list, { schema: "failsafe" }) as string[])
    : list?.split(";");
  return JSON.stringify([...(items ?? []).map((each) => each.trim()).filter((each) => each !== ""), item]);
}
