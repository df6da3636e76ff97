import assert from "node:assert/strict";
import { set } from "../support/edits/edit";
import { lastOf, planned } from "../support/edits/plans";
import { mappedByHand, type Hints } from "../support/migrations/by-hand";
import { into, type Types } from "../support/migrations/tables";
import { NEWEST_FLINK, OLDEST_FLINK } from "../support/versions";

const query = (select: string, types?: Types) =>
  into("k STRING, x STRING", `SELECT k, CAST(x AS STRING) FROM (${select})`, types);
const plansOf = (scripts: string[], version = OLDEST_FLINK) => Promise.all(scripts.map((sql) => planned(sql, version)));

describe("state that the jar cannot rewrite", () => {
  async function isRewritable(before: string, after: string, hints?: Hints, version?: string): Promise<boolean> {
    const [old, plan] = await plansOf([before, after], version);
    const keyed = mappedByHand(old!, plan!, hints).filter(({ fresh }) => fresh.state.nature === "keyed");
    assert.notEqual(keyed.length, 0);
    return keyed.every(({ migration }) => migration !== undefined);
  }

  it("a narrower column, in a row or under a call", async () => {
    for (const select of ["SELECT l.k, l.a x FROM l JOIN r ON l.k = r.k", "SELECT k, MAX(a) x FROM l GROUP BY k"]) {
      assert.equal(await isRewritable(query(select), query(select, { a: "BIGINT" })), true);
      assert.equal(await isRewritable(query(select), query(select, { a: "SMALLINT" })), false);
    }
  });

  it("a wider argument that a function keeps in a serializer of its own", async () => {
    const select = "SELECT k, CARDINALITY(ARRAY_AGG(a)) x FROM l GROUP BY k";
    assert.equal(await isRewritable(query(select), query(select)), true);
    assert.equal(await isRewritable(query(select), query(select, { a: "BIGINT" })), false);
  });

  it("a NOT NULL column that old rows lack", async () => {
    const joined = (x: string, types?: Types) => query(`SELECT l.k, ${x} x FROM l JOIN r ON l.k = r.k`, types);
    assert.equal(await isRewritable(joined("l.a"), joined("l.a + r.b", { b: "INT NOT NULL" })), false);
    assert.equal(
      await isRewritable(joined("l.a"), joined("l.a + r.b", { b: "INT NOT NULL" }), { fills: { b: "0" } }),
      true,
    );
  });

  it("a unique key by which a join's old rows need not differ", async () => {
    const joined = (x: string) => query(`SELECT c.k, ${x} x FROM cdc c JOIN r ON c.k = r.k`);
    assert.equal(await isRewritable(joined("c.a + c.id"), joined("c.a")), true);
    assert.equal(await isRewritable(joined("c.a"), joined("c.a + c.id"), { fills: { id: "0" } }), false);
  });

  it("a call that a bounded frame would have take back stored rows", async () => {
    const over = (x: string) =>
      query(
        `SELECT k, ${x} x FROM l WINDOW w AS (PARTITION BY k ORDER BY ts ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)`,
      );
    const hints = { calls: [[0, null]] };
    assert.equal(await isRewritable(over("MAX(a) OVER w"), over("MAX(a) OVER w + MIN(a) OVER w"), hints), false);
  });

  it("accumulators that must now take rows back", async () => {
    const totals = (table: string) => query(`SELECT k, SUM(a) x FROM ${table} GROUP BY k`);
    assert.equal(await isRewritable(totals("l"), totals("cdc")), false);
  });

  it("asynchronous state", async () => {
    const sql = query("SELECT k, SUM(a) x FROM l GROUP BY k");
    const async = set({ "table.exec.async-state.enabled": true }, sql);
    assert.equal(await isRewritable(sql, sql, {}, NEWEST_FLINK), true);
    assert.equal(await isRewritable(async, async, {}, NEWEST_FLINK), false);
  });
});

describe("a migration that the jar could carry out, and that would give wrong rows", () => {
  const pairs = (list: string, from: string) =>
    into(list.replace(/\w\.(\w)/g, "$1 INT"), `SELECT ${list} FROM ${from}`);
  const within = "r ON l.k = r.k AND r.ts BETWEEN l.ts AND l.ts + INTERVAL '1' MINUTE";
  const sums = (list: string) =>
    into(`k STRING, ${list.replace(/\w+\((\w)\)/g, "$1 BIGINT")}`, `SELECT k, ${list} FROM cdc GROUP BY k`);
  const unsound = {
    "a new SUM over updating rows": [sums("SUM(a)"), sums("SUM(a), SUM(b)")],
    "a new MAX over updating rows": [sums("SUM(a)"), sums("SUM(a), MAX(b)")],
    "a null where a source will take back the whole row": ["c.a", "c.a, c.b"].map((list) =>
      pairs(list, "cdc c JOIN r ON c.k = r.k"),
    ),
    "INNER to LEFT": ["", "LEFT"].map((type) => pairs("l.a, r.b", `l ${type} JOIN r ON l.k = r.k`)),
    "INNER to LEFT in an interval join": ["", "LEFT"].map((type) => pairs("l.a, r.b", `l ${type} JOIN ${within}`)),
  };

  for (const [name, scripts] of Object.entries(unsound)) {
    it(`is not offered for ${name}`, async () => {
      const { state, choices, text } = lastOf(await plansOf(scripts));
      assert.ok(state === "lost" && !choices.includes("migrate"), text);
    });
  }
});
