import { resolveDependencies } from "../bundle/dependencies";
import { readSource } from "../bundle/sources";
import { UserError } from "../errors";
import { secretsNamedIn } from "../planner/defaults";
import type { Jar, SourceText } from "../planner/protocol";
import type { StoreSettings } from "../stores/settings";
import type { TargetSettings } from "../targets/settings";
import { holdsUnknown, readArguments, UNKNOWN } from "../hosts/pulumi/arguments";
import type { Properties } from "../hosts/pulumi/lifecycle";
import { defaultStore, resolveReference } from "../hosts/pulumi/shared-file";
import { scriptArgumentsSchema, type ScriptArguments } from "../hosts/pulumi/script/arguments";
import type { Prior } from "./prior";

/** Stands for a variable whose value only the update will know. */
export const UNKNOWN_VALUE = "not-known-yet";

const NEEDED_TO_PLAN = ["file", "sql", "catalog", "dependencies", "variables"];
const NOT_NEEDED_TO_JUDGE = ["target", "artifacts", "secrets", "promotedReleases", "deadlineSeconds", "lint"];

/** A job's arguments with their files read, once, so that the job that is deployed is the one that was checked. */
export interface Job {
  jobKey: string;
  /** Project and stack. */
  stack: string;
  name: string;
  arguments: ScriptArguments;
  target: TargetSettings;
  artifacts: StoreSettings;
  script: SourceText;
  catalog?: SourceText;
  resources?: SourceText;
  jars: Jar[];
  variables: Record<string, string>;
  config: Record<string, string>;
  secrets: Record<string, string | null>;
  /** In a preview, the arguments that depend on resources yet to be made. */
  unknown: string[];
  /** With some unknown, the SQL can be validated, but nothing can be said of the state. */
  judgeable: boolean;
}

/** Gives the names of unknown arguments, if too little is known to plan. */
export async function readJob(news: Properties, prior: Prior | undefined): Promise<Job | string[]> {
  const { origin, values, unknown } = readArguments(scriptArgumentsSchema, news, ["variables", "secrets", "config"]);
  const blocking = unknown.filter((key) => NEEDED_TO_PLAN.includes(key));
  if (blocking.length > 0) return blocking;
  if ((values.file === undefined) === (values.sql === undefined)) {
    throw new UserError("invalid-argument: Give either 'file' or 'sql'.");
  }
  if (prior !== undefined && values.jobKey !== undefined && values.jobKey !== prior.jobKey) {
    throw new UserError(`This job's key is '${prior.jobKey}', and its state is kept under that key. It cannot change.`);
  }

  const stack = `${origin.project}/${origin.stack}`;
  const artifacts =
    values.artifacts ?? (unknown.includes("artifacts") ? prior?.artifacts : undefined) ?? defaultStore();
  const [script, catalog, resources, jars] = await Promise.all([
    values.file === undefined
      ? { name: `${origin.name} (inline)`, text: values.sql ?? "" }
      : readSource(values.file, artifacts),
    values.catalog === undefined ? undefined : resolveReference(values.catalog, artifacts),
    values.resources === undefined ? undefined : resolveReference(values.resources, artifacts),
    resolveDependencies(values.dependencies ?? [], artifacts),
  ]);
  const partlyUnknown = (["variables", "secrets", "config"] as const).filter((key) => holdsUnknown(values[key]));
  const allUnknown = [...unknown, ...partlyUnknown];
  const isPlaced = prior !== undefined || !["target", "artifacts"].some((key) => unknown.includes(key));
  return {
    jobKey: prior?.jobKey ?? values.jobKey ?? `${stack}/${origin.name}`,
    stack,
    name: origin.name,
    arguments: values,
    target: values.target ?? (unknown.includes("target") ? prior?.target : undefined) ?? { local: {} },
    artifacts,
    script,
    catalog,
    resources,
    jars,
    variables: withUnknownAs(UNKNOWN_VALUE, values.variables),
    config: Object.fromEntries(Object.entries(values.config ?? {}).filter(([, value]) => value !== UNKNOWN)),
    secrets: unknown.includes("secrets")
      ? secretsNamedIn([script.text, catalog?.text])
      : withUnknownAs(null, values.secrets),
    unknown: allUnknown,
    judgeable: isPlaced && allUnknown.every((key) => NOT_NEEDED_TO_JUDGE.includes(key)),
  };
}

export function knownSecrets({ secrets }: Job): Record<string, string> {
  return Object.fromEntries(
    Object.entries(secrets).flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
  );
}

function withUnknownAs<T>(standIn: T, map: Record<string, string> = {}): Record<string, string | T> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, value === UNKNOWN ? standIn : value]));
}
