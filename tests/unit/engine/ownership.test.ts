import assert from "node:assert/strict";
import { Stack } from "../../support/simulation";
import { failed, KEY, killedAfter, refusedFor, simulated, succeeded } from "../../support/simulation/fixture";

describe("whose a job is", () => {
  const the = simulated();
  const job = { sql: "sumA" };
  const runs = () => the.simulation.runs.length;

  it("refuses one name under two parents, declared together or one after the other", async () => {
    assert.deepEqual(refusedFor(await the.stack.preview({ eu$job: job, us$job: job })), ["shared-key"]);
    succeeded(await the.stack.up({ eu$job: job }));
    assert.deepEqual(refusedFor(await the.stack.up({ eu$job: job, us$job: job })), ["shared-key"]);
    assert.deepEqual(refusedFor(await the.stack.up({ us$job: job, eu$job: job })), ["other-owner"]);
    succeeded(await the.stack.up({ eu$job: job, us$job: { ...job, jobKey: "us" } }));
    assert.deepEqual([runs(), the.simulation.running().length], [2, 2]);
  });

  it("refuses a jobKey that is another declared job's default key, in either order", async () => {
    await the.deploy(job);
    const other = { sql: "sumB", jobKey: KEY };
    assert.deepEqual(refusedFor(await the.stack.up({ job, other })), ["shared-key"]);
    assert.deepEqual(refusedFor(await the.stack.up({ other: { ...other, sql: "sumA 2" }, job })), ["shared-key"]);
    assert.equal(runs(), 1);
  });

  for (const own of [{}, { jobKey: "orders" }, { suspended: true }]) {
    it(`does not go to a stack of the same name in another backend: ${JSON.stringify(own)}`, async () => {
      await the.deploy({ ...job, ...own, suspended: false });
      await the.deploy({ ...job, ...own });
      const other = new Stack(the.simulation);
      assert.deepEqual(refusedFor(await other.up({ job: { ...job, ...own } })), ["other-owner"]);
      assert.match(succeeded(await the.stack.destroy()).output, /destroyed; its savepoint/);
    });
  }

  it("stays with a renamed stack when a new one takes the old name", async () => {
    await the.deploy(job);
    the.stack.name = "renamed";
    assert.deepEqual(refusedFor(await new Stack(the.simulation).up({ job })), ["other-owner"]);
    await the.deploy(job);
    assert.deepEqual([runs(), the.stack.outputs().jobKey], [1, KEY]);
  });

  it("is taken over by naming its run, after which the former stack can neither change nor stop it", async () => {
    await the.deploy(job);
    succeeded(await new Stack(the.simulation).up({ job: { ...job, adopt: { jobId: the.stack.outputs().jobId } } }));
    assert.deepEqual(refusedFor(await the.up({ sql: "sumA 2" })), ["other-owner"]);
    assert.match(succeeded(await the.stack.destroy()).output, /left running/);
    assert.deepEqual([runs(), the.simulation.running()], [1, ["sumA"]]);
  });

  for (const step of ["starting", "start", "deployed"]) {
    it(`is its stack's to finish when the first deploy is killed after ${step}`, async () => {
      await the.up(job, killedAfter(step));
      await the.deploy(job);
      the.goesOn();
      succeeded(await the.stack.destroy());
      assert.deepEqual(the.simulation.running(), []);
    });
  }

  it("goes to a new name or parent with its key, and to a replacement, with no restart", async () => {
    await the.deploy(job);
    succeeded(await the.stack.replace("job", job));
    succeeded(await the.stack.up({ eu$job: { ...job, jobKey: KEY } }));
    succeeded(await the.stack.up({ renamed: { ...job, jobKey: KEY } }));
    assert.deepEqual([runs(), the.simulation.running()], [1, ["sumA"]]);
  });

  it("is still the old resource's to destroy when a rename is killed", async () => {
    await the.deploy(job);
    await the.stack.up({ renamed: { sql: "sumA 2", jobKey: KEY } }, killedAfter("deployed"));
    succeeded(await the.stack.destroy());
    assert.deepEqual(the.simulation.running(), []);
  });

  it("is not started a second time by a plain rename", async () => {
    await the.deploy(job);
    assert.equal(failed(await the.stack.up({ renamed: job })).refusal?.code, "same-sink");
  });
});
