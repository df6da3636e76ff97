import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolveDependencies } from "../../../provider/bundle/dependencies";
import { packageFile } from "../../../provider/folders";
import { WEIGHTS, type Code } from "../../../provider/verdicts/causes";
import { planned, upgrade } from "../../support/edits/plans";
import { OLDEST_FLINK } from "../../support/versions";

const page = readFileSync(packageFile("docs", "state.md"), "utf8");
const tables = /^```sql\n(.*?)^```/ms.exec(page)![1]!;
const entries = [...page.matchAll(/^### `(.+?)`\n\n```diff\n(.*?)^```/gms)];

/** Flink 2.3 has no Kafka connector of its own, and plans with the one for 2.2. */
const connectors = (version: string) =>
  version === OLDEST_FLINK
    ? ["flink-connector-kafka:3.4.0-1.20", "flink-connector-jdbc:3.3.0-1.20"]
        .map((name) => `maven:org.apache.flink:${name}`)
        .concat("maven:org.postgresql:postgresql:42.7.7")
    : ["maven:org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2"];

async function planOf(diff: string, without: string) {
  const lines = diff.split("\n").flatMap((line) => (line.startsWith(without) ? [] : [line.slice(2)]));
  const version = /-- on Flink (\S+)/.exec(lines.join("\n"))?.[1] ?? OLDEST_FLINK;
  return planned(tables + lines.join("\n"), version, { dependencies: await resolveDependencies(connectors(version)) });
}

describe("the manual's verdicts", () => {
  it("has an entry for each code", () => {
    assert.deepEqual(entries.map(([, code]) => code).sort(), Object.keys(WEIGHTS).sort());
  });

  for (const [, code, diff] of entries) {
    it(`gives ${code} for its example`, async () => {
      const { codes, state, needsApproval, text } = upgrade(await planOf(diff!, "+"), await planOf(diff!, "-"));
      const weight = WEIGHTS[code as Code];
      assert.ok(codes.includes(code as Code), text);
      assert.equal(state === "lost", weight === "loss", text);
      if (code !== "off-upstream") assert.equal(needsApproval, weight !== "note" && weight !== "exact", text);
    });
  }
});
