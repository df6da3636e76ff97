import fs from "node:fs/promises";
import { resolveJar } from "../bundle/dependencies";
import { digestOfValue } from "../digest";
import { withBindings } from "../verdicts/bindings";
import { uidsOf, type Identity } from "../plan/identity";
import type { Plan } from "../plan/model";
import { RETENTION } from "../planner/defaults";
import { bootstrapJar, releaseLine } from "../jvm/flink";
import type { Manifest } from "../planner/manifest";
import type { Jar } from "../planner/protocol";
import { secretsUsed, type Deployment } from "../journal/deployment";
import type { RunRecord } from "../journal/state";
import { CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY, stateDirectories } from "../rollout/state-directories";
import { putArtifact, putText, refOfText } from "../stores/artifacts";
import type { Store } from "../stores/store";
import type { Job } from "./job";
import type { Planned } from "./planning";
import type { Prior } from "./prior";
import type { Site } from "./site";

const MASKED = "******";

/** A run as it would be recorded, before it has an id or a deployment. */
export type Outline = Omit<RunRecord, "jobId" | "deployment">;

/** A deployment that is in no store yet. */
export interface Draft {
  run: Omit<RunRecord, "jobId">;
  deployment: Deployment;
  /** By name. */
  texts: [string, string][];
  jars: Jar[];
}

/** A number for each secret that goes up when its value changes. Unlike a digest, it gives nothing away. */
export function secretRevisions(job: Job, plan: Plan, prior: Prior | undefined): Record<string, number> {
  return Object.fromEntries(
    Object.entries(secretsUsed(plan, job.secrets)).map(([name, value]) => {
      const revision = prior?.secretRevisions[name];
      return [name, revision === undefined ? 1 : revision + (value === prior?.secrets[name] ? 0 : 1)];
    }),
  );
}

export function outlineRun(job: Job, site: Site, { plan, release }: Planned, secrets: Record<string, number>): Outline {
  const candidates = {
    jobKey: job.jobKey,
    jobConfig: plan.config,
    stateDir: job.arguments.stateDir,
    clusterConfig: site.facts.config,
    storeUri: site.store.uri,
  };
  const directories = plan.mode === "batch" ? undefined : stateDirectories(candidates);
  // A cluster that picks the version may take a patch release without its jobs being deployed again.
  const version = site.facts.flinkVersion === undefined ? site.flinkVersion : releaseLine(site.flinkVersion);
  const jars = job.jars.map(({ digest }) => digest);
  // A job that has its own cluster is also made of the target's settings, such as its image.
  const cluster = site.facts.shared ? undefined : site.facts.revision;
  return {
    location: site.target.location,
    release,
    revision: digestOfValue([plan.digests.behaviour, jars, secrets, directories, version, cluster]).slice(0, 12),
    flinkVersion: site.flinkVersion,
    mode: plan.mode,
    bounded: plan.bounded,
    directories,
    retainsCheckpoints: plan.config[RETENTION]?.toUpperCase() === "RETAIN_ON_CANCELLATION",
    restoreRequest: job.arguments.restoreFrom,
  };
}

export async function draftOf(
  job: Job,
  planned: Planned,
  run: Outline,
  operators: Identity,
  generation: number,
): Promise<Draft> {
  const { plan, request, usedCatalog } = planned;
  const identity = withBindings(operators, planned.resourceEntries, plan);
  // These shape no plan, so they are added only now, and stacks can share cached plans.
  const placement = {
    "pipeline.name": job.jobKey,
    ...(run.directories && {
      [CHECKPOINT_DIRECTORY]: run.directories.checkpoints,
      [SAVEPOINT_DIRECTORY]: run.directories.savepoints,
    }),
  };
  const manifest: Manifest = {
    version: 1,
    script: request.script,
    catalog:
      request.catalog && usedCatalog !== undefined ? { name: request.catalog.name, text: usedCatalog } : undefined,
    resources: request.resources,
    resourceBindings: request.resourceBindings,
    variables: request.variables,
    defaults: { ...placement, ...request.defaults },
    config: request.config,
    fingerprint: plan.digests.fingerprint,
    uids: uidsOf(identity),
  };
  const unmasked = Object.entries(plan.config).flatMap(([key, value]) => {
    const real = value.includes(MASKED) ? job.config[key] : value;
    return real === undefined ? [] : [[key, real] as const];
  });
  const bootstrap = await resolveJar(bootstrapJar());
  const manifestText: [string, string] = ["deployment.json", JSON.stringify(manifest)];
  const deployment: Deployment = {
    version: 1,
    generation,
    plan,
    identity,
    config: { ...placement, ...Object.fromEntries(unmasked) },
    manifest: refOfText(...manifestText),
    bootstrap: { name: bootstrap.name, digest: bootstrap.digest },
    dependencies: job.jars.map(({ name, digest }) => ({ name, digest })),
  };
  const deploymentText: [string, string] = ["record.json", JSON.stringify(deployment)];
  return {
    run: { ...run, deployment: refOfText(...deploymentText) },
    deployment,
    texts: [deploymentText, manifestText],
    jars: [bootstrap, ...job.jars],
  };
}

export async function upload(store: Store, { texts, jars }: Draft): Promise<void> {
  await Promise.all([
    ...texts.map(([name, text]) => putText(store, name, text)),
    ...jars.map((jar) => putArtifact(store, jar, () => fs.readFile(jar.path))),
  ]);
}
