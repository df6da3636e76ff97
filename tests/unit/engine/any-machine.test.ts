import assert from "node:assert/strict";
import { openStoredJob } from "../../../provider/engine/context";
import { observe } from "../../../provider/engine/observe";
import { DEDICATED, SHARED, SimulatedSession } from "../../support/simulation";
import { approval, failed, KEY, killedAfter, refusedFor, simulated, succeeded } from "../../support/simulation/fixture";

describe("a machine without the store", () => {
  const the = simulated();
  const job = { sql: "sumA" };
  const savepointIn = ({ output }: { output: string }) => /its savepoint is (\S+)/.exec(output)![1]!;
  beforeEach(async () => {
    await the.deploy(job);
    the.goesOn();
  });

  it("fails up, refresh and destroy while the job of a killed upgrade runs", async () => {
    await the.up({ sql: "sumA 2" }, killedAfter("start"));
    const first = the.simulation.changeMachine();
    for (const result of [await the.up({ sql: "sumA 2" }), await the.stack.refresh(), await the.stack.destroy()]) {
      assert.deepEqual(refusedFor(result), ["unknown-copy"]);
    }
    the.simulation.machine = first;
    succeeded(await the.stack.destroy());
    assert.deepEqual(the.simulation.running(), []);
  });

  it("does not report a job as suspended that a killed deploy has resumed", async () => {
    await the.deploy({ ...job, suspended: true });
    await the.up(job, killedAfter("start"));
    the.simulation.changeMachine();
    assert.deepEqual(refusedFor(await the.up({ ...job, suspended: true })), ["unknown-copy"]);
  });

  it("resumes a suspended job", async () => {
    await the.deploy({ ...job, suspended: true });
    the.simulation.changeMachine();
    await the.deploy(job);
    the.goesOn();
  });

  it("asks before it resumes a savepoint that a run it does not know has gone past", async () => {
    await the.deploy({ ...job, suspended: true });
    await the.up(job, killedAfter("deployed"));
    the.simulation.shared.crash();
    the.simulation.changeMachine();
    assert.deepEqual(refusedFor(await the.up(job)), ["unknown-run"]);
  });

  it("asks for restoreFrom after a destroy, and judges that savepoint", async () => {
    const restoreFrom = savepointIn(await the.stack.destroy());
    the.simulation.changeMachine();
    assert.deepEqual(failed(await the.up(job)).refusal, { code: "destroyed", path: restoreFrom });
    assert.deepEqual(refusedFor(await the.up({ sql: "sumB", restoreFrom })), ["verdicts"]);
    await the.deploy({ ...job, restoreFrom });
    the.goesOn();
  });

  it("starts empty beside state that nothing describes only when told to, and then asks no more", async () => {
    await the.stack.destroy();
    the.simulation.changeMachine();
    the.simulation.notes.clear();
    assert.deepEqual(refusedFor(await the.up(job)), ["unknown-state"]);
    await the.deploy({ ...job, restoreFrom: "none" });
    await the.deploy({ ...job, suspended: true });
    await the.deploy(job);
  });

  it('does not take a "none" or a path that has stayed in the program for the answer after a destroy', async () => {
    for (const restoreFrom of [savepointIn(await the.stack.destroy()), "none"]) {
      await the.deploy({ ...job, restoreFrom });
      await the.stack.destroy();
      assert.deepEqual(refusedFor(await the.up({ ...job, restoreFrom })), [
        restoreFrom === "none" ? "start-empty" : "destroyed",
      ]);
    }
    const again = { ...job, restoreFrom: "none" };
    await the.deploy({ ...again, approveStateLoss: approval(await the.up(again), "replay") });
  });

  it("follows a journal that a failed deploy has moved to another store", async () => {
    failed(await the.up({ sql: "sumA !crash-loop", artifacts: "file:///other" }));
    await the.deploy({ sql: "sumA 2" });
    the.goesOn();
  });

  it("finds the run of a killed move on a cluster that the program no longer names", async () => {
    await the.up({ ...job, target: DEDICATED }, killedAfter("start"));
    await the.deploy(job);
    the.goesOn();
    assert.deepEqual(the.simulation.world.secondCopies, []);
  });

  it("reaches the job from its store and key, though the store holds no credential", async () => {
    await the.deploy({
      sql: "sumA 2",
      target: { session: { ...SHARED.session, headers: { Authorization: "letmein" } } },
    });
    const context = await openStoredJob(new SimulatedSession(the.simulation, () => {}), "file:///store", KEY);
    const { status, jobId } = await observe(context);
    assert.deepEqual([status, jobId], ["RUNNING", the.stack.outputs().jobId]);
    assert.doesNotMatch(JSON.stringify(await context.journal.entries()), /letmein/);
  });
});
