import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { resolveMaven } from "./maven";
import { UserError } from "../errors";
import { packageFile } from "../folders";

export const DEFAULT_FLINK_VERSION = "1.20.3";

const LIBRARIES = [
  "clients",
  "runtime-web",
  "table-api-java-bridge",
  "table-planner_2.12",
  "table-runtime",
  "connector-files",
  "json",
  "csv",
  "cep",
  "statebackend-rocksdb",
];

export interface Flink {
  version: string;
  /** The distribution in `FLINK_HOME`, where that has the version. */
  home?: string;
}

/** Releases of one line, such as 1.20, plan alike and share their state formats. */
export function releaseLine(version: string): string {
  return version.split(".").slice(0, 2).join(".");
}

/** Decides which Flink to use, without downloading it. */
export function chooseFlink(version?: string): Flink {
  if (version !== undefined && !/^(1\.20|2\.\d+)\.\d+$/.test(version)) {
    throw new UserError(
      `'${version}' is not a supported Flink version. Name a release of 1.20 or 2.x, such as 1.20.3.`,
    );
  }
  const home = process.env.FLINK_HOME;
  if (home) {
    const installed = versionIn(home);
    if (version === undefined || releaseLine(version) === releaseLine(installed)) return { version: installed, home };
  }
  return { version: version ?? DEFAULT_FLINK_VERSION };
}

export async function flinkClassPath({ version, home }: Flink): Promise<string[]> {
  if (home !== undefined) return jarsIn(path.join(home, "lib"));
  const coordinates = LIBRARIES.map((library) => `org.apache.flink:flink-${library}:${version}`);
  return resolveMaven(coordinates, `Flink ${version}`);
}

export function bootstrapJar(): string {
  return packageFile("dist", "bootstrap.jar");
}

export function jarsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(".jar")).map((name) => path.resolve(folder, name));
}

export function distributionVersion(home: string): string | undefined {
  for (const jar of jarsIn(path.join(home, "lib"))) {
    const version = /^flink-dist(?:_[\d.]+)?-(\d+\.\d+\.\d+)/.exec(path.basename(jar))?.[1];
    if (version !== undefined) return version;
  }
  return undefined;
}

function versionIn(home: string): string {
  const version = distributionVersion(home);
  if (version !== undefined) return version;
  throw new UserError(
    `FLINK_HOME is ${home}, which has no lib/flink-dist jar. Point it at a Flink distribution, or unset it.`,
  );
}
