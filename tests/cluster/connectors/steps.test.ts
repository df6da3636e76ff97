import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { jobStack } from "../../support/jobs";
import { temporaryFolder } from "../../support/processes";
import { failed } from "../../support/pulumi";

describe("a batch script of several statements", () => {
  it("runs them in order, and after a failure repeats none that has finished", async () => {
    const folder = temporaryFolder("steps");
    const tables = ["first", "second", "third", "extra"].map(
      (name) =>
        `CREATE TABLE \`${name}\` (n INT) WITH ('connector' = 'filesystem', 'path' = '${folder}/${name}', 'format' = 'csv');`,
    );
    const sql = `SET 'execution.runtime-mode' = 'batch'; SET 'restart-strategy.type' = 'none'; ${tables.join("\n")}
      INSERT INTO \`first\` VALUES (1), (2);
      EXECUTE STATEMENT SET BEGIN
        INSERT INTO \`second\` SELECT n * 10 FROM \`first\`;
        INSERT INTO \`second\` SELECT n FROM extra;
      END;
      INSERT INTO third SELECT SUM(n) FROM \`second\`;`;
    const rows = (name: string) =>
      readdirSync(path.join(folder, name))
        .filter((file) => file.startsWith("part-"))
        .flatMap((file) =>
          readFileSync(path.join(folder, name, file), "utf8")
            .trim()
            .split("\n")
            .map(Number),
        )
        .sort((a, b) => a - b);
    const stack = await jobStack({ project: "steps" });
    try {
      // The second step has no folder to read yet.
      assert.match(failed(await stack.declare({ load: { sql } }).up()).output, /step 2 of 3/);
      assert.deepEqual(rows("first"), [1, 2]);

      mkdirSync(path.join(folder, "extra"));
      writeFileSync(path.join(folder, "extra", "rows.csv"), "5\n");
      await stack.deploy({ load: { sql } });
      assert.deepEqual([rows("first"), rows("second"), rows("third")], [[1, 2], [5, 10, 20], [35]]);
      assert.doesNotMatch(await stack.deploy({ load: { sql } }), /starting job/);
    } finally {
      await stack.destroy();
    }
  });
});
