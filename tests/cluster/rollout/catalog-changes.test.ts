import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { assertEachOnce, editedNumbering, FilePipeline } from "../../support/file-pipeline";
import { approvalIn, jobStack, type JobStack } from "../../support/jobs";
import { PAIMON_DEPENDENCIES } from "../../support/paimon";
import { paimonRows } from "../../support/paimon-reader";
import { temporaryFolder } from "../../support/processes";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";

describe("a script that changes a Paimon catalog [extended]", function () {
  this.bail(true);
  const DROP = "DROP TABLE IF EXISTS lake.`default`.copied;";
  let stack: JobStack;
  let pipeline: FilePipeline;
  let warehouse: string;

  const jobs = (drop: string, mark: number, more: object = {}) => ({
    copy: {
      sql: `SET 'execution.checkpointing.interval' = '1 s';${pipeline.tables}
CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'file://${warehouse}');
${drop}
CREATE TABLE lake.\`default\`.copied WITH ('file.format' = 'avro') AS SELECT * FROM (${editedNumbering(mark)}) AS n (id, place);`,
      dependencies: PAIMON_DEPENDENCIES,
      ...more,
    },
  });
  const hasEachOnce = async () => {
    pipeline.send();
    await eventually("the last record", async () =>
      (await paimonRows(warehouse, "copied")).some(([id]) => id === pipeline.sent),
    );
    assertEachOnce(await paimonRows(warehouse, "copied"), pipeline.sent);
  };

  before(async () => {
    pipeline = new FilePipeline();
    warehouse = temporaryFolder("warehouse");
    const target = { session: { url: (await sharedSession()).url } };
    stack = await jobStack({
      project: "lake",
      config: { "flinksql:target": target, "flinksql:stateDir": `${pipeline.folder}/state` },
    });
  });
  after(async () => cancelJobs((await sharedSession()).url));

  it("lists its statements in a preview, which runs none", async () => {
    const { output } = succeeded(await stack.declare(jobs(DROP, 1)).preview());
    assert.match(output, /changes the catalog at line \d+: CREATE TABLE \S*copied/);
    assert.deepEqual(readdirSync(warehouse), []);
  });

  it("runs them once for a release, and not again at a restart", async () => {
    succeeded(await stack.up());
    await hasEachOnce();
    assert.doesNotMatch(
      await stack.deploy(jobs(DROP, 1, { config: { "table.exec.state.ttl": "0 s" } })),
      /catalog|ran /,
    );
    await hasEachOnce();
  });

  it("drops the table for a new release only with approval", async () => {
    const refusal = failed(await stack.declare(jobs(DROP, 2)).up());
    assert.match(refusal.output, /destroys data: DROP TABLE \S*copied/);
    // A replay into a table that was not dropped would have each record twice.
    assert.match(
      await stack.deploy(jobs(DROP, 2, { approveStateLoss: approvalIn(refusal, "replay") })),
      /ran DROP TABLE/,
    );
    await hasEachOnce();
  });

  it("upgrades CREATE TABLE AS into its existing table", async () => {
    assert.match(await stack.deploy(jobs("", 3)), /kept: OverAggregate/);
    await hasEachOnce();
  });
});
