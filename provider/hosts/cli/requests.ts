import { statSync } from "node:fs";
import { expandAuto } from "../../bundle/auto";
import { resolveDependencies } from "../../bundle/dependencies";
import { readSource } from "../../bundle/sources";
import { sizedRequest } from "../../engine/planning";
import type { Bundle } from "../../engine/spec";
import { UserError } from "../../errors";
import { chooseFlink } from "../../jvm/flink";
import { Once } from "../../once";
import { isError, type Finding } from "../../finding";
import { openPlanner } from "../../planner";
import type { Answer, PlanRequest, SourceText } from "../../planner/protocol";
import { secretsNamedIn } from "../../planner/defaults";
import { findScripts, type ScriptFile } from "../../warehouse/folder";
import type { Options } from "./outcome";

const catalogs = new Once<SourceText>();

export function isFolder(location: string): boolean {
  return statSync(location, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** A folder is read as a warehouse reads it, so its scripts come with the resources files beside them. */
export function scriptsAt(location: string): ScriptFile[] {
  return isFolder(location) ? findScripts(location) : [{ name: location, file: location }];
}

export async function bundleOf(script: SourceText, options: Options): Promise<Bundle> {
  const { catalog: catalogFile, resources, dependency = [], var: variables = {}, config = {} } = options;
  const catalog =
    catalogFile === undefined ? undefined : await catalogs.get(catalogFile, () => readSource(catalogFile));
  const flinkVersion = chooseFlink(options.flinkVersion).version;
  const { dependencies } = expandAuto(dependency, { script, catalog, variables, flinkVersion });
  return {
    script,
    catalog,
    resources: resources === undefined ? undefined : await readSource(resources),
    jars: await resolveDependencies(dependencies),
    variables,
    secrets: secretsIn([script.text, catalog?.text, ...Object.values(config)]),
    config,
  };
}

export async function requestFor(script: SourceText, options: Options): Promise<PlanRequest> {
  return sizedRequest(await bundleOf(script, options));
}

/** Only a live catalog needs a secret's value in order to plan. It comes from the environment, never an argument. */
function secretsIn(texts: (string | undefined)[]): Record<string, string | null> {
  const names = Object.keys(secretsNamedIn(texts));
  return Object.fromEntries(names.map((name) => [name, process.env[`FLINKSQL_SECRET_${name}`] ?? null]));
}

/** A script that cannot be read is one more finding, so that the others are still checked. */
export async function planScript({ file, resources }: ScriptFile, options: Options): Promise<Answer<"plan">> {
  const script = await readSource(file).catch((error: UserError) => error);
  if (script instanceof Error) {
    return { findings: placed([{ severity: "error", code: "unreadable-file", message: script.message }], file) };
  }
  const request = await requestFor(script, { ...options, resources: options.resources ?? resources });
  // So is one that the planner fails on.
  const answer = await openPlanner(options.flinkVersion)
    .ask("plan", request)
    .catch((error: unknown): Answer<"plan"> => {
      if (!(error instanceof UserError && error.message.startsWith("The planner "))) throw error;
      return { findings: [{ severity: "error", code: "not-planned", message: error.message }] };
    });
  return { ...answer, findings: placed(answer.findings, file) };
}

/** Why an answer has no result. Without an error among the findings, the planner lacks a secret's value. */
export function obstacles(findings: Finding[], file: string): Finding[] {
  const message = "This needs a secret's value. Put that of ${secret:name} in the variable FLINKSQL_SECRET_name.";
  const errors = findings.filter(isError);
  return placed(
    errors.length > 0 ? errors : [...findings, { severity: "error", code: "missing-secret", message }],
    file,
  );
}

/** Editors want a file, a line and a column on every line. */
export function placed(findings: Finding[], script: string): Finding[] {
  return findings.map(({ file = script, line = 1, column = 1, ...finding }) => ({ file, line, column, ...finding }));
}

/** A fault in the catalog is found once for each script that meets it. */
export function distinct(findings: Finding[]): Finding[] {
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
