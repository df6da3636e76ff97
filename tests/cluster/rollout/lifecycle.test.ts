import assert from "node:assert/strict";
import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { FilePipeline, guardedNumbering } from "../../support/file-pipeline";
import { passesHeader, passesJar } from "../../support/functions";
import { approvalIn, jobStack, type JobStack } from "../../support/jobs";
import { temporaryFolder } from "../../support/processes";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, liveJobs, rest, sharedSession } from "../../support/session";
import { eventually, freePort } from "../../support/wait";

describe("one job's life on a session cluster", function () {
  this.bail(true);
  const jobKey = "life/dev/orders";
  let url: string;
  let stack: JobStack;
  let pipeline: FilePipeline;
  let stateDir: string;
  let breaker: string;
  let name = "orders";
  let job: Record<string, unknown>;

  const edited = (mark: number) => passesHeader(breaker) + pipeline.sql(guardedNumbering(mark));
  const declare = (change: object = {}) => stack.declare({ [name]: (job = { ...job, ...change }) });
  const deploy = async (change: object = {}) => succeeded(await declare(change).up()).output;
  const outputs = async () => (await stack.outputs())[name];
  const store = () => path.join(stack.env.FLINKSQL_DATA_DIR, "store");
  const loseStore = () => {
    const elsewhere = path.join(temporaryFolder("lost"), "store");
    if (existsSync(store())) renameSync(store(), elsewhere);
    return elsewhere;
  };
  const theJob = async () => {
    const live = await liveJobs(url, jobKey);
    assert.equal(live.length, 1);
    return live[0]!;
  };

  before(async () => {
    ({ url } = await sharedSession());
    pipeline = new FilePipeline();
    stateDir = temporaryFolder("state");
    breaker = path.join(pipeline.folder, "breaker");
    stack = await jobStack({ project: "life", config: { "flinksql:target": { session: { url } } } });
    job = { sql: edited(1), dependencies: [await passesJar()] };
  });
  after(() => cancelJobs(url));

  it("names stateDir in the preview when there is nowhere to keep state", async () => {
    assert.match(failed(await declare().preview()).output, /nowhere to keep its state\. Set stateDir/);
  });

  it("starts, with checkpoints that are retained", async () => {
    await deploy({ stateDir });
    await pipeline.goesOn();
    const { externalization } = await rest(url, `/jobs/${await theJob()}/checkpoints/config`);
    assert.deepEqual(externalization, { enabled: true, delete_on_cancellation: false });
  });

  it("refuses another Flink version than the cluster's", async () => {
    const { output } = failed(await stack.declare({ [name]: { ...job, flinkVersion: "2.3.0" } }).preview());
    assert.match(output, /flinkVersion is 2\.3\.0, but .* runs Flink 1\.20\.3/);
  });

  it("gives one clear error for an unreachable cluster, and changes nothing", async () => {
    const [state, before] = [(await stack.export()).deployment.resources, await theJob()];
    const target = { session: { url: `http://127.0.0.1:${await freePort()}` } };
    const { output } = failed(
      await stack.declare({ [name]: { ...job, sql: edited(2), target } }).up("--skip-preview=false"),
    );
    assert.equal(
      output.slice(output.indexOf("Diagnostics:")).match(/Cannot reach Flink at .*ECONNREFUSED/g)?.length,
      1,
      output,
    );
    assert.deepEqual((await stack.export()).deployment.resources, state);
    assert.equal(await theJob(), before);
  });

  it("is not moved by a target that is left out", async () => {
    await stack.setConfig({ "flinksql:target": undefined });
    const { output } = failed(await declare().preview());
    await stack.setConfig({ "flinksql:target": { session: { url } } });
    assert.match(output, /but now has no target/);
  });

  it("refuses a plain rename, and keeps running through one with an alias or its key", async () => {
    const before = await theJob();
    name = "renamed";
    assert.match(
      failed(await declare().preview()).output,
      /'orders' already writes to the same sink.*jobKey: "life\/dev\/orders"/s,
    );
    await deploy({ aliases: [{ name: "orders" }] });
    name = "orders_v3";
    assert.match(await deploy({ aliases: undefined, jobKey }), /left running, as it now belongs to 'orders_v3'/);
    assert.equal(await theJob(), before);
  });

  it("is seen dead by a refresh, and brought back from its checkpoint", async () => {
    await cancelJobs(url, jobKey);
    pipeline.send();
    assert.match(succeeded(await stack.refresh("--diff")).output, /"RUNNING" => "CANCELLED"/);
    assert.match(await deploy(), /is not running, and starts from its latest state/);
    await pipeline.goesOn();
    succeeded(await stack.refresh("--expect-no-changes"));
  });

  it("is suspended with a savepoint, and goes on from it with an edit made meanwhile", async () => {
    await deploy({ suspended: true });
    assert.deepEqual(await liveJobs(url, jobKey), []);
    assert.equal((await outputs()).status, "SUSPENDED");
    pipeline.send();
    await deploy({ suspended: false, sql: edited(2) });
    await pipeline.goesOn();
  });

  it("is upgraded out of a restart loop, from its checkpoint", async () => {
    const looping = await theJob();
    writeFileSync(breaker, "");
    pipeline.send();
    await eventually("the loop", async () =>
      JSON.stringify(await rest(url, `/jobs/${looping}/exceptions`)).includes("the breaker is open"),
    );
    breaker += "-closed";
    await deploy({ sql: edited(3) });
    assert.match((await outputs()).savepoint, new RegExp(`${looping}/chk-`));
    await pipeline.goesOn();
  });

  it("goes on from the stack's state on a machine without the store's folder, and can still roll back", async () => {
    loseStore();
    succeeded(await declare().up("--expect-no-changes"));
    const broken = passesHeader(pipeline.folder) + pipeline.sql(guardedNumbering(9));
    const { output } = failed(await stack.declare({ [name]: { ...job, sql: broken } }).up());
    assert.match(output, /the breaker is open.*previous release runs again/s);

    loseStore();
    assert.match(await deploy({ sql: edited(4) }), /kept: OverAggregate.*going on from the stack's state/s);
    await pipeline.goesOn();
  });

  it("is no first deploy on such a machine when the cluster does not confirm it", async () => {
    await cancelJobs(url, jobKey);
    const lost = loseStore();
    assert.match(failed(await declare({ sql: edited(5) }).up()).output, /has no current journal/);
    assert.deepEqual(await liveJobs(url, jobKey), []);
    renameSync(lost, store());
  });

  it("takes its journal along to another store", async () => {
    assert.match(await deploy({ artifacts: temporaryFolder("store") }), /copying the journal/);
    await pipeline.goesOn();
  });

  it("moves to a cluster of Flink 2 with its state", async () => {
    assert.match(await deploy({ target: "local", flinkVersion: "2.3.0" }), /restarts from it on another cluster/);
    assert.deepEqual(await liveJobs(url, jobKey), []);
    assert.equal((await rest((await outputs()).webUrl, "/config"))["flink-version"], "2.3.0");
    await pipeline.goesOn();
  });

  it("asks for approval when it has died and no checkpoint can be found", async () => {
    await cancelJobs((await outputs()).webUrl);
    rmSync(path.join(stack.env.FLINKSQL_DATA_DIR, "clusters"), { recursive: true });
    rmSync(stateDir, { recursive: true });
    const refusal = failed(await declare({ sql: edited(6) }).preview());
    assert.match(refusal.output, /none of its checkpoints can be found/);
    assert(approvalIn(refusal, "replay"));
    assert.doesNotMatch(refusal.output, /:reset/);
    succeeded(await stack.destroy());
  });
});
