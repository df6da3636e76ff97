// The checks behind the generated chains have to fail where a table is wrong, and only there.
import assert from "node:assert/strict";
import type { Job, Query, Stage } from "../../support/chains/job";
import { readingsOf } from "../../support/chains/readings";
import { statementsOf } from "../../support/chains/sql";
import { breachOf } from "../../support/differential/promise";
import { changeOf } from "../../support/differential/tables";

const changes = (text: string) => (text.match(/..\[.*?\]/g) ?? []).map((change) => changeOf(`o> ${change}`));

describe("a table held against the promise", () => {
  // The key, what the old job and the new one wrote, what the oracle wrote in the same two spans, and the breach.
  const cases: [string, string[], string, string, string, string, string?][] = [
    ["appended rows stay as the old SQL wrote them", [], "+I[a, 1]", "+I[b, 4]", "+I[a, 2]", "+I[b, 4]"],
    ["a row appended twice", [], "+I[a, 1]", "+I[a, 1] +I[b, 2]", "+I[a, 1]", "+I[b, 2]", "wrong rows appended"],
    ["a row skipped", [], "+I[a, 1]", "", "+I[a, 1]", "+I[b, 2]", "wrong rows appended"],
    ["a total that comes right", ["k"], "+I[a, 1]", "+U[a, 30]", "+I[a, 10]", "+U[a, 30]"],
    ["a key with no change yet", ["k"], "+I[a, 1] +I[b, 1]", "+U[a, 30]", "+I[a, 10] +I[b, 10]", "+U[a, 30]"],
    ["a total that starts again", ["k"], "+I[a, 1]", "+I[a, 2]", "+I[a, 1]", "+U[a, 3]", "wrong rows left"],
    ["a change that never arrives", ["k"], "+I[a, 1]", "", "+I[a, 1]", "+U[a, 3]", "wrong rows left"],
    ["a row that the new SQL lacks", ["k"], "+I[a, 1] +U[a, 2]", "", "", "", "wrong rows left"],
    ["a retraction that fits", [], "+I[a, 1]", "-U[a, 1] +U[a, 3]", "+I[a, 1]", "-U[a, 1] +U[a, 3]"],
    [
      "one that does not",
      [],
      "+I[a, 1]",
      "-U[a, 2] +U[a, 6]",
      "+I[a, 2]",
      "-U[a, 2] +U[a, 6]",
      "took back rows never written",
    ],
  ];
  for (const [title, primaryKey, old, fresh, before, after, expected] of cases) {
    it(title, () => {
      const history = [old, fresh].map((text) => ({
        schema: { columns: ["k", "v"], primaryKey },
        changes: changes(text),
      }));
      assert.equal(breachOf(history, { before: changes(before), after: changes(after) })?.kind, expected);
    });
  }

  it("a retraction finds its own row, among rows from before each of two columns was added", () => {
    const history = [
      { schema: { columns: ["k"], primaryKey: [] }, changes: changes("+I[a]") },
      { schema: { columns: ["k", "v"], primaryKey: [] }, changes: changes("+I[a, 7]") },
      { schema: { columns: ["k", "v", "w"], primaryKey: [] }, changes: changes("-D[a, 7, null]") },
    ];
    const before = changes("+I[a, null, null] +I[a, 7, null]");
    assert.equal(breachOf(history, { before, after: history[2]!.changes }), undefined);
  });
});

describe("the oracle's queries", () => {
  const sum = { name: "m1", fn: "SUM", column: "a" } as const;
  const totals: Stage = { kind: "aggregate", id: "s1", keys: ["k"], calls: [sum] };
  const windows: Stage = { ...totals, window: { kind: "TUMBLE", seconds: 10 } };
  const lastRow: Stage = { kind: "rank", id: "s1", keys: ["k"], order: "ts", descending: true, limit: 1 };
  const ttl = { "table.exec.state.ttl": "1h" };

  function jobOf(stage: Stage, where?: string, options = {}): Job {
    const input = { branches: [{ id: "b1", table: "src", where }] };
    const outputs = [{ name: "k", column: "k" }];
    const query: Query = { table: "o", sink: "plain", text: "STRING", input, stages: [stage], outputs };
    return { options, widened: [], queries: [query], serial: 1 };
  }

  function mentionsTheDeploy(jobs: Job[], migrated = false): boolean {
    const readings = readingsOf(
      "o",
      jobs.map((job) => ({ job, migrated })),
    );
    return readings.some((query) => statementsOf(query, true).includes("p >= 1"));
  }

  it("apply a filter from the rows' arrival only where its effect washes out", () => {
    const filtered = (stage: Stage, options = {}) => [jobOf(stage, undefined, options), jobOf(stage, "a > 1", options)];
    assert.equal(mentionsTheDeploy(filtered(windows)), true);
    assert.equal(mentionsTheDeploy(filtered(lastRow, ttl)), true);
    assert.equal(mentionsTheDeploy(filtered(lastRow)), false);
    assert.equal(mentionsTheDeploy(filtered(totals, ttl)), false);
    assert.equal(mentionsTheDeploy([...filtered(lastRow, ttl), jobOf(lastRow, "a > 1")]), false);
  });

  it("count a new call from the deploy only after an approval", () => {
    const jobs = [jobOf(totals), jobOf({ ...totals, calls: [sum, { ...sum, name: "m2", column: "b" }] })];
    assert.equal(mentionsTheDeploy(jobs, true), true);
    assert.equal(mentionsTheDeploy(jobs, false), false);
  });
});
