import assert from "node:assert/strict";
import { newJobId } from "../../../provider/targets/job-id";
import { Unreachable } from "../../../provider/targets/rest-client";
import { assertEachOnce } from "../../support/file-pipeline";
import { memoryLaunch, MemoryTarget, MemoryWorld } from "../../support/memory-target";
import { contractOf, type Subject } from "../../support/target-contract";

const jobKey = "test/dev/numbers";
const aLaunch = () => memoryLaunch({ jobKey, jobId: newJobId(jobKey) });

describe("the in-memory target", () => {
  for (const shared of [true, false]) {
    const subject = (): Subject => {
      const world = new MemoryWorld();
      const target = new MemoryTarget(world, "memory://cluster", { shared });
      target.interfere = () => void world.advance(1);
      return {
        target,
        stateDir: "file:///state",
        launch: aLaunch(),
        shadow: async () => aLaunch(),
        send: () => world.send(jobKey),
        goesOn: async () => {
          world.send(jobKey);
          world.advance(60_000);
          assertEachOnce(world.rows(jobKey), world.sent(jobKey));
        },
        openState: world.openState,
      };
    };
    describe(shared ? "as a session" : "with a cluster for each run", () => contractOf(subject, { shadow: true }));
  }

  it("notices a second copy on another cluster", async () => {
    const world = new MemoryWorld();
    const [one, other] = [aLaunch(), aLaunch()];
    await new MemoryTarget(world, "memory://one").start(one, undefined);
    await new MemoryTarget(world, "memory://other").start(other, undefined);
    assert.deepEqual(world.secondCopies, [[one.jobId, other.jobId]]);
  });

  it("starts a late submission, unless its run was fenced", async () => {
    for (const fenced of [false, true]) {
      const [target, launch] = [new MemoryTarget(), aLaunch()];
      target.interfere = (method) => (method === "start" ? "late" : undefined);
      await assert.rejects(target.start(launch, undefined), Unreachable);
      if (fenced) await target.fence(launch);
      await target.deliverLate();
      assert.equal((await target.observe(launch)).status, fenced ? "failed" : "starting");
    }
  });
});
