// A scripted target stands in for Flink, which cannot be made to complete a checkpoint at a chosen instant.
import assert from "node:assert/strict";
import { Journal } from "../../../provider/journal/journal";
import { Steps } from "../../../provider/rollout/steps";
import { MemoryStore } from "../../../provider/stores/memory";
import type { Observation, Target } from "../../../provider/targets/target";
import { aRun } from "../../support/runs";

describe("a new run that does not prove itself", () => {
  const [previous, attempt] = [aRun({ jobId: "old", phase: "stopped" }), aRun({ jobId: "new" })];

  async function withdrawn(before: number, afterCancelling: number) {
    let seen: Observation = { status: "restarting", completedSnapshots: before };
    const target = {
      observe: async () => seen,
      cancel: async () => void (seen = { status: "cancelled", completedSnapshots: afterCancelling }),
    } as Partial<Target> as Target;
    const journal = await Journal.open(new MemoryStore("memory"), "key");
    const access = { jobKey: "key", openState: (uri: string) => new MemoryStore(uri), targetOf: async () => target };
    const steps = new Steps(
      { ...access, connection: "unused", journal },
      { owner: "1", stack: "shop/dev", resource: "job" },
    );
    await steps.record("starting", { current: previous, attempt });
    return [
      await steps.withdraw(attempt, { reason: "it failed", committed: false }),
      steps.state.current?.jobId,
      seen.status,
    ];
  }

  it("is cancelled, and the state stays with the previous run", async () => {
    assert.deepEqual(await withdrawn(0, 0), ["withdrawn", "old", "cancelled"]);
  });

  it("is left running, and holds the state, once it has committed", async () => {
    assert.deepEqual(await withdrawn(1, 1), ["committed", "new", "restarting"]);
  });

  it("holds the state if it commits just as it is cancelled", async () => {
    assert.deepEqual(await withdrawn(0, 1), ["committed", "new", "cancelled"]);
  });
});
