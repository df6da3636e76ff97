// What a shadow runs: the new SQL from the start of history, behind closed gates, and earlier SQL beside it.
import { launchOf, MANIFEST_NAME, readManifest, type Deployment } from "../journal/deployment";
import type { ShadowRun } from "../journal/state";
import { historyArguments, type Manifest } from "../planner/manifest";
import { putText } from "../stores/artifacts";
import type { Launch } from "../targets/target";
import { aggregatesToMute, type Gate } from "../verdicts/rebuild";
import { needsOneReader } from "../verdicts/rebuild/reading";
import { earlierSql } from "./earlier";
import { historyRequest } from "./history";
import { runOf, type ObservedJob } from "./observed-job";
import type { Steps } from "./steps";

export interface ShadowRequest {
  /** The job beside which it runs, and what that runs. */
  observed: ObservedJob;
  running: Deployment;
  next: Deployment;
  gates: Gate[];
  /** Those of both deployments. */
  secrets: Record<string, string>;
  /** `replayFrom`, in milliseconds. */
  from?: number;
}

export async function shadowLaunch(
  steps: Steps,
  shadow: ShadowRun,
  { observed, running, next, gates, secrets, from }: ShadowRequest,
): Promise<Launch> {
  const { journal, jobKey } = steps.context;
  const { plan, config } = next;
  const earlier = await earlierSql(journal, running, next, {
    fromTime: from !== undefined,
    secrets: Object.keys(secrets),
    jobId: shadow.jobId,
  });
  const own = await readManifest(journal.store, next);
  const name = { "pipeline.name": `${jobKey} (rebuild)` };
  const manifest: Manifest = {
    ...own,
    defaults: { ...own.defaults, ...name },
    earlier: earlier.map(({ sql }) => sql),
  };

  const oneReader = [plan, ...earlier.map((each) => each.plan)].some(needsOneReader);
  // A task that rests would never finish a file that it is restored with.
  const mayResume = observed.kind === "healthy" && observed.run.location === shadow.location && !oneReader;
  const resumed = mayResume && shadow.restoredFrom === undefined ? earlier[0]?.resumed : undefined;
  const needsSnapshot = resumed !== undefined || gates.some((gate) => "endColumn" in gate);
  const reading = await historyRequest(steps, { observed, running, plan, from, shadow, needsSnapshot });
  // As the jar does, earlier SQL shares slots of the default size, and gets its own of any other.
  const beside = earlier.flatMap((each, index) =>
    each.plan.operators.map((it) => (it.slotSize ? { ...it, slotGroup: `earlier-${index}-${it.slotGroup}` } : it)),
  );
  const whole = {
    ...plan,
    operators: [...plan.operators, ...beside],
    secrets: [plan, ...earlier.map((each) => each.plan)].flatMap((each) => each.secrets),
  };
  const stored = await putText(journal.store, MANIFEST_NAME, JSON.stringify(manifest));
  const muted = aggregatesToMute(plan);
  const history = { ...reading, gates, muted, resumed, oneReader, savepoints: shadow.directories?.savepoints };
  return launchOf(
    { ...next, plan: whole, config: { ...config, ...name }, manifest: stored },
    runOf(shadow, steps.context),
    { store: journal.store, secrets, jarArguments: historyArguments(history) },
  );
}
