import assert from "node:assert/strict";
import { folderOf, Journal } from "../../../provider/journal/journal";
import { initialState } from "../../../provider/journal/state";
import { FolderStore } from "../../../provider/stores/folder";
import { temporaryFolder } from "../../support/processes";

describe("the journal", () => {
  const state = (generation: number, stack = "shop/dev") => ({
    ...initialState({ owner: "1", stack, resource: "job" }),
    generation,
  });
  const newStore = () => new FolderStore(temporaryFolder("store"));

  it("gives its last state to the next reader, and all entries in order", async () => {
    const store = newStore();
    const journal = await Journal.open(store, "key");
    for (let generation = 1; generation <= 11; generation++) await journal.append("starting", state(generation));
    const reopened = await Journal.open(store, "key");
    assert.equal(reopened.state?.generation, 11);
    assert.deepEqual(
      (await reopened.entries()).map(({ sequence }) => sequence),
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
    );
  });

  it("lets only one of two deploys go on", async () => {
    const store = newStore();
    const [first, second] = await Promise.all([Journal.open(store, "key"), Journal.open(store, "key")]);
    await first.append("stopping", state(1));
    await assert.rejects(second.append("stopping", state(2)), /Another deploy is changing 'key'/);
    assert.equal((await Journal.open(store, "key")).state?.generation, 1);
  });

  it("lists the jobs of one stack", async () => {
    const store = newStore();
    await (await Journal.open(store, "a")).append("starting", state(1));
    await (await Journal.open(store, "b")).append("starting", state(1, "shop/prod"));
    assert.deepEqual(
      (await Journal.ofStack(store, "shop/prod")).map(({ jobKey }) => jobKey),
      ["b"],
    );
  });

  for (const [content, message] of [
    ['{"version":3}', /newer pulumi-flink-sql/],
    ['{"version":1', /is damaged/],
    ['{"version":1}', /is damaged/],
  ] as const) {
    it(`does not take ${content} for an empty journal`, async () => {
      const store = newStore();
      await store.create(`jobs/${folderOf("key")}/00000001.json`, Buffer.from(content));
      await assert.rejects(Journal.open(store, "key"), message);
    });
  }
});
