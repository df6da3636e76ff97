import assert from "node:assert/strict";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Standalone } from "../../support/flink-home";
import { approvalIn, jobStack, type JobStack } from "../../support/jobs";
import { temporaryFolder } from "../../support/processes";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, liveJobs, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";

describe("losing state on purpose", function () {
  this.bail(true);
  let cluster: Standalone;
  let stack: JobStack;
  let folder: string;
  let files = 0;
  let reset: string;
  let savepointOfSumA: string;

  const sql = (total: string) => `
CREATE TABLE sales (shop STRING, a BIGINT, b BIGINT) WITH (
  'connector' = 'filesystem', 'path' = '${folder}/in', 'format' = 'csv', 'source.monitor-interval' = '200ms');
CREATE TABLE totals (shop STRING PRIMARY KEY NOT ENFORCED, total BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'totals');
CREATE TABLE counts (shop STRING, sales BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'counts');
INSERT INTO totals SELECT shop, ${total} FROM sales GROUP BY shop;
INSERT INTO counts SELECT shop, COUNT(*) FROM sales GROUP BY shop;`;
  const sell = (a: number, b: number) => {
    writeFileSync(path.join(folder, "draft"), `north,${a},${b}\n`);
    renameSync(path.join(folder, "draft"), path.join(folder, "in", `${++files}.csv`));
  };
  const latest = (table: string) =>
    Number([...cluster.printed().matchAll(new RegExp(`${table}> \\+.\\[north, (\\d+)`, "g"))].at(-1)?.[1]);
  const shows = (expected: { totals: number; counts: number }) =>
    eventually(
      "the sinks' rows",
      () => (assert.deepEqual({ totals: latest("totals"), counts: latest("counts") }, expected), true),
    );

  before(async () => {
    cluster = await sharedSession();
    folder = temporaryFolder("sales");
    mkdirSync(path.join(folder, "in"));
    const config = { "flinksql:target": { session: { url: cluster.url } }, "flinksql:stateDir": `${folder}/state` };
    stack = await jobStack({ project: "approvals", config });
    sell(1, 100);
    sell(2, 200);
    await stack.deploy({ sales: { sql: sql("SUM(a)") } });
    await shows({ totals: 3, counts: 2 });
  });
  after(() => cancelJobs(cluster.url));

  it("is refused with the reason, the table at stake and a token, and the job runs on", async () => {
    const before = await liveJobs(cluster.url);
    const refusal = failed(await stack.declare({ sales: { sql: sql("SUM(b)") } }).up());
    assert.match(refusal.output, /incompatible: GroupAggregate.*was SUM\(a\), now SUM\(b\)/);
    assert.match(refusal.output, /off: table totals: it would get partial results/);
    assert.deepEqual(await liveJobs(cluster.url), before);
    reset = approvalIn(refusal, "reset");
  });

  it("does not take that token for another change", async () => {
    const { output } = failed(
      await stack.declare({ sales: { sql: sql("MAX(b)"), approveStateLoss: reset } }).preview(),
    );
    assert.match(output, /is for another change/);
  });

  it("resets only the named operator, and keeps source positions and other aggregates", async () => {
    await stack.deploy({ sales: { sql: sql("SUM(b)"), approveStateLoss: reset } });
    savepointOfSumA = (await stack.outputs()).sales.savepoint;
    sell(4, 400);
    await shows({ totals: 400, counts: 3 });
  });

  it("gives the right totals after a replay", async () => {
    const job = { sql: sql("SUM(a + b)"), approveStateLoss: reset };
    const approveStateLoss = approvalIn(failed(await stack.declare({ sales: job }).preview()), "replay");
    await stack.deploy({ sales: { ...job, approveStateLoss } });
    await shows({ totals: 707, counts: 3 });
  });

  it("goes back with restoreFrom: judged against that savepoint's plan, approved, and applied once", async () => {
    const job = { sql: sql("SUM(a)"), restoreFrom: savepointOfSumA };
    const refusal = failed(await stack.declare({ sales: job }).preview());
    assert.match(refusal.output, /has committed output since/);
    assert.doesNotMatch(refusal.output, /incompatible/);
    const approved = { ...job, approveStateLoss: approvalIn(refusal, "keep") };
    assert.match(await stack.deploy({ sales: approved }), /kept: GroupAggregate/);
    await shows({ totals: 7, counts: 3 });

    await stack.deploy({ sales: { ...approved, sql: sql("SUM(a) * 10") } });
    assert.notEqual((await stack.outputs()).sales.savepoint, savepointOfSumA);
    sell(8, 800);
    await shows({ totals: 150, counts: 4 });
  });

  it("asks for restoreFrom when a destroyed job is created again, and needs no approval for its last savepoint", async () => {
    const [, restoreFrom] = /its savepoint is (\S+)/.exec(succeeded(await stack.destroy()).output)!;
    const { output } = failed(await stack.declare({ sales: { sql: sql("SUM(a)") } }).preview());
    assert(output.includes(`left its state at ${restoreFrom}. Set restoreFrom`), output);
    await stack.deploy({ sales: { sql: sql("SUM(a)"), restoreFrom } });
    sell(16, 1600);
    await shows({ totals: 31, counts: 5 });
  });
});

describe("bounded and batch jobs", () => {
  it("finish, and run again only when changed", async () => {
    const cluster = await sharedSession();
    const config = {
      "flinksql:target": { session: { url: cluster.url } },
      "flinksql:stateDir": temporaryFolder("state"),
    };
    const stack = await jobStack({ project: "bounded", config });
    const job = (mode: string, total: string) => ({
      sql: `SET execution.runtime-mode = ${mode};
CREATE TABLE result_of (total BIGINT) WITH ('connector' = 'print', 'print-identifier' = 'once-${mode}');
INSERT INTO result_of SELECT ${total} FROM (VALUES (1), (2), (4)) AS numbers (n);`,
    });
    const times = (row: RegExp) => cluster.printed().match(row)?.length;
    const jobs = { batch: job("batch", "SUM(n)"), streaming: job("streaming", "SUM(n)") };

    await stack.deploy(jobs);
    assert.equal((await stack.outputs()).batch.status, "FINISHED");
    await eventually("both to finish", async () => (await liveJobs(cluster.url)).length === 0);
    succeeded(await stack.up("--refresh"));
    assert.deepEqual([times(/once-batch> \+I\[7\]/g), times(/once-streaming> \+U\[7\]/g)], [1, 1]);

    await stack.deploy({ batch: job("batch", "MAX(n)"), streaming: job("streaming", "MAX(n)") });
    await eventually(
      "the new results",
      () => times(/once-batch> \+I\[4\]/g) === 1 && times(/once-streaming> \+U\[4\]/g) === 1,
    );
    succeeded(await stack.destroy());
  });
});
