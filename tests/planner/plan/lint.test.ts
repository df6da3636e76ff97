import assert from "node:assert/strict";
import { applyLevels, lintPlan, type Levels, type Surroundings } from "../../../provider/plan/lint";
import { job, set, swap, ttl } from "../../support/edits/edit";
import { planned } from "../../support/edits/plans";

const oneMachine: Surroundings = { distributed: false, shared: false, checkpointDirectory: "file:///state" };
const lint = async (script: string, surroundings: Partial<Surroundings> = {}, levels: Levels = {}) =>
  lintPlan(await planned(script), { ...oneMachine, ...surroundings }, levels);
const codes = async (...given: Parameters<typeof lint>) => (await lint(...given)).map(({ code }) => code);

const copy = job("SL: SELECT k, a FROM src");
const sum = job("SL: SELECT k, SUM(a) FROM src GROUP BY k");

describe("lints", () => {
  it("warns of state that grows without a TTL, at its INSERT", async () => {
    const [finding, ...others] = await lint(sum);
    assert.deepEqual([finding?.code, finding?.line, others], ["unbounded-state", sum.trimEnd().split("\n").length, []]);
    assert.match(finding!.message, /^GroupAggregate by k keeps its aggregates for ever/);
    assert.deepEqual(await codes(set(ttl, sum)), []);
    assert.deepEqual(await codes(job("L: SELECT SUM(a) FROM src")), []);
    assert.deepEqual(await codes(swap(sum, ", 'source.monitor-interval' = '100ms'", "")), []);
  });

  it("reads TTL hints side by side", async () => {
    const join = (hint: string) => job(`SL: SELECT /*+ STATE_TTL(${hint}) */ s.k, r.a FROM src s JOIN r ON s.k = r.k`);
    assert.deepEqual(await codes(join("'s' = '1h'")), ["unbounded-state"]);
    assert.deepEqual(await codes(join("'s' = '1h', 'r' = '1h'")), []);
  });

  it("warns of checkpoints on one machine's disk", async () => {
    assert.deepEqual(await codes(copy, { distributed: true }), ["local-checkpoints"]);
    assert.deepEqual(await codes(copy, { distributed: true, checkpointDirectory: "s3://lake/state" }), []);
  });

  it("warns of a missing idle timeout only where something waits for watermarks", async () => {
    const sorted = job("SL: SELECT k, a FROM src ORDER BY ts");
    assert.deepEqual(await codes(sorted), ["no-idle-timeout"]);
    assert.deepEqual(await codes(set({ "table.exec.source.idle-timeout": "20s" }, sorted)), []);
    assert.deepEqual(await codes(copy), []);
  });

  it("names the columns for which the enforcer drops rows", async () => {
    const dropping = (select: string) =>
      set({ "table.exec.sink.not-null-enforcer": "drop" }, job(`KL: SELECT ${select} FROM src`));
    assert.match((await lint(dropping("k, a")))[0]!.message, /^Rows with a null in c0 are dropped/);
    assert.deepEqual(await codes(dropping("COALESCE(k, ''), a")), []);
    assert.deepEqual(await codes(job("KL: SELECT k, a FROM src")), []);
  });

  it("warns of a cluster's option on a shared cluster", async () => {
    const script = set({ "taskmanager.memory.process.size": "2g" }, copy);
    assert.deepEqual(await codes(script, { shared: true }), ["cluster-option-ignored"]);
    assert.deepEqual(await codes(script), []);
  });

  it("silences a warning or makes it an error, and leaves errors alone", async () => {
    assert.deepEqual(await codes(sum, {}, { "unbounded-state": "off" }), []);
    assert.equal((await lint(sum, {}, { "unbounded-state": "error" }))[0]?.severity, "error");
    const error = { severity: "error", code: "unknown-column", message: "" } as const;
    assert.deepEqual(applyLevels([error], { "unknown-column": "off" }), [error]);
  });
});
