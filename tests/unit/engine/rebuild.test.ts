// Rebuilds on clusters in memory. `tests/cluster/rebuild` has the real ones.
import assert from "node:assert/strict";
import { RECORD_NAME } from "../../../provider/journal/deployment";
import { killAfter } from "../../support/rebuild/local";
import { historyOf, KEY, RebuildSimulation } from "../../support/rebuild/simulated";
import { scriptOf, Stack, type Interference } from "../../support/simulation";
import { failed, succeeded } from "../../support/simulation/fixture";

const STEPS = ["rebuilding", "switching", "stopping", "stopped", "starting", "deployed", "rebuild-ended"];

describe("a rebuild", () => {
  let simulation: RebuildSimulation;

  async function begin(job = {}) {
    simulation = new RebuildSimulation();
    simulation.world.send(KEY, 20);
    assert.equal((await simulation.up({ sql: "sumA", ...job })).outcome, "succeeded");
  }
  afterEach(() => simulation.end());

  /** Rows keep arriving while the provider works. */
  const busy =
    (interfere?: Interference): Interference =>
    (effect) => {
      if (effect.call === "journal" || effect.call === "savepoint") simulation.world.send(KEY, 1);
      simulation.world.advance();
      return interfere?.(effect);
    };

  function runsAlone(sql: string): void {
    simulation.world.send(KEY, 1);
    simulation.work();
    simulation.checkSafety();
    assert.deepEqual(simulation.running(), [sql]);
    assert.equal(simulation.world.rows(KEY).at(-1)?.[0], simulation.world.sent(KEY));
  }

  it("comes first among the choices, shows the time left, and reads from the start in no group", async () => {
    await begin();
    const { refusal } = await simulation.stack.preview({ job: { sql: "sumB" } });
    assert.equal(refusal?.code === "needs-approval" && refusal.choices[0], "rebuild");
    const { output } = await simulation.up(await simulation.approved({ sql: "sumB" }), busy());
    const reports = output.match(/has read \d+% of the history.*/g)!;
    assert.match(reports.join("\n"), /has read 3\d% of the history, with about 3\d seconds to go/);
    assert(reports.length <= 10, output);
    const options = Object.values(historyOf(simulation.runs[1]!)!.sourceOptions!)[0]!;
    assert.deepEqual([options["scan.startup.mode"], options["properties.group.id"]], ["earliest-offset", null]);
    runsAlone("sumB");
    assert.deepEqual((await simulation.up({ sql: "sumB" })).changed, []);
  });

  it("switches without a look at the shadow's metrics, which may be old", async () => {
    await begin();
    simulation.historyMs = 8000;
    const withoutMetrics: Interference = () =>
      void simulation.shadows.forEach((job) => (job.progress = () => undefined));
    succeeded(await simulation.up(await simulation.approved({ sql: "sumB" }), busy(withoutMetrics)));
    runsAlone("sumB");
  });

  it("holds a savepoint when the end is near, and so switches before the metrics show that end", async () => {
    await begin();
    simulation.historyMs = 120_000;
    const { add } = simulation.world;
    simulation.world.add = (job) => {
      add(job);
      const progress = job.progress.bind(job);
      if (job.launch.slot)
        job.progress = () => progress() && { ...progress()!, history: { ...progress()!.history!, upTo: 0 } };
    };
    succeeded(await simulation.up(await simulation.approved({ sql: "sumB", deadlineSeconds: 200 }), busy()));
    runsAlone("sumB");
  });

  it("says little over hours", async () => {
    await begin();
    simulation.historyMs = 3 * 3_600_000;
    const reports = succeeded(await simulation.up(await simulation.approved({ sql: "sumB" }))).output.match(
      /has read.*/g,
    )!;
    assert.match(reports[0], /has read 0% of the history, with about 2 hours 59 minutes to go/);
    assert(reports.length >= 30 && reports.length <= 40, String(reports.length));
  });

  it("waits for a shadow that takes long to load state", async () => {
    await begin();
    const { add } = simulation.world;
    simulation.world.add = (job) => ((job.upAt += job.launch.slot ? 20 * 60_000 : 0), add(job));
    assert.match(succeeded(await simulation.up(await simulation.approved({ sql: "sumB" }))).output, /still loading/);
    runsAlone("sumB");
  });

  describe("takes the old keys from the job's state", () => {
    const edit = { sql: "sumB", replayFrom: "1970-01-01T00:00:01Z" };
    async function resumes(job: object = {}): Promise<boolean> {
      succeeded(await simulation.up(await simulation.approved({ ...edit, ...job })));
      const { resumed, snapshot } = historyOf(simulation.runs.findLast(({ launch }) => launch.slot)!)!;
      assert.equal(resumed === undefined, snapshot === undefined);
      return resumed !== undefined;
    }

    it("after upgrades, and after a rebuild", async () => {
      await begin();
      succeeded(await simulation.up({ sql: "sumA 2" }));
      assert(await resumes());
      assert(await resumes({ sql: "sumA" }));
    });

    it("but not under other options", async () => {
      await begin();
      assert(!(await resumes({ config: { "state.backend.type": "rocksdb" } })));
    });

    it("but not from a job that is suspended", async () => {
      await begin();
      succeeded(await simulation.up({ sql: "sumA", suspended: true }));
      assert(!(await resumes()));
    });

    it("but not after a replay, though the release before that is pruned", async () => {
      await begin({ sql: "sumB" });
      const store = simulation.machine.get("file:///store")!;
      const first = (await store.files("artifacts")).filter(({ key }) => key.endsWith(RECORD_NAME));
      succeeded(await simulation.up(await simulation.approved({ ...edit, sql: "sumA" }, "replay")));
      for (const { key } of first) await store.remove(key);
      assert(!(await resumes()));
    });
  });

  it("has a replay read from replayFrom, in its own group", async () => {
    await begin();
    await simulation.up(await simulation.approved({ sql: "sumB", replayFrom: "1970-01-01T01:00:01+01:00" }, "replay"));
    assert.deepEqual(Object.values(historyOf(simulation.writers[0]!)!.sourceOptions!), [
      { "scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": "1000" },
    ]);
  });

  for (const step of STEPS) {
    it(`is finished by the next up, with the same shadow, after a kill at '${step}'`, async () => {
      await begin();
      const edit = await simulation.approved({ sql: "sumB" });
      assert.equal((await simulation.up(edit, busy(killAfter(step)))).outcome, "killed");
      assert.doesNotMatch(succeeded(await simulation.up(edit, busy())).output, /is withdrawn|withdrawing/);
      runsAlone("sumB");
      assert.equal(simulation.runs.filter(({ launch }) => launch.slot).length, 1);
    });
  }

  it("outlasts a deadline and its cluster, and goes on from its checkpoint", async () => {
    await begin();
    const edit = await simulation.approved({ sql: "sumB", deadlineSeconds: 40 });
    assert.match((await simulation.up(edit)).output, /has read 6\d%[^]*It goes on[^]*runs on as it was/);
    const [shadow] = simulation.shadows;
    shadow!.failForGood();
    assert.equal((await simulation.up(edit, busy())).outcome, "succeeded");
    assert.equal(simulation.runs[2]!.restoredFrom, shadow!.snapshots.at(-1));
    runsAlone("sumB");
  });

  it("is withdrawn by a revert, which restarts nothing", async () => {
    await begin();
    await simulation.up(await simulation.approved({ sql: "sumB" }), ({ call }) =>
      call === "progress" ? "killed-before" : undefined,
    );
    assert.equal(simulation.shadows.length, 1);
    assert.match((await simulation.up({ sql: "sumA" })).output, /withdrawing the rebuild/);
    assert.deepEqual(simulation.world.liveJobs(), [simulation.runs[0]]);
  });

  for (const behaviour of [
    "refused",
    "fails-at-start",
    "never-starts",
    "crash-loop",
    "crashes-on-row",
    "cannot-savepoint",
  ]) {
    it(`leaves the job untouched if its shadow ${behaviour}`, async () => {
      await begin();
      const { outcome, output } = await simulation.up(await simulation.approved({ sql: `sumB !${behaviour}` }));
      assert.deepEqual([outcome, simulation.writers], ["failed", [simulation.runs[0]]]);
      assert.match(output, /runs on as it was/);
    });
  }

  it("brings the old job back if the shadow is lost in the switch, or the new job fails", async () => {
    await begin();
    simulation.troubled = "live";
    const edit = await simulation.approved({ sql: "sumB !crash-loop" });
    const lose: Interference = ({ event }) => void (event === "stopped" && simulation.shadows[0]?.failForGood());
    assert.match((await simulation.up(edit, lose)).output, /has written nothing[^]*previous release runs again/);
    assert.match((await simulation.up(edit)).output, /previous release runs again[^]*may hold some rebuilt rows/);
    assert.match((await simulation.up({ sql: "sumA" })).output, /'flinksql rebuild' puts them right/);
    runsAlone("sumA");
  });

  it("does not take over from a shadow that a failure has set back", async () => {
    await begin();
    let [hasStopped, hasFailed] = [false, false];
    const setBack: Interference = ({ call, event }) => {
      hasStopped ||= event === "stopped";
      if (!hasStopped || hasFailed || call !== "savepoint") return;
      hasFailed = true;
      simulation.shadows[0]!.failOver();
      simulation.world.advance(1500);
    };
    assert.equal((await simulation.up(await simulation.approved({ sql: "sumB" }), busy(setBack))).outcome, "succeeded");
    assert(hasFailed);
    runsAlone("sumB");
  });

  it("refuses a shadow's savepoint as restoreFrom", async () => {
    await begin();
    await simulation.up(await simulation.approved({ sql: "sumB" }));
    const restoreFrom = simulation.runs[1]!.snapshots.find((path) => path.includes("savepoint-"));
    assert.match((await simulation.up({ sql: "sumB", restoreFrom })).output, /which no run of/);
  });

  it("is done for unchanged SQL as often as asked, and outlasts an up that changes nothing", async () => {
    await begin();
    assert.match((await simulation.request({ deadlineSeconds: 5 })).output, /It goes on .* with --cancel/);
    await simulation.up({ sql: "sumA" });
    assert.equal(simulation.shadows.length, 1);
    for (const run of [2, 4]) {
      succeeded(await simulation.request());
      assert.deepEqual(simulation.world.liveJobs(), [simulation.runs[run]]);
    }
    await simulation.up({ sql: "sumA" });
    assert.equal(simulation.stack.outputs().jobId, simulation.runs[4]!.launch.jobId);

    failed(await simulation.request({ deadlineSeconds: 5 }));
    succeeded(await simulation.request({ cancel: true }));
    runsAlone("sumA");
  });

  it("has the job run again when it is cancelled in the middle of its switch", async () => {
    await begin();
    await simulation.request({}, killAfter("stopped"));
    succeeded(await simulation.request({ cancel: true }));
    runsAlone("sumA");
  });

  it("takes over in the next up though that has passed its deadline, and the savepoint takes minutes", async () => {
    await begin();
    const edit = await simulation.approved({ sql: "sumB", deadlineSeconds: 5 });
    failed(await simulation.up(edit));
    simulation.work(100);
    simulation.work();
    const [shadow] = simulation.shadows;
    const hold = shadow!.hold!;
    shadow!.hold = async () => {
      await hold();
      for (let tick = 0; tick < 3000; tick++) await simulation.world.clock.sleep(100);
    };
    succeeded(await simulation.up(edit));
    runsAlone("sumB");
  });

  it("keeps to the program's replayFrom when it is asked for, though that was set with no restart", async () => {
    await begin();
    await simulation.up({ sql: "sumA", replayFrom: "1970-01-01T00:00:01Z" });
    succeeded(await simulation.request());
    succeeded(await simulation.request({ replayFrom: 5 }));
    assert.deepEqual(
      [1, 3].map((run) => historyOf(simulation.runs[run]!)!.from),
      [1000, 5],
    );
  });

  it("is not asked for by a stack that has lost the job to another", async () => {
    await begin({ jobKey: KEY });
    const adopt = { jobId: simulation.stack.outputs().jobId };
    succeeded(await new Stack(simulation, "prod").up({ job: { sql: "sumA", jobKey: KEY, adopt } }));
    assert.match(failed(await simulation.request()).output, /now belongs to 'job' in shop\/prod/);
  });

  for (const [name, end] of Object.entries({
    "an upgrade": () => simulation.up({ sql: "sumA 2" }),
    "a suspension": () => simulation.up({ sql: "sumA", suspended: true }),
    "a destroy": () => simulation.stack.destroy(),
  })) {
    for (const isStoreLost of [false, true]) {
      it(`is ended by ${name}${isStoreLost ? " from a machine that does not know of it" : ""}`, async () => {
        await begin();
        await simulation.up(await simulation.approved({ sql: "sumB" }), killAfter("switching"));
        if (isStoreLost) simulation.changeMachine();
        assert.doesNotMatch(succeeded(await end()).output, /may hold/);
        assert.deepEqual(simulation.running(), name === "an upgrade" ? ["sumA 2"] : []);
      });
    }
  }

  it("goes back twice in one up, if it must, each time as a new job", async () => {
    await begin();
    simulation.troubled = "live";
    const edit = await simulation.approved({ sql: "sumB !crash-loop" });
    await simulation.up(edit, killAfter("stopped"));
    simulation.shadows[0]!.failForGood();
    assert.equal(failed(await simulation.up(edit)).output.match(/previous release runs again/g)?.length, 2);
    assert.deepEqual(simulation.writers.map(scriptOf), ["sumA"]);
  });

  it("gives the new job more time for as long as it writes rebuilt rows", async () => {
    await begin();
    simulation.troubled = "live";
    simulation.historyMs = 0;
    const edit = await simulation.approved({ sql: "sumB !never-starts", deadlineSeconds: 10 });
    let looks = 0;
    const writeSlowly: Interference = ({ call }) => {
      const [job] = simulation.writers;
      if (call !== "progress" || job?.behaviour !== "never-starts") return;
      if (++looks === 3) job.behaviour = "healthy";
      job.progress = () => ({ rowsRead: 0, sinks: [{ name: "o", rows: 1000 * looks }] });
    };
    assert.match(succeeded(await simulation.up(edit, writeSlowly)).output, /has written 3,000 rebuilt rows/);
  });
});
