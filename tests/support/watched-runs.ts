import assert from "node:assert/strict";
import { awaitHealth, type Health } from "../../provider/rollout/health";
import { FolderStore } from "../../provider/stores/folder";
import { openTarget } from "../../provider/targets/open";
import type { TargetSettings } from "../../provider/targets/settings";
import type { Launch } from "../../provider/targets/target";
import type { Place } from "./launch";
import { temporaryFolder } from "./processes";
import { eventually } from "./wait";

export async function placeOn(settings: TargetSettings, flinkVersion: string, stack = "test/contract"): Promise<Place> {
  return {
    target: await openTarget(settings, { stack, flinkVersion }),
    flinkVersion,
    store: new FolderStore(temporaryFolder("store")),
    stateDir: `file://${temporaryFolder("state")}`,
  };
}

/** Starts a streaming job and watches it, as a deploy does. `onceRunning` is called when all its tasks run. */
export async function startAndWatch(
  { target }: Place,
  launch: Launch,
  {
    restoreFrom = undefined as string | undefined,
    settleSeconds = 120,
    onceRunning = async (): Promise<unknown> => 0,
  } = {},
): Promise<Health> {
  await target.start(launch, restoreFrom);
  const run = { ...launch, mode: "streaming" as const, bounded: false };
  const health = awaitHealth(target, run, { deadlineSeconds: 120, settleSeconds });
  await eventually("the job to run", async () => (await target.observe(launch)).status !== "starting");
  await onceRunning();
  return health;
}

export function failureOf(health: Health): Extract<Health, { kind: "failed" }> {
  assert(health.kind === "failed", JSON.stringify(health));
  return health;
}
