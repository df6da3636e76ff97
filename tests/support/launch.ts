import assert from "node:assert/strict";
import { compareState } from "../../provider/verdicts/compare";
import { draftOf, outlineRun, upload } from "../../provider/engine/draft";
import { readJob } from "../../provider/engine/job";
import { planJob } from "../../provider/engine/planning";
import { launchOf } from "../../provider/journal/deployment";
import type { SqlScriptArgs } from "../../sdk";
import type { StoreSettings } from "../../provider/stores/settings";
import type { Store } from "../../provider/stores/store";
import { newJobId } from "../../provider/targets/job-id";
import type { Launch, Target } from "../../provider/targets/target";

export interface Place {
  target: Target;
  store: Store;
  flinkVersion: string;
  /** A URI that the cluster can write to. */
  stateDir: string;
  /** How the tests reach it, if it is on S3 or HDFS. */
  connection?: StoreSettings;
  /** The Flink options that every job there needs. */
  config?: Record<string, string>;
}

/** Plans a first deploy of a job and uploads its artifacts, as the provider does before it calls a target. */
export async function launchFor(name: string, args: SqlScriptArgs, place: Place): Promise<Launch> {
  const { target, store, flinkVersion, stateDir } = place;
  const job = await readJob(
    { stateDir, config: place.config, ...args, __origin: { project: "test", stack: "dev", name } },
    undefined,
  );
  assert(!Array.isArray(job));
  const site = { target, store, flinkVersion, facts: await target.describe(store.uri) };
  const planned = await planJob(job, flinkVersion, site.facts.config, {});
  const { identity } = compareState(undefined, planned.plan, { generation: 1 });
  const draft = await draftOf(job, planned, outlineRun(job, site, planned, {}), identity, 1);
  await upload(store, draft);
  const run = { jobKey: job.jobKey, jobId: newJobId(job.jobKey) };
  return launchOf(draft.deployment, run, { store, secrets: (args.secrets ?? {}) as never, jarArguments: [] });
}
