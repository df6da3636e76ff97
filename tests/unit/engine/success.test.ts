import assert from "node:assert/strict";
import type { Interference } from "../../support/simulation";
import { approval, failed, KEY, killedAfter, simulated, succeeded } from "../../support/simulation/fixture";

describe("a new job that fails", () => {
  const the = simulated();
  let goodRelease: string;
  beforeEach(async () => {
    await the.deploy({ sql: "sumA" });
    goodRelease = the.stack.outputs().release;
    the.goesOn();
  });
  /** Sends the first rows some seconds after the new job's start, and after a checkpoint if asked. */
  const rowsAfter = (seconds: number, { checkpoint = false } = {}): Interference => {
    let due: number | undefined;
    return ({ call }) => {
      const { world } = the.simulation;
      if (call === "start") due ??= world.time + seconds * 1000;
      if (due === undefined || world.time < due) return;
      if (checkpoint) world.liveJobs()[0]!.takeCheckpoint();
      world.send(KEY);
      due = Infinity;
    };
  };
  const isRolledBack = () => {
    assert.deepEqual(the.simulation.running(), ["sumA"]);
    assert.deepEqual(the.stack.outputs().releases, [goodRelease]);
    the.goesOn();
  };

  for (const behaviour of ["crashes-on-row", "sink-rejects"]) {
    it(`${behaviour}, with the first row after 8 s: goes back to the savepoint`, async () => {
      assert.match(
        failed(await the.up({ sql: `sumA !${behaviour}` }, rowsAfter(8))).output,
        /previous release runs again/,
      );
      assert.match(the.stack.outputs().savepoint, /savepoint-/);
      isRolledBack();
    });
  }

  it("after a checkpoint: goes back from that checkpoint, where the old SQL keeps its state", async () => {
    failed(await the.up({ sql: "sumA !crashes-on-row" }, rowsAfter(8, { checkpoint: true })));
    assert(the.stack.outputs().savepoint.includes(the.simulation.runs[1]!.launch.jobId));
    isRolledBack();
  });

  it("goes back also in the deploy after a killed one", async () => {
    const job = { sql: "sumA !crashes-on-row" };
    await the.up(job, killedAfter("start"));
    the.simulation.work();
    the.simulation.world.send(KEY);
    assert.match(failed(await the.up(job)).output, /previous release runs again/);
    isRolledBack();
  });

  it("goes back to a release that a killed deploy had stopped", async () => {
    await the.up({ sql: "sumA !crash-loop" }, killedAfter("stopped"));
    failed(await the.up({ sql: "sumA !crash-loop" }));
    isRolledBack();
  });

  it("stays where the old SQL would misread its state, and fails each deploy until it is healthy", async () => {
    const edit = { sql: "sumB !crashes-on-row" };
    const job = { ...edit, approveStateLoss: approval(await the.up(edit), "reset") };
    const { output } = failed(await the.up(job, rowsAfter(8, { checkpoint: true })));
    assert.match(output, /would not keep its state, so it was not rolled back/);
    assert.doesNotMatch(output, /with its state/);
    assert.match(failed(await the.up(job)).output, /watched again.*A row cannot be parsed/s);
    assert.deepEqual(the.stack.outputs().releases, [goodRelease]);

    the.simulation.runs[1]!.behaviour = "healthy";
    the.simulation.work();
    the.simulation.work(600);
    await the.deploy(job);
    assert.deepEqual([the.simulation.runs.length, the.stack.outputs().releases.length], [2, 2]);
  });

  it("later: is RESTARTING at every refresh, and its release is not promoted until it recovers", async () => {
    await the.deploy({ sql: "sumA !crashes-on-row" });
    const { world, runs } = the.simulation;
    world.send(KEY);
    for (let step = 0; step < 8; step++) world.advance(1000);
    const seen = new Set<string>();
    for (let step = 0; step < 4; step++) {
      world.advance(1000);
      seen.add(runs[1]!.status);
      assert.match(succeeded(await the.stack.refresh()).output, /is in a crash loop: A row cannot be parsed/);
      assert.deepEqual([the.stack.outputs().status, the.stack.outputs().releases], ["RESTARTING", [goodRelease]]);
    }
    assert.deepEqual([...seen].sort(), ["restarting", "running"]);
    assert.match((await the.deploy({ sql: "sumA !crashes-on-row" })).output, /crash loop/);
    assert.deepEqual(the.stack.outputs().releases, [goodRelease]);

    await the.deploy({ sql: "sumA mended" });
    assert.deepEqual(the.stack.outputs().releases, [goodRelease, the.stack.outputs().release]);
    the.goesOn();
  });
});

describe("watching a new job", () => {
  const the = simulated();
  const secondsOf = async (job: object) => {
    const start = the.simulation.world.time;
    const { output } = await the.deploy({ sql: "sumA", ...job });
    return [Math.round((the.simulation.world.time - start) / 1000), /no row has passed/.test(output)];
  };

  it("takes settleSeconds if no row comes, and says so", async () => {
    assert.deepEqual(await secondsOf({}), [16, true]);
    assert.deepEqual(await secondsOf({ sql: "sumA 2", settleSeconds: 40 }), [41, true]);
  });

  it("ends early once rows have passed", async () => {
    the.simulation.world.send(KEY);
    assert.deepEqual(await secondsOf({}), [2, false]);
  });
});
