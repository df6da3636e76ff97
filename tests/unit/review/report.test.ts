import assert from "node:assert/strict";
import type { Review } from "../../../provider/engine/review";
import { readPreview } from "../../../provider/hosts/cli/preview";
import { writeReport } from "../../../provider/review/report";

const urn = (name: string) =>
  `urn:pulumi:prod::p::flinksql:index:Warehouse$pulumi-nodejs:dynamic/flink:SqlScript::${name}`;
const report = (output: object) => writeReport(readPreview(JSON.stringify(output)));

const review: Review = {
  version: 1,
  action: "upgrade",
  release: "abc",
  verdicts: [{ verdict: "kept", operator: "Agg", holds: "aggregates", causes: [], needsApproval: false }],
  tables: [],
  totals: { before: "1 slot", after: "2 slots" },
  findings: [{ severity: "warning", code: "unbounded-state", message: "It grows.", file: "a.sql", line: 2 }],
  catalogChanges: [],
  changedEntries: [],
  diff: { operators: [{ label: "Agg", change: "changed", changes: ["parallelism: 1 => 2"] }], edges: [] },
};
const update = (name: string, changes: Partial<Review> = {}) => ({
  op: "update",
  urn: urn(name),
  newState: { inputs: { revision: "1", __review: JSON.stringify({ ...review, ...changes }) } },
});

describe("the report", () => {
  it("gives each job a row, with refusals and losses first", () => {
    const lost = [{ ...review.verdicts[0]!, verdict: "incompatible" as const, needsApproval: true }];
    const text = report({
      steps: [
        update("a"),
        { op: "same", urn: urn("b") },
        { op: "delete", urn: urn("c") },
        { op: "update", urn: urn("d"), newState: { inputs: { revision: "1" } } },
        { op: "create", urn: urn("e"), newState: { inputs: {} } },
        update("y", { verdicts: lost }),
      ],
      diagnostics: [{ urn: urn("z"), severity: "error", message: "<{%reset%}>\u001b[1mz.sql:1:2: syntax: No.\n" }],
    });
    assert.deepEqual(text.match(/^\| `.*/gm), [
      "| `z` | **is refused** |  |  |",
      "| `y` | stops with a savepoint and restarts from it | **lost, as approved**: 1 incompatible | 1 slot → 2 slots |",
      "| `a` | stops with a savepoint and restarts from it | 1 kept | 1 slot → 2 slots |",
      "| `c` | stops with a savepoint, and is removed |  |  |",
      "| `d` | is recorded anew, and does not restart |  |  |",
      "| `e` | depends on values that only the update will know |  |  |",
    ]);
    assert.match(text, /^## Flink SQL preview of `prod`\n\n\*\*The preview failed/);
    assert.match(text, /### `z`\n\n```text\nz\.sql:1:2: syntax: No\.\n```/);
    assert.match(text, /### `a`.*kept: Agg.*a\.sql:2: unbounded-state.*parallelism: 1 => 2.*```mermaid\nflowchart TD/s);
  });

  it("fits a comment however many jobs change, and ends no block half way", () => {
    for (const count of [150, 2000]) {
      const text = report({ steps: Array.from({ length: count }, (_, at) => update(`job${at}`)) });
      assert.ok(text.length < 65_536);
      assert.equal(text.match(/^```/gm)!.length % 2, 0);
      assert.match(text, new RegExp(`${count} jobs change.*\`job0\`.*Shortened to fit`, "s"));
    }
  });

  it("takes nothing else for a preview without changes", () => {
    assert.match(report({ steps: [{ op: "same", urn: urn("a") }] }), /No job changes\./);
    assert.throws(() => readPreview(""), /Pulumi printed nothing/);
    for (const text of ["Previewing update (dev):", "{}", "[]"])
      assert.throws(() => readPreview(text), /This is not what/);
  });
});
