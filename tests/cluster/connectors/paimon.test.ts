import assert from "node:assert/strict";
import { assertEachOnce, FilePipeline, numbering } from "../../support/file-pipeline";
import { jobStack } from "../../support/jobs";
import { PAIMON_DEPENDENCIES } from "../../support/paimon";
import { paimonRows } from "../../support/paimon-reader";
import { temporaryFolder } from "../../support/processes";
import { succeeded } from "../../support/pulumi";
import { eventually } from "../../support/wait";

describe("a job that writes to Paimon [extended]", () => {
  it("keeps its state when it is scaled up from one task, and down again", async () => {
    const pipeline = new FilePipeline();
    const warehouse = temporaryFolder("warehouse");
    const stack = await jobStack({ project: "scaling" });
    const hasEachOnceWith = async (parallelism: number) => {
      const sql = `SET 'execution.checkpointing.interval' = '1 s'; SET 'parallelism.default' = '${parallelism}';
        ${pipeline.tables}
        CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'file://${warehouse}');
        CREATE TABLE IF NOT EXISTS lake.\`default\`.copied (id BIGINT, place BIGINT)
          WITH ('file.format' = 'avro', 'bucket' = '2', 'bucket-key' = 'id');
        INSERT INTO lake.\`default\`.copied ${numbering()};`;
      pipeline.send();
      const output = await stack.deploy({ copy: { sql, dependencies: PAIMON_DEPENDENCIES } });
      assert.doesNotMatch(output, /incompatible|approveStateLoss/);
      pipeline.send();
      await eventually("every record", async () => (await paimonRows(warehouse, "copied")).length >= pipeline.sent);
      assertEachOnce(await paimonRows(warehouse, "copied"), pipeline.sent);
    };
    try {
      for (const parallelism of [1, 2, 1]) await hasEachOnceWith(parallelism);
    } finally {
      succeeded(await stack.destroy());
    }
  });
});
