import assert from "node:assert/strict";
import { loggingTo } from "../../../provider/progress";
import { awaitHealth, isCrashLooping, type WatchedRun } from "../../../provider/rollout/health";
import { newJobId } from "../../../provider/targets/job-id";
import type { Observation } from "../../../provider/targets/target";
import { memoryLaunch, MemoryTarget, type Behaviour, type MemoryJob } from "../../support/memory-target";

const jobKey = "test/dev/numbers";

interface Scene {
  behaviour?: Behaviour;
  /** What happens so many seconds after the start. */
  at?: Record<number, "rows" | ((job: MemoryJob, target: MemoryTarget) => void)>;
  run?: Partial<WatchedRun>;
  deadlineSeconds?: number;
  onRunning?: () => void;
}

async function watched({ behaviour = "healthy", at = {}, run, deadlineSeconds = 300, onRunning }: Scene) {
  const target = new MemoryTarget();
  const { world } = target;
  const launch = memoryLaunch({ jobKey, jobId: newJobId(jobKey) });
  world.behaviourOf = () => behaviour;
  await target.start(launch, undefined);
  const start = world.time;
  const events = Object.entries(at);
  const sleep = async (ms: number) => {
    while (events.length > 0 && world.time - start >= Number(events[0]![0]) * 1000) {
      const [, event] = events.shift()!;
      if (event === "rows") world.send(jobKey);
      else event(target.jobs.get(launch.jobId)!, target);
    }
    world.advance(ms);
  };
  const options = { deadlineSeconds, settleSeconds: 15, onRunning, clock: { ...world.clock, sleep } };
  const health = await loggingTo(
    () => undefined,
    () => awaitHealth(target, { ...launch, mode: "streaming", bounded: false, ...run }, options),
  );
  return { health, seconds: Math.floor((world.time - start) / 1000), written: world.rows(jobKey).length };
}

describe("the watch over a new run", () => {
  const failed = (reason: string, committed = false) => ({ kind: "failed", reason, committed });

  it("ends as soon as rows have passed and a checkpoint has followed", async () => {
    const running = { kind: "running", rows: "all" };
    assert.deepEqual(await watched({ at: { 0: "rows" } }), { health: running, seconds: 2, written: 5 });
    assert.deepEqual(await watched({ at: { 8: "rows" } }), { health: running, seconds: 9, written: 5 });
  });

  it("lasts for settleSeconds where no row comes, whatever the deadline, and says so", async () => {
    const { health, seconds } = await watched({ deadlineSeconds: 5 });
    assert.deepEqual([health, seconds], [{ kind: "running", rows: "none" }, 16]);
  });

  it("catches a crash on a first row that comes late, before anything is committed", async () => {
    const { health } = await watched({ behaviour: "crashes-on-row", at: { 8: "rows" } });
    assert.deepEqual(health, failed("A row cannot be parsed."));
  });

  it("catches a sink that fails only when it flushes", async () => {
    const { health } = await watched({ behaviour: "sink-rejects", at: { 3: "rows" } });
    assert.deepEqual(health, failed("The table lacks a column."));
  });

  it("takes no checkpoint from before the rows for proof, and says that it committed", async () => {
    const { health } = await watched({
      behaviour: "sink-rejects",
      at: { 1: (job) => job.takeCheckpoint(), 3: "rows" },
    });
    assert.deepEqual(health, failed("The table lacks a column.", true));
  });

  it("does not count rows that came just after the last checkpoint as proved", async () => {
    const { health } = await watched({ behaviour: "sink-rejects", at: { 15.4: "rows" } });
    assert.deepEqual(health, failed("The table lacks a column.", true));
  });

  it("forgives one failure, and watches anew", async () => {
    const { health, seconds } = await watched({ at: { 2: (job) => job.failOver(), 3: "rows" } });
    assert.deepEqual([health, seconds], [{ kind: "running", rows: "all" }, 18]);
  });

  it("does not forgive a second, though a checkpoint lay between", async () => {
    const fail = (job: MemoryJob) => job.failOver("Again.");
    const { health } = await watched({ at: { 2: fail, 5: (job) => job.takeCheckpoint(), 9: fail } });
    assert.deepEqual(health, failed("Again.", true));
  });

  it("tells that the tasks run before anything is proved, and not while they do not", async () => {
    for (const behaviour of ["healthy", "never-starts"] as const) {
      let [told, toldEarly] = [false, false];
      await watched({
        behaviour,
        deadlineSeconds: 5,
        onRunning: () => (told = true),
        at: { 2: () => (toldEarly = told) },
      });
      assert.equal(toldEarly, behaviour === "healthy");
    }
  });

  it("waits for every sink", async () => {
    const sinks = [1, 0].map((rows) => ({ name: `sink${rows}`, rows }));
    const { health, seconds } = await watched({
      at: { 0: (_, target) => (target.progress = async () => ({ rowsRead: 1, sinks })) },
    });
    assert.deepEqual([health, seconds], [{ kind: "running", rows: "some" }, 16]);
  });

  it("outlasts a cluster that does not answer for a while", async () => {
    const { health } = await watched({
      at: {
        0: "rows",
        1: (_, target) => (target.interfere = () => "reply-lost"),
        40: (_, target) => (target.interfere = () => undefined),
      },
    });
    assert.equal(health.kind, "running");
  });

  it("gives up at the deadline on tasks that never run", async () => {
    const { health } = await watched({ behaviour: "never-starts", deadlineSeconds: 20 });
    assert.deepEqual(health, failed("After 20 s: waiting for all tasks to run"));
  });

  it("takes only a bounded job's end for success, and lets a long batch job run", async () => {
    assert.equal((await watched({ behaviour: "finishes", run: { bounded: true } })).health.kind, "finished");
    assert.equal((await watched({ behaviour: "finishes" })).health.kind, "failed");
    assert.equal((await watched({ run: { mode: "batch", bounded: true }, deadlineSeconds: 5 })).health.kind, "running");
  });
});

describe("a crash loop", () => {
  const NOW = 10_000_000;
  const seen = (
    failedAgo: number[],
    checkpointAgo?: number,
    status: "running" | "failed" = "running",
  ): Observation => ({
    status,
    completedSnapshots: 1,
    history: {
      now: NOW,
      restarts: failedAgo.length,
      failureTimes: failedAgo.map((seconds) => NOW - seconds * 1000),
      checkpoints: checkpointAgo === undefined ? undefined : { failed: 0, lastStartedAt: NOW - checkpointAgo * 1000 },
    },
  });
  const cases: [string, Observation, boolean][] = [
    ["is a second failure with no checkpoint since the first, also between restarts", seen([20, 50], 80), true],
    ["goes on while checkpoints pass between its failures", seen([20, 50, 80], 5), true],
    ["is over when the job has outlasted its rhythm", seen([70, 100, 130], 5), false],
    ["is not one failure", seen([1], 80), false],
    ["is not a few failures over hours", seen([10, 4000, 9000], 5), false],
    ["is not a batch job that retried two tasks", seen([20, 50]), false],
    ["is not a job that has ended", seen([20, 50], 80, "failed"), false],
  ];
  for (const [name, observation, expected] of cases)
    it(name, () => assert.equal(isCrashLooping(observation), expected));
});
