// With FLINKSQL_SAMPLES naming a folder, what the released version stored is copied there, for tests/planner/formats.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { root } from "../../../tools/commands.mjs";
import { editedNumbering, FilePipeline } from "../../support/file-pipeline";
import { jobStack, type JobStack } from "../../support/jobs";
import { temporaryFolder } from "../../support/processes";
import { succeeded } from "../../support/pulumi";
import { FIRST_RELEASE, releasedPackage } from "../../support/released";
import { liveJobs } from "../../support/session";

const BATCH = `SET 'execution.runtime-mode' = 'batch';
CREATE TABLE result_of (total BIGINT) WITH ('connector' = 'print', 'print-identifier' = '\${secret:tag}');
INSERT INTO result_of SELECT SUM(n) FROM (VALUES (1), (2), (4)) AS numbers (n);`;

describe("a stack that version 0.1 deployed [extended]", function () {
  this.bail(true);
  const [running, suspended] = [new FilePipeline(), new FilePipeline()];
  let stack: JobStack;
  let before01: Record<string, any>;

  const jobs = (mark: number, isSuspended: boolean, settleSeconds: number | null) => ({
    running: { sql: running.sql(editedNumbering(mark)), resources: { defaultParallelism: 1 }, settleSeconds },
    suspended: { sql: suspended.sql(editedNumbering(mark)), suspended: isSuspended, settleSeconds },
    finished: { sql: BATCH, secrets: ["tag"], settleSeconds },
  });
  const install = (folder: string) => {
    const link = path.join(stack.folder, "..", "node_modules", "pulumi-flink-sql");
    rmSync(link);
    symlinkSync(folder, link);
  };
  const batchResults = () => readFileSync(before01.finished.outputFile, "utf8").match(/\+I\[7\]/g)?.length;

  before(async () => {
    stack = await jobStack({ project: "takeover" });
    install(await releasedPackage(FIRST_RELEASE));
    await stack.setSecret("tag", "first");
    await stack.deploy(jobs(1, false, null));
    await Promise.all([running.goesOn(), suspended.goesOn()]);
    await stack.deploy(jobs(1, true, null));
    before01 = await stack.outputs();

    const samples = process.env.FLINKSQL_SAMPLES;
    if (samples !== undefined) {
      const filter = (file: string) => !file.endsWith(".jar");
      cpSync(path.join(stack.env.FLINKSQL_DATA_DIR, "store"), samples, { recursive: true, filter });
      const { resources } = JSON.parse(
        succeeded(await stack.run("stack", "export", "--show-secrets")).stdout,
      ).deployment;
      const opened = (_: string, value: any) => (value?.plaintext === undefined ? value : JSON.parse(value.plaintext));
      const outputs = resources
        .filter(({ type }: any) => type.endsWith("SqlScript"))
        .map(({ outputs }: any) => outputs);
      writeFileSync(path.join(samples, "outputs.json"), JSON.stringify(outputs, opened, 2));
    }
    install(root);
  });
  after(() => stack.destroy());

  it("is taken over with no restart, also from another data folder", async () => {
    const { FLINKSQL_DATA_DIR } = stack.env;
    stack.env.FLINKSQL_DATA_DIR = temporaryFolder("data");
    assert.doesNotMatch(succeeded(await stack.preview("--refresh")).output, /running: .*(starts|stops)|LOST/);
    stack.env.FLINKSQL_DATA_DIR = FLINKSQL_DATA_DIR;

    succeeded(await stack.declare(jobs(1, true, 0)).up("--refresh"));
    assert.deepEqual(await stack.outputs(), before01);
    assert.deepEqual(await liveJobs(before01.running.webUrl), [before01.running.jobId]);
    assert.deepEqual([before01.suspended.status, before01.finished.status], ["SUSPENDED", "FINISHED"]);
    await running.goesOn();
  });

  it("upgrades and resumes with its totals, and leaves the finished job alone", async () => {
    await stack.setSecret("tag", "second");
    suspended.send();
    await stack.deploy(jobs(2, false, 0));
    await Promise.all([running.goesOn(), suspended.goesOn()]);
    const outputs = await stack.outputs();
    assert.notEqual(outputs.running.jobId, before01.running.jobId);
    assert.deepEqual([outputs.finished.jobId, batchResults()], [before01.finished.jobId, 1]);
  });

  it("is not changed by version 0.1 afterwards", async () => {
    install(await releasedPackage(FIRST_RELEASE));
    const { exitCode, output } = await stack.declare(jobs(3, false, null)).up();
    install(root);
    assert.notEqual(exitCode, 0);
    assert.match(output, /written by a newer pulumi-flink-sql/);
  });
});
