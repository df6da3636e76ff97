import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { randomUUID } from "node:crypto";
import { cacheFolder } from "../../provider/folders";
import { openPlanner } from "../../provider/planner";
import { cacheKey } from "../../provider/planner/cache";
import { chooseFlink } from "../../provider/jvm/flink";
import type { PlanRequest } from "../../provider/planner/protocol";
import { compiledJar } from "../support/compiled-jar";

/** A request that no cache has seen. */
function request(query = "n", header = ""): PlanRequest {
  const text = `${header} CREATE TABLE s (n INT) WITH ('connector' = 'datagen'); CREATE TABLE o (n INT) WITH ('connector' = 'print');
INSERT INTO o SELECT ${query} FROM s -- ${randomUUID()}`;
  return { script: { name: "job.sql", text } };
}

describe("a planner that fails", () => {
  const callingFunctionThat = async (statement: string): Promise<PlanRequest> => {
    const source = `public class Bad extends org.apache.flink.table.functions.ScalarFunction {
      public Bad() throws Exception { ${statement} }
      public Integer eval(Integer n) { return n; } }`;
    return {
      ...request("bad(n)", "CREATE TEMPORARY FUNCTION bad AS 'Bad';"),
      dependencies: [await compiledJar("bad.jar", { Bad: source })],
    };
  };
  const isReplaced = async () => assert((await openPlanner().ask("plan", request())).plan);

  it("by crashing gives a clear error, and is replaced", async () => {
    await assert.rejects(
      openPlanner().ask("plan", await callingFunctionThat("Runtime.getRuntime().halt(7);")),
      /ended unexpectedly \(exit status 7\)/,
    );
    await isReplaced();
  });

  it("by hanging gives a clear error, and is replaced", async () => {
    const hanging = await callingFunctionThat("Thread.sleep(Long.MAX_VALUE);");
    process.env.FLINKSQL_PLANNER_TIMEOUT = "1";
    const answer = openPlanner()
      .ask("plan", hanging)
      .finally(() => delete process.env.FLINKSQL_PLANNER_TIMEOUT);
    await assert.rejects(answer, /gave no answer in 1 s/);
    await isReplaced();
  });
});

describe("the plan cache", () => {
  const keyOf = (each: PlanRequest, version?: string) => cacheKey(chooseFlink(version), "plan", each);

  it("has another key for each change that can change a plan, and none for a secret's value", async () => {
    const base = { ...request(), secrets: { a: "one" } };
    const source = { name: "file.json", text: "{}" };
    const changes: Partial<PlanRequest>[] = [
      {},
      request(),
      { catalog: source },
      { catalog: { ...source, text: "{ }" } },
      { resources: source },
      { resourceBindings: { 0: "1_source" } },
      { dependencies: [{ name: "a.jar", path: "/a.jar", digest: "1" }] },
      { dependencies: [{ name: "a.jar", path: "/a.jar", digest: "2" }] },
      { variables: { a: "1" } },
      { defaults: { a: "1" } },
      { config: { a: "1" } },
      { secrets: { b: "one" } },
      { secrets: { a: null } },
      { appliedStatements: ["1"] },
      { upgrade: true },
    ];
    const keys = [
      ...(await Promise.all(changes.map((change) => keyOf({ ...base, ...change })))),
      await keyOf(base, "2.3.0"),
    ];
    assert.equal(new Set(keys).size, keys.length);
    assert.equal(await keyOf({ ...base, secrets: { a: "two" } }), keys[0]);
  });

  it("gives the right plan after concurrent writes, and when its file is cut short or altered", async () => {
    const same = request();
    const [expected, ...others] = await Promise.all([1, 2, 3].map(() => openPlanner().ask("plan", same)));
    assert.deepEqual(others, [expected, expected]);
    const key = await keyOf(same);
    assert.deepEqual(
      readdirSync(cacheFolder("plans", key.slice(0, 2))).filter((name) => name.startsWith(key)),
      [key],
    );

    const file = cacheFolder("plans", key.slice(0, 2), key);
    const whole = readFileSync(file, "utf8");
    for (const damaged of [whole.slice(0, -20), whole.replace('"parallelism":1', '"parallelism":9'), ""]) {
      assert.notEqual(damaged, whole);
      writeFileSync(file, damaged);
      assert.deepEqual(await openPlanner().ask("plan", same), expected);
    }
  });
});
