import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { bootstrapJar } from "../../../provider/jvm/flink";
import { editedNumbering, FilePipeline, numbering } from "../../support/file-pipeline";
import type { Standalone } from "../../support/flink-home";
import { jobStack, type JobStack } from "../../support/jobs";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, liveJobs, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";

const SECOND_INSERT = `
CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');
CREATE TABLE counted (total BIGINT) WITH ('connector' = 'blackhole');
INSERT INTO counted SELECT COUNT(*) FROM ticks;`;

describe("adopting a running job", function () {
  this.bail(true);
  let cluster: Standalone;
  let stack: JobStack;
  let client: { pipeline: FilePipeline; more: string; adopt: { jobId: string } };
  let launcher: typeof client;

  async function started(script: string, options: string[], more = "") {
    const pipeline = new FilePipeline();
    const file = path.join(pipeline.folder, "job.sql");
    writeFileSync(file, pipeline.sql(numbering("id > 0")) + more);
    const before = await liveJobs(cluster.url);
    const { output } = succeeded(await cluster.run(script, [...options, file]));
    const jobId = await eventually(`a job from:\n${output}`, async () =>
      (await liveJobs(cluster.url)).find((id) => !before.includes(id)),
    );
    await pipeline.goesOn();
    return { pipeline, more, adopt: { jobId } };
  }
  const job = ({ pipeline, more, adopt }: typeof client, query = numbering("id > 0")) => ({
    sql: pipeline.sql(query) + more,
    adopt,
  });

  before(async () => {
    cluster = await sharedSession();
    client = await started("sql-client.sh", ["-f"]);
    launcher = await started("flink", ["run", "--detached", bootstrapJar(), "--script-file"], SECOND_INSERT);
    const config = {
      "flinksql:target": { session: { url: cluster.url } },
      "flinksql:stateDir": `${client.pipeline.folder}/state`,
    };
    stack = await jobStack({ project: "adoption", config });
  });
  after(() => cancelJobs(cluster.url));

  it("is refused in the preview for other SQL than the job runs", async () => {
    assert.match(
      failed(await stack.declare({ client: job(client, numbering("id > 1")) }).preview()).output,
      /does not run this SQL.*id > 1/s,
    );
  });

  it("fails where the state does not map, and leaves the original running", async () => {
    const { output } = failed(await stack.declare({ launcher: job({ ...launcher, more: "" }) }).up());
    assert.match(output, /does not fit this script, so nothing was adopted/);
    assert((await liveJobs(cluster.url)).includes(launcher.adopt.jobId));
  });

  it("takes over jobs of Flink's SQL client and of the launcher, whose counts go on through an upgrade", async () => {
    await stack.deploy({ client: job(client), launcher: job(launcher) });
    await Promise.all([client, launcher].map(({ pipeline }) => pipeline.goesOn()));
    await stack.deploy({
      client: job(client, editedNumbering(1, "id > 0")),
      launcher: job(launcher, editedNumbering(1, "id > 0")),
    });
    await Promise.all([client, launcher].map(({ pipeline }) => pipeline.goesOn()));

    const outputs = await stack.outputs();
    assert.deepEqual((await liveJobs(cluster.url)).sort(), [outputs.client.jobId, outputs.launcher.jobId].sort());
  });
});
