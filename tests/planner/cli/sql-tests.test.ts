import assert from "node:assert/strict";
import { packageFile } from "../../../provider/folders";
import { run } from "../../../provider/hosts/cli/test";
import { folderWith } from "../../support/flinksql";

const script = `
CREATE TABLE orders (id INT NOT NULL, amount DECIMAL(4, 2)) WITH ('connector' = 'not-installed');
CREATE TABLE shares (id INT, part INT, noted TIMESTAMP_LTZ(3)) WITH ('connector' = 'not-installed');
INSERT INTO shares SELECT id, 12 / id, NOW() FROM orders;`;

async function failureOf(given: string, expect: string): Promise<string> {
  const file = `tests:\n  - name: t\n    given:\n      ${given}\n    expect:\n      ${expect}\n`;
  const folder = folderWith({ "a.sql": script, "a.test.yaml": file });
  const { ok, text } = await run([`${folder}/a.sql`], {});
  assert.equal(ok, false, text);
  return text!.replaceAll(`${folder}/`, "");
}

describe("flinksql test", () => {
  for (const flinkVersion of ["1.20.3", "2.2.0"]) {
    it(`runs windows, changelogs, lookups, batch and external catalogs on ${flinkVersion}`, async () => {
      const { text } = await run([packageFile("tests", "fixtures", "sql-tests")], { flinkVersion });
      assert.match(text!, /\n5 passed, 0 failed$/);
    });
  }

  it("shows wrong rows as a table of the columns that the test names", async () => {
    const text = await failureOf("orders: [{ id: 2 }, { id: 3 }]", "shares: [{ id: 2, part: 6 }, { id: 3, part: 5 }]");
    assert.deepEqual(text.split("\n"), [
      "FAIL a.test.yaml: t",
      "     shares: 1 expected but missing (-), 1 not expected (+)",
      "       id | part",
      "       2  | 6",
      "     + 3  | 4",
      "     - 3  | 5",
      "",
      "0 passed, 1 failed",
    ]);
  });

  const faults: [string, string, RegExp][] = [
    ["orders: [{ id: 1, amout: 1 }]", "shares: []", /a\.test\.yaml:4:16: invalid-test-row: .* Did you mean 'amount'\?/],
    ["orders: [{ id: 1, amount: 1.005 }]", "shares: []", /'amount' cannot hold "1\.005": that is no DECIMAL\(4, 2\)/],
    ["orders: [{ id: 1, $delete: yes }]", "shares: []", /\$delete is true or false/],
    ["orders: [{ amount: 1 }]", "shares: []", /'id' is NOT NULL/],
    ["orders: []", "shares: [{ part: one }]", /a\.test\.yaml:6:16: invalid-test-row: 'part' cannot hold "one"/],
    [
      "order: []",
      "shares: []",
      /The script reads 'orders'\..*does not read a table 'order'\. Did you mean 'orders'\?/s,
    ],
    ["orders: []", "orders: []", /does not write a table 'orders'/],
    ["orders: [{ id: 0 }]", "shares: []", /a\.test\.yaml:2:5: job-failed: java\.lang\.ArithmeticException: \/ by zero/],
  ];
  for (const [given, expect, message] of faults) {
    it(`fails on ${given} and ${expect}`, async () => assert.match(await failureOf(given, expect), message));
  }
});
