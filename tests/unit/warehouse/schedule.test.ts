import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { schedule } from "../../../sdk/warehouse/schedule";

describe("a warehouse's schedule", () => {
  it("starts a job when its writers and earlier layers are done and a place is free", async () => {
    const steps = [
      { name: "a", after: [], stage: 0 },
      { name: "b", after: ["a"], stage: 0 },
      { name: "c", after: [], stage: 0 },
      { name: "d", after: [], stage: 0 },
      { name: "e", after: [], stage: 3 },
    ];
    const finishers = new Map<string, () => void>();
    const endings = new Map(steps.map(({ name }) => [name, new Promise<void>((end) => finishers.set(name, end))]));
    const running = new Set<string>();
    for (const [name, turn] of schedule(steps, 2, (each) => endings.get(each)!)) turn.then(() => running.add(name));

    const after = async (finished?: string) => {
      if (finished) assert.ok(running.delete(finished));
      finishers.get(finished ?? "")?.();
      await settle();
      return [...running].sort().join("");
    };
    assert.equal(await after(), "ac");
    assert.equal(await after("c"), "ad");
    assert.equal(await after("d"), "a");
    assert.equal(await after("a"), "b");
    assert.equal(await after("b"), "e");
  });

  it("lets only its readers wait for a job that is being watched", async () => {
    const steps = [
      { name: "watched", after: [], stage: 0 },
      { name: "reader", after: ["watched"], stage: 1 },
      { name: "beside", after: [], stage: 0 },
      { name: "later", after: [], stage: 1 },
    ];
    const started: string[] = [];
    const turns = schedule(
      steps,
      1,
      () => new Promise(() => {}),
      async () => {},
    );
    for (const [name, turn] of turns) turn.then(() => started.push(name));
    await settle();
    assert.deepEqual(started, ["watched", "beside", "later"]);
  });
});
