import assert from "node:assert/strict";
import fc from "fast-check";
import { formatFinding } from "../../../provider/finding";
import { inspect, type Surveyed } from "../../../provider/warehouse/inspection";
import { Naming } from "../../../provider/warehouse/naming";
import type { Rule } from "../../../sdk";

type Table = string | Record<string, string>;

/** A table given as text is a topic of that name. */
function job(name: string, reads: Table[], writes: Table[]): Surveyed {
  const tableOf = (use: string) => (table: Table) => ({
    use,
    line: 3,
    primaryKey: [],
    path: ["c", "d", typeof table === "string" ? table : "t"],
    options: typeof table === "string" ? topic(table) : table,
  });
  const plan: any = { tables: [...reads.map(tableOf("source")), ...writes.map(tableOf("sink"))] };
  return { name, file: `sql/${name}.sql`, planned: { text: "SELECT", plan } };
}

function topic(name: string, servers = "a:1"): Record<string, string> {
  return { connector: "kafka", topic: name, "properties.bootstrap.servers": servers };
}

function run(jobs: Surveyed[], naming = new Naming(), rules: Record<string, Rule> = {}) {
  const { steps, findings, cycles } = inspect(jobs, { naming, rules, unknownValue: "unknown" });
  return { steps, cycles, lines: [...findings.values()].flat().map(formatFinding) };
}

describe("a warehouse's order", () => {
  it("puts writers before readers, and the rest by layer", () => {
    const { steps, lines } = run([
      job("ads_alone_di", ["x"], []),
      job("dwd_a_di", ["middle"], ["end"]),
      job("dwd_z_di", ["start"], ["middle"]),
      job("ods_alone_di", ["y"], []),
    ]);
    assert.deepEqual(lines, []);
    assert.deepEqual(
      steps.map(({ name, after }) => [name, ...after]),
      [["ods_alone_di"], ["dwd_z_di"], ["dwd_a_di", "dwd_z_di"], ["ads_alone_di"]],
    );
  });

  const files = (path: string) => ({ connector: "filesystem", path });
  const jdbc = (url: string) => ({ connector: "jdbc", url, "table-name": "t" });
  const pattern = (text: string) => ({
    connector: "kafka",
    "topic-pattern": text,
    "properties.bootstrap.servers": "a:1",
  });
  const pairs: [string, Table, Table, boolean][] = [
    ["one of several topics", "b", topic("a;b"), true],
    ["a topic pattern", "orders-eu", pattern("orders-.*"), true],
    ["a pattern that matches a part only", "my-orders-eu", pattern("orders-.*"), false],
    ["another list of the same brokers", topic("t", "a:1,b:1"), topic("t", "b:1"), true],
    ["the same topic on another cluster", topic("t", "a:1"), topic("t", "b:1"), false],
    ["a folder above the one written", files("s3a://lake/t/day=1"), files("s3://lake/t/"), true],
    ["a folder whose name only starts alike", files("/lake/t2"), files("/lake/t"), false],
    [
      "a database table under other tuning",
      jdbc("jdbc:postgresql://h/d?ssl=true"),
      jdbc("jdbc:postgresql://h/d"),
      true,
    ],
    ["topics whose names a preview does not know", "unknown", "unknown", false],
  ];
  for (const [title, written, read, linked] of pairs) {
    it(`${linked ? "follows" : "does not follow"} ${title}`, () => {
      const { steps } = run([job("dwd_a_di", [read], []), job("dwd_z_di", [], [written])]);
      assert.deepEqual(steps.find(({ name }) => name === "dwd_a_di")!.after, linked ? ["dwd_z_di"] : []);
    });
  }

  it("names a cycle, and takes no job that reads its own output for one", () => {
    const { cycles } = run([
      job("dwd_a_di", ["z"], ["x"]),
      job("dwd_b_di", ["x"], ["y"]),
      job("dwd_c_di", ["y"], ["z"]),
      job("dwd_self_di", ["s", "x"], ["s"]),
    ]);
    assert.deepEqual(cycles.map(formatFinding), [
      "sql/dwd_a_di.sql: cycle: None of these jobs can deploy first: dwd_a_di writes topic x, which dwd_b_di reads; " +
        "dwd_b_di writes topic y, which dwd_c_di reads; dwd_c_di writes topic z, which dwd_a_di reads. " +
        "Join them in one script, or break the loop.",
    ]);
  });

  it("never lets layers contradict lineage", () => {
    const shapes = fc.array(fc.tuple(fc.constantFrom("ods", "dwd", "ads", "none"), fc.array(fc.nat(20))), {
      maxLength: 12,
    });
    const property = fc.property(shapes, (shape) => {
      const jobs = shape.map(([layer, reads], at) =>
        job(`${layer}_${at}_di`, reads.filter((each) => each < at).map(String), [String(at)]),
      );
      const { steps, cycles } = run(jobs.reverse());
      assert.deepEqual([cycles, steps.length], [[], jobs.length]);
      for (const [at, { after, stage }] of steps.entries()) {
        for (const writer of after) assert.ok(steps.slice(0, at).find(({ name }) => name === writer)!.stage <= stage);
      }
    });
    fc.assert(property, { seed: 7 });
  });
});

