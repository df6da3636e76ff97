import assert from "node:assert/strict";
import { loggingTo } from "../../../provider/progress";
import { lifecycles } from "../../../provider/hosts/pulumi/resources";
import { temporaryFolder } from "../../support/processes";

describe("checking a first deploy", () => {
  const JOB = `CREATE TABLE s (k INT) WITH ('connector' = 'datagen'); CREATE TABLE o (n BIGINT) WITH ('connector' = 'print');
INSERT INTO o SELECT COUNT(*) FROM s GROUP BY k`;
  const told: string[] = [];
  const check = (args: object) => {
    const news = {
      sql: JOB,
      artifacts: temporaryFolder("store"),
      ...args,
      __origin: { project: "p", stack: "s", name: "job" },
    };
    return loggingTo(
      (line) => told.push(line),
      () => lifecycles.SqlScript.check({}, news),
    );
  };
  beforeEach(() => told.splice(0));

  it("refuses Flink's own restore option, also under its older name", () =>
    assert.rejects(
      check({ sql: `SET execution.savepoint.path = file:///old;\n${JOB}` }),
      /:1:5: invalid-option: .*restoreFrom/,
    ));

  it("refuses a savepoint that the job did not write", () =>
    assert.rejects(check({ restoreFrom: "file:///savepoint-123456-abc" }), /no run of 'p\/s\/job' wrote/));

  it("takes a promoted release and no other", async () => {
    const { release } = await check({});
    assert.equal((await check({ promotedReleases: [release] })).release, release);
    await assert.rejects(check({ promotedReleases: ["other"] }), /has not been promoted/);
  });

  it("warns of a lint, and silences it or fails as it is told", async () => {
    await check({ lint: { "unbounded-state": "off" } });
    assert.doesNotMatch(told.join(), /unbounded-state/);
    await check({});
    assert.match(told.join(), /job: warning: .*unbounded-state/);
    await assert.rejects(check({ lint: { "unbounded-state": "error" } }), /unbounded-state/);
  });
});
