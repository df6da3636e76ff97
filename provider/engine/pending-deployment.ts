// What a deploy would store and start.
import fs from "node:fs/promises";
import { digestOfValue } from "../digest";
import { DEPLOYMENT_VERSION, MANIFEST_NAME, RECORD_NAME, secretsUsed, type Deployment } from "../journal/deployment";
import type { Journal } from "../journal/journal";
import type { StackRecord } from "../journal/stack-record";
import type { RunRecord } from "../journal/state";
import { releaseLine } from "../jvm/flink";
import { uidsOf, type Identity } from "../plan/identity";
import type { Plan } from "../plan/model";
import { RETENTION } from "../planner/defaults";
import type { Manifest } from "../planner/manifest";
import type { Jar } from "../planner/protocol";
import { defaultCheckpointPause } from "../rollout/checkpoint-pause";
import { CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY, stateDirectories } from "../rollout/state-directories";
import { putArtifact, putText, refOfText } from "../stores/artifacts";
import type { Store } from "../stores/store";
import { withBindings } from "../verdicts/bindings";
import { withoutCredentials, type Placement } from "./placement";
import type { Planned } from "./planning";
import { targetSettingsOf, type Bundle, type JobSpec } from "./spec";

/** A run as it would be recorded, before it has an id or a deployment. */
export type PendingRun = Omit<RunRecord, "jobId" | "deployment">;

/** A deployment that is in no store yet. */
export interface PendingDeployment {
  run: Omit<RunRecord, "jobId">;
  deployment: Deployment;
  /** By name. */
  texts: [string, string][];
  jars: Jar[];
}

/** A number for each secret that goes up when its value changes. Unlike a digest, it gives nothing away. */
export function secretRevisions({ secrets }: Bundle, plan: Plan, record?: StackRecord): Record<string, number> {
  return Object.fromEntries(
    Object.entries(secretsUsed(plan, secrets)).map(([name, value]) => {
      const revision = record?.secretRevisions[name];
      return [name, revision === undefined ? 1 : revision + (value === record?.secrets[name] ? 0 : 1)];
    }),
  );
}

export function pendingRun(
  spec: JobSpec,
  {
    placement: { target, facts, flinkVersion },
    store,
    journal,
  }: { placement: Placement; store: Store; journal: Journal },
  { plan, release }: Planned,
  secrets: Record<string, number>,
): PendingRun {
  const candidates = {
    jobKey: spec.key,
    jobConfig: plan.config,
    stateDir: spec.placement.stateDir,
    clusterConfig: facts.config,
    storeUri: store.uri,
  };
  const directories = plan.mode === "batch" ? undefined : stateDirectories(candidates);
  // A cluster that picks the version may take a patch release without its jobs being deployed again.
  const version = facts.flinkVersion === undefined ? flinkVersion : releaseLine(flinkVersion);
  const jars = spec.bundle.jars.map(({ digest }) => digest);
  // A job that has its own cluster is also made of the target's settings, such as its image.
  const cluster = facts.shared ? undefined : facts.revision;
  // Stored revisions are compared with these, so a change to how they are made restarts every job.
  const revisionOf = (behaviour?: string): string =>
    digestOfValue([behaviour, jars, secrets, directories, version, cluster]).slice(0, 12);
  const [revision, released] = [revisionOf(plan.digests.behaviour), revisionOf(plan.digests.withAllOptions)];
  return {
    location: target.location,
    target: withoutCredentials(targetSettingsOf(spec.placement)),
    dataFolder: facts.machine?.dataFolder,
    release,
    revision: journal.state?.current?.revision === released ? released : revision,
    flinkVersion,
    mode: plan.mode,
    bounded: plan.bounded,
    directories,
    retainsCheckpoints: plan.config[RETENTION]?.toUpperCase() === "RETAIN_ON_CANCELLATION",
    restoreRequest: spec.policy.restoreFrom,
    replayFrom: spec.policy.replayFrom,
  };
}

interface Parts {
  operators: Identity;
  generation: number;
  bootstrap: Jar;
  clusterConfig: Record<string, string>;
}

export function pendingDeployment(
  { key, bundle }: Pick<JobSpec, "key" | "bundle">,
  planned: Planned,
  run: PendingRun,
  { operators, generation, bootstrap, clusterConfig }: Parts,
): PendingDeployment {
  const { plan, request, usedCatalog } = planned;
  const identity = withBindings(operators, planned.resourceEntries, plan);
  // These shape no plan, so they are added only now, and stacks can share cached plans.
  const placement = {
    "pipeline.name": key,
    ...(plan.mode === "streaming" && defaultCheckpointPause(plan.config, clusterConfig)),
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
  const manifestText: [string, string] = [MANIFEST_NAME, JSON.stringify(manifest)];
  const deployment: Deployment = {
    version: DEPLOYMENT_VERSION,
    generation,
    plan,
    identity,
    config: { ...placement, ...plan.config, ...planned.unmaskedConfig },
    manifest: refOfText(...manifestText),
    bootstrap: { name: bootstrap.name, digest: bootstrap.digest },
    dependencies: bundle.jars.map(({ name, digest }) => ({ name, digest })),
  };
  const deploymentText: [string, string] = [RECORD_NAME, JSON.stringify(deployment)];
  return {
    run: { ...run, deployment: refOfText(...deploymentText) },
    deployment,
    texts: [deploymentText, manifestText],
    jars: [bootstrap, ...bundle.jars],
  };
}

export async function upload(store: Store, { texts, jars }: PendingDeployment): Promise<void> {
  await Promise.all([
    ...texts.map(([name, text]) => putText(store, name, text)),
    ...jars.map((jar) => putArtifact(store, jar, () => fs.readFile(jar.path))),
  ]);
}
