import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { bootstrapJar, flinkClassPath } from "../../../provider/jvm/flink";
import { javaOptions, javaProgram } from "../../../provider/jvm/java";
import { jobStack } from "../../support/jobs";
import { outputOf, temporaryFolder } from "../../support/processes";
import { failed } from "../../support/pulumi";
import { OLDEST_FLINK } from "../../support/versions";

describe("a batch script of several statements", () => {
  let folder: string;
  beforeEach(() => (folder = temporaryFolder("steps")));

  const table = (name: string) =>
    `CREATE TABLE \`${name}\` (n INT) WITH ('connector' = 'filesystem', 'path' = '${folder}/${name}', 'format' = 'csv');`;
  const script = () => `SET 'execution.runtime-mode' = 'batch'; SET 'restart-strategy.type' = 'none';
    SET 'parallelism.default' = '1'; ${["first", "second", "third", "extra"].map(table).join("\n")}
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
  const addExtra = () => {
    mkdirSync(path.join(folder, "extra"));
    writeFileSync(path.join(folder, "extra", "rows.csv"), "5\n");
  };
  const assertComplete = () => assert.deepEqual(["first", "second", "third"].map(rows), [[1, 2], [5, 10, 20], [35]]);

  it("runs in order under the launcher", async () => {
    addExtra();
    const classPath = [...(await flinkClassPath({ version: OLDEST_FLINK })), bootstrapJar()];
    const onLoopback = ["rest", "jobmanager", "taskmanager"].map(
      (part) => `SET '${part}.bind-${part === "rest" ? "address" : "host"}' = '127.0.0.1';`,
    );
    const main = ["flinksql.launcher.Bootstrap", "--script", onLoopback.join("") + script()];
    await outputOf(javaProgram(), ["-XX:TieredStopAtLevel=1", ...javaOptions(classPath), ...main]);
    assertComplete();
  });

  it("is deployed in order, and after a failure repeats no step that has finished [extended]", async () => {
    const jobs = { load: { sql: script() } };
    const stack = await jobStack({ project: "steps" });
    try {
      // The second step has no folder to read yet.
      assert.match(failed(await stack.declare(jobs).up()).output, /step 2 of 3/);
      assert.deepEqual(rows("first"), [1, 2]);
      addExtra();
      await stack.deploy(jobs);
      assertComplete();
      assert.doesNotMatch(await stack.deploy(jobs), /starting job/);
    } finally {
      await stack.destroy();
    }
  });
});
