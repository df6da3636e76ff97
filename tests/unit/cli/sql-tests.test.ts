import assert from "node:assert/strict";
import { diffRows, formatRowDiff } from "../../../provider/hosts/cli/sql-tests/row-diff";
import { parseTestFile, type TestFile } from "../../../provider/hosts/cli/sql-tests/test-file";
import { type Finding, formatFinding } from "../../../provider/finding";

const parse = (text: string) => parseTestFile({ name: "a.test.yaml", text });
const withRow = (row: string) => `tests:\n  - name: 1\n    expect:\n      t:\n        - ${row}\n`;

describe("a SQL test's file", () => {
  it("keeps scalars as they are written, whatever the line endings", () => {
    const text = withRow("{ a: 9007199254740993, b: 007, c: 1.50, d: null, e: 'null', f: [True], g: no }");
    const values = { a: "9007199254740993", b: "007", c: "1.50", d: null, e: "null", f: ["True"], g: "no" };
    for (const variant of [text, text.replaceAll("\n", "\r\n")]) {
      assert.deepEqual((parse(variant) as TestFile).tests[0]!.expect[0]!.rows, [{ values, line: 5, column: 11 }]);
    }
  });

  const faults: [string, RegExp][] = [
    ["", /^a\.test\.yaml:1:1: invalid-test-file: The file: /],
    [withRow("{ a: 1, a: 2 }"), /:5:19: invalid-test-file: Map keys must be unique/],
    [withRow("{ a: *b }"), /:5:16: invalid-test-file: \*b refers to no anchor/],
    [withRow("{ <<: 1 }"), /:1:1: invalid-test-file: Merge sources must be maps/],
    [withRow("[1, 2]"), /:5:11: invalid-test-file: tests\.0\.expect\.t\.0: /],
    [`${withRow("{}")}    gven: {}\n`, /:2:5: invalid-test-file: tests\.0: Unrecognized key: "gven"/],
    ["tests: [{ name: a, expect: {} }]", /Name a table, or the test could not fail/],
  ];
  for (const [text, expected] of faults) {
    it(`refuses ${JSON.stringify(text.slice(-30))} at its place`, () => {
      assert.match((parse(text) as Finding[]).map(formatFinding).join("\n"), expected);
    });
  }
});

describe("a table diff", () => {
  it("counts repeats, ignores order, and shows what would not be seen", () => {
    const expected = [
      ["b", "10"],
      ["a", "1"],
      ["a", "1"],
      ["c", null],
    ];
    const actual = [
      ["a", "1"],
      ["c", "NULL"],
      ["b", "10"],
      ["北京 ", ""],
    ];
    assert.deepEqual(formatRowDiff(diffRows({ table: "t", columns: ["key", "n"], expected, actual })), [
      "t: 2 expected but missing (-), 2 not expected (+)",
      "  key     | n",
      '+ "北京 " | ""',
      "  a       | 1",
      "- a       | 1",
      "  b       | 10",
      '+ c       | "NULL"',
      "- c       | NULL",
    ]);
  });
});
