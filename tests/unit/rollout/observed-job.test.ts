import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { newestState } from "../../../provider/rollout/snapshots";
import { asObserved } from "../../../provider/rollout/observed-job";
import type { CurrentRun, RestorePoint } from "../../../provider/journal/state";
import { openStoreAt } from "../../../provider/stores/open";
import type { Observation } from "../../../provider/targets/target";
import { temporaryFolder } from "../../support/processes";
import { aRun } from "../../support/runs";

describe("how a job stands", () => {
  const checkpoint: RestorePoint = { kind: "checkpoint", path: "/state/chk-7" };
  const savepoint: RestorePoint = { kind: "savepoint", path: "/state/savepoint-a" };
  const looping = { status: "running", failedSinceSnapshot: true } as const;
  const cases: [string, Partial<CurrentRun>, Partial<Observation>, RestorePoint | undefined, string, boolean][] = [
    ["running", {}, { status: "running" }, undefined, "healthy", false],
    ["running between two failures", {}, looping, checkpoint, "recovering", true],
    ["restarting", {}, { status: "restarting" }, checkpoint, "cannot-savepoint", true],
    [
      "restarting, with checkpoints that a cancellation deletes",
      { retainsCheckpoints: false },
      { status: "restarting" },
      checkpoint,
      "cannot-savepoint",
      false,
    ],
    ["failed", {}, { status: "failed" }, checkpoint, "ended", true],
    ["forgotten", {}, { status: "absent" }, checkpoint, "ended", true],
    ["stopped by someone else", {}, { status: "finished" }, checkpoint, "ended", true],
    ["bounded and finished", { bounded: true }, { status: "finished" }, checkpoint, "finished", false],
    [
      "bounded and stopped by a deploy",
      { bounded: true, phase: "stopping" },
      { status: "finished" },
      savepoint,
      "ended",
      true,
    ],
    [
      "bounded and forgotten, with no checkpoint left",
      { bounded: true },
      { status: "absent" },
      undefined,
      "lost",
      false,
    ],
    ["bounded and forgotten in mid-run", { bounded: true }, { status: "absent" }, checkpoint, "ended", true],
  ];
  for (const [name, run, seen, newest, kind, resumes] of cases) {
    it(`${name}: ${kind}`, () => {
      const observed = asObserved(aRun(run), { completedSnapshots: 1, ...seen } as Observation, newest);
      assert.deepEqual([observed.kind, "resumeFrom" in observed && observed.resumeFrom !== undefined], [kind, resumes]);
    });
  }
});

describe("a run's newest state", () => {
  function stateWith(snapshots: Record<string, number | undefined>) {
    const root = temporaryFolder("state");
    for (const [folder, id] of Object.entries(snapshots)) {
      mkdirSync(path.join(root, folder), { recursive: true });
      const metadata = Buffer.alloc(16);
      metadata.writeBigInt64BE(BigInt(id ?? 0), 8);
      if (id !== undefined) writeFileSync(path.join(root, folder, "_metadata"), metadata);
    }
    const run = aRun({
      jobId: "job",
      directories: { checkpoints: root, savepoints: root },
      stopDirectory: `${root}/stop`,
    });
    return async (seen: Observation = { status: "absent" }) =>
      (await newestState(run, seen, openStoreAt))?.path.replace(`${root}/`, "");
  }

  it("is the highest checkpoint by number, of those that are complete", async () => {
    assert.equal(
      await stateWith({ "job/chk-9": 9, "job/chk-10": 10, "job/chk-11": undefined, "other/chk-99": 99 })(),
      "job/chk-10",
    );
  });

  it("is a stop's savepoint only if no checkpoint came after it", async () => {
    assert.equal(await stateWith({ "job/chk-9": 9, "stop/savepoint-a": 10 })(), "stop/savepoint-a");
    assert.equal(await stateWith({ "job/chk-11": 11, "stop/savepoint-a": 10 })(), "job/chk-11");
  });

  it("is what the cluster knows, if that is newer", async () => {
    const seen: Observation = { status: "failed", completedSnapshots: 1, latest: { id: 12, path: "elsewhere/chk-12" } };
    assert.equal(await stateWith({ "job/chk-9": 9 })(seen), "elsewhere/chk-12");
  });
});
