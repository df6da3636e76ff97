// What `tests/unit/engine` shows in memory, once through Pulumi and Flink, with the default settings.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { temporaryFolder } from "../../support/processes";
import { failed, succeeded, TestStack } from "../../support/pulumi";
import { liveJobs } from "../../support/session";
import { eventually } from "../../support/wait";

// As one that is read from a file.
const SECRET = "first-line-0f3a\nsecond-line-77c1\n";

describe("the promises, on the local target", function () {
  this.bail(true);
  const input = temporaryFolder("words");
  let stack: TestStack;
  let deployed: Record<string, any>;

  const program = (regions: string[], value = "CHAR_LENGTH(word)", settleSeconds?: number) => {
    const sql = `
CREATE TABLE words (word STRING) WITH ('connector' = 'filesystem', 'path' = '${input}', 'format' = 'raw',
  'source.monitor-interval' = '200ms');
CREATE TABLE lengths (n INT) WITH ('connector' = 'print', 'print-identifier' = '\${secret:tag}');
CREATE TABLE unused (n INT) WITH ('connector' = 'print', 'print-identifier' = '\${secret:word}');
INSERT INTO lengths SELECT ${value} FROM words;
INSERT INTO unused SELECT 1 FROM words;`;
    const args = JSON.stringify({ sql, secrets: { tag: SECRET, word: "savepoints" }, settleSeconds });
    return {
      "index.js": `
const pulumi = require("@pulumi/pulumi");
const flink = require("pulumi-flink-sql");
for (const region of ${JSON.stringify(regions)}) {
  const parent = new pulumi.ComponentResource("shop:index:" + region, region);
  const { jobId, webUrl, releases, outputFile } = new flink.SqlScript("job", ${args}, { parent });
  exports[region] = { jobId, webUrl, releases, outputFile };
}`,
    };
  };
  const send = (name: string, text: string) => {
    writeFileSync(path.join(input, `.${name}`), text);
    renameSync(path.join(input, `.${name}`), path.join(input, name));
  };

  before(async () => {
    stack = await TestStack.create({ files: program(["eu"], undefined, 0) });
    succeeded(await stack.up());
    deployed = (await stack.outputs()).eu;
  });

  it("refuses a second job of the same name under another parent", async () => {
    stack.write(program(["eu", "us"]));
    assert.match(failed(await stack.up()).output, /The key 'test\/dev\/job' belongs to /);
    assert.deepEqual(await liveJobs(deployed.webUrl), [deployed.jobId]);
  });

  it("refuses a stack of the same name in another backend", async () => {
    const { FLINKSQL_DATA_DIR } = stack.env;
    const other = await TestStack.create({ files: program(["eu"]), env: { FLINKSQL_DATA_DIR } });
    assert.match(failed(await other.up()).output, /belongs to 'job' in test\/dev, which is another resource/);
  });

  it("rolls back a job that crashes on a first row that comes late, and stores no secret that its error quotes", async () => {
    stack.write(program(["eu"], "CAST(word AS INT)"));
    const up = stack.startUp();
    const isNew = (jobId: string) => jobId !== deployed.jobId;
    await eventually("the new job", async () => (await liveJobs(deployed.webUrl)).some(isNew));
    await sleep(5000);
    send("late", SECRET);
    const { output } = failed(await up.result);
    assert.match(output, /The new job failed: .*\*{6}.*The previous release runs again/s);

    const { outputs } = (await stack.export()).deployment.resources!.find(({ type }) => type.endsWith("SqlScript"));
    assert.deepEqual(outputs.releases, deployed.releases);
    await eventually("the row", () => readFileSync(deployed.outputFile, "utf8").includes("+I[15]"));
    const jobs = path.join(stack.env.FLINKSQL_DATA_DIR, "store", "jobs");
    const entries = readdirSync(jobs, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".json"));
    const stored = entries.map((name) => readFileSync(path.join(jobs, name), "utf8")).join();
    assert.match(stored, /"event":"failed"/);
    assert.doesNotMatch(output + stored, /-line-/);
  });

  it("finds the job from another data folder, and stops it", async () => {
    const { FLINKSQL_DATA_DIR } = stack.env;
    stack.write(program(["eu"]));
    stack.env.FLINKSQL_DATA_DIR = temporaryFolder("data");
    assert.doesNotMatch(succeeded(await stack.preview("--refresh")).output, /is not running|LOST|savepoint/);
    const { output } = succeeded(await stack.destroy());
    stack.env.FLINKSQL_DATA_DIR = FLINKSQL_DATA_DIR;
    assert.match(output, /its savepoint is \S+\/savepoints\//);
    await assert.rejects(fetch(deployed.webUrl));
  });

  it("does not start it empty beside its savepoint, with or without its store", async () => {
    const question = /This job was destroyed, and left its state at \S+\. Set restoreFrom/;
    assert.match(failed(await stack.preview()).output, question);
    await stack.setConfig({ "flinksql:artifacts": temporaryFolder("store") });
    assert.match(failed(await stack.preview()).output, question);
  });
});