describe("a warehouse's rules", () => {
  it("refuses a read from a later layer, by its writer or else by the table's name", () => {
    const { lines } = run([
      job("dwd_a_di", ["totals", "ads_report", "ods_in", "dwd_peer"], []),
      job("dws_b_1d", [], ["totals"]),
    ]);
    assert.deepEqual(lines, [
      "sql/dwd_a_di.sql:3:1: layer-order: totals is written by dws_b_1d, which is in layer dws. A job in dwd may not read from a later layer.",
      "sql/dwd_a_di.sql:3:1: layer-order: ads_report is in layer ads. A job in dwd may not read from a later layer.",
    ]);
  });

  it("checks names, also of a file that does not plan", () => {
    const names = ["dwd_orders_di", "dws_订单_region_1d", "dwd_orders", "tmp_orders_di", "dwd_a b_di"];
    const { lines } = run(names.map((name) => ({ name, file: `sql/${name}.sql` })));
    assert.deepEqual(
      lines.map((line) => line.split(": file-name: ")[0]),
      ["sql/dwd_orders.sql", "sql/tmp_orders_di.sql", "sql/dwd_a b_di.sql"],
    );
    assert.match(
      lines[0]!,
      /\{layer\}_\{business\}_\{suffix\}\.sql, where the layer is one of ods, dim, dwd, dws, ads/,
    );
  });

  it("takes another template, a regular expression, or no naming rule", () => {
    const layers = ["bronze", "gold"];
    for (const rule of ["{business}.{layer}.sql", /^\w+\.(?<layer>\w+)\.sql$/g]) {
      const naming = new Naming(rule, layers);
      assert.equal(naming.objection("sales.gold.sql"), undefined);
      assert.equal(naming.layerOf("sales.gold.sql"), "gold");
      assert.match(naming.objection("salesXgold.sql")!, /does not follow/);
    }
    assert.equal(new Naming(false, layers).objection("any thing.sql"), undefined);
    assert.equal(new Naming(false, layers).layerOf("GOLD_sales.sql"), "gold");
  });

  it("runs a team's own rules, and reports one that fails", () => {
    const { lines } = run([job("ads_a_1d", ["in"], ["out"])], new Naming(), {
      silent: () => undefined,
      text: ({ layer, text }, { reads, writes }) => `${layer} ${text} ${reads[0]!.name} ${writes[0]!.name}`,
      several: () => [{ message: "first", line: 2 }, "second"],
      broken: () => assert.fail("no such field"),
      late: (async () => "too late") as any,
    });
    assert.deepEqual(lines, [
      "sql/ads_a_1d.sql: text: ads SELECT topic in topic out",
      "sql/ads_a_1d.sql:2:1: several: first",
      "sql/ads_a_1d.sql: several: second",
      "sql/ads_a_1d.sql: broken: The rule failed: no such field",
      "sql/ads_a_1d.sql: late: The rule failed: it must return text or { message, line }, and no promise",
    ]);
  });
});
