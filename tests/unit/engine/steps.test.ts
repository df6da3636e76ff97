import assert from "node:assert/strict";
import { DEDICATED, SHARED } from "../../support/simulation";
import { failed, simulated } from "../../support/simulation/fixture";

describe("a script whose statements run in order", () => {
  const the = simulated();
  beforeEach(() => (the.simulation.alterPlan = (plan) => ({ ...plan, steps: 3 })));
  const stepOf = ({ arguments: words }: { arguments: string[] }) => Number(words[words.indexOf("--step") + 1]);
  const started = () => the.simulation.runs.map(({ launch }) => stepOf(launch));
  const finished = () =>
    the.simulation.runs.filter((run) => run.observe().status === "finished").map(({ launch }) => stepOf(launch));
  const failAt = (step?: number) =>
    (the.simulation.world.behaviourOf = (launch) => (stepOf(launch) === step ? "fails-at-start" : "finishes"));

  for (const [kind, target] of Object.entries({ shared: SHARED, dedicated: DEDICATED })) {
    for (const plan of ["batch", "bounded"]) {
      const job = { sql: `${plan} !finishes`, target, secrets: { db: "one" } };

      it(`${plan}, ${kind}: runs each once, and has succeeded only after the last`, async () => {
        failAt(1);
        failed(await the.up(job));
        assert.deepEqual(the.stack.outputs().releases, []);
        failAt(undefined);
        await the.deploy({ ...job, secrets: { db: "mended" } });
        assert.deepEqual((await the.deploy({ ...job, secrets: { db: "mended" } })).changed, []);
        assert.deepEqual(started(), [0, 1, 1, 2]);
        assert.deepEqual([the.stack.outputs().status, the.stack.outputs().releases.length], ["FINISHED", 1]);
      });
    }

    for (let fatal = 1; fatal <= 9; fatal++) {
      it(`${kind}: repeats and skips none if killed after journal entry ${fatal}`, async () => {
        const job = { sql: "batch !finishes", target };
        let entries = 0;
        const result = await the.up(job, ({ call }) =>
          call === "journal" && ++entries === fatal ? "killed-after" : undefined,
        );
        assert.equal(result.outcome, "killed");
        the.simulation.work();
        await the.deploy(job);
        assert.deepEqual(finished(), [0, 1, 2]);
      });
    }
  }

  it("waits past the deadline for a step that another follows", async () => {
    let looks = 0;
    await the.up({ sql: "batch", deadlineSeconds: 1 }, ({ call }) => {
      if (call === "observe" && ++looks % 50 === 0) the.simulation.runs.at(-1)!.finish();
    });
    assert.deepEqual([started(), finished(), the.stack.outputs().status], [[0, 1, 2], [0, 1], "RUNNING"]);
  });

  it("begins again for another query", async () => {
    failAt(2);
    failed(await the.up({ sql: "batch" }));
    failAt(undefined);
    await the.deploy({ sql: "otherBatch" });
    assert.deepEqual(started(), [0, 1, 2, 0, 1, 2]);
  });

  it("leaves a job alone that has finished as one", async () => {
    the.simulation.alterPlan = (plan) => plan;
    await the.deploy({ sql: "batch !finishes" });
    the.simulation.alterPlan = (plan) => ({ ...plan, steps: 3 });
    await the.deploy({ sql: "batch !finishes" });
    assert.equal(the.simulation.runs.length, 1);
  });
});
