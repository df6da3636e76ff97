import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { packageFile } from "../../../provider/folders";
import { trace } from "../../../provider/plan/meaning/trace";
import type { Plan } from "../../../provider/plan/model";
import { compareState } from "../../../provider/verdicts/compare";
import type { Deployed } from "../../../provider/verdicts/edit";
import {
  aggregatesToMute,
  aggregatesToResume,
  judgeRebuild,
  OBSTACLES,
  sinksWithOtherKeys,
} from "../../../provider/verdicts/rebuild";
import { newColumnsOf } from "../../../provider/verdicts/rebuild/columns";
import { formatCause, formatChoice } from "../../../provider/verdicts/wording";
import everyday from "../../support/edits/everyday-edits.json";
import { firstDeploy, planned, upgrade } from "../../support/edits/plans";

const FILES = "'connector' = 'filesystem', 'path' = '/data/s', 'format' = 'json'";
const WATCHED = `${FILES}, 'source.monitor-interval' = '1s'`;
const PRINT = "'connector' = 'print'";
const KEY = ", PRIMARY KEY (k) NOT ENFORCED";
const SUM = "SELECT k, SUM(a) FROM s GROUP BY k";
const tumble = (size: number, time = "ts") =>
  `SELECT k, SUM(a) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(${time}), INTERVAL '${size}' SECOND)) GROUP BY k, window_start, window_end`;

function job({
  query = SUM,
  source = WATCHED,
  sink = PRINT,
  key = KEY,
  delay = 1,
  more = "",
  columns = "",
} = {}): Promise<Plan> {
  return planned(`${more}
    CREATE TABLE s (k INT, a INT, b INT, ${columns} ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '${delay}' SECOND) WITH (${source});
    CREATE TABLE o (k INT, t BIGINT${key}) WITH (${sink});
    INSERT INTO o ${query};`);
}
type Job = NonNullable<Parameters<typeof job>[0]>;

async function obstacles(both: Job, edit: Job = {}): Promise<string[]> {
  const { obstacles } = judgeRebuild(firstDeploy(await job(both)), await job({ ...both, ...edit }));
  return obstacles.map(({ code }) => code);
}

describe("whether a rebuild is on offer", () => {
  const THREE = "SET 'parallelism.default' = '3';";
  const OUT = "'connector' = 'filesystem', 'path' = '/data/o', 'format' = 'debezium-json'";
  const APPENDING = { query: "SELECT k, a FROM s", key: "" };
  const DIMENSION = `CREATE TABLE d (k INT) WITH (${FILES.replace("/s", "/d")});`;
  const JOINED = "SELECT s.k, SUM(a) FROM s JOIN d ON s.k = d.k GROUP BY s.k";
  const OTHER = `CREATE TABLE p (k INT) WITH (${PRINT});`;
  const cases: [string, string[], Job, Job?][] = [
    ["totals", [], {}],
    ["totals in three tasks", [], { more: THREE }],
    ["windows into a table without a key", [], { query: tumble(5), key: "" }, { query: tumble(7) }],
    ["the time of writing in a column", [], { query: "SELECT k, SUM(a) + UNIX_TIMESTAMP() FROM s GROUP BY k" }],
    ["a folder that is read once", ["ends"], { source: FILES }],
    ["a generator", ["source"], { source: "'connector' = 'datagen'" }],
    ["last values in three tasks", [], { more: THREE, query: "SELECT k, LAST_VALUE(a) FROM s GROUP BY k" }],
    ["windows over files in three tasks", [], { more: THREE, query: tumble(5) }],
    ["rows appended by three tasks", [], { ...APPENDING, more: THREE }],
    ["rows appended by three tasks, and then by one", ["file-order"], { ...APPENDING, more: THREE }, { more: "" }],
    ["a join with a folder that is read once", [], { more: DIMENSION, query: JOINED }],
    ["a join with a list", [], { query: JOINED.replace("JOIN d", "JOIN (VALUES (1), (2)) AS d (k)") }],
    ["a list on its own", ["ends"], { more: `${OTHER} INSERT INTO p VALUES (1);` }],
    ["the clock in rows that are appended", [], { query: "SELECT k, a FROM s WHERE ts < LOCALTIMESTAMP", key: "" }],
    ["a new table to append to", [], {}, { more: OTHER, query: `${SUM}; INSERT INTO p SELECT k FROM s` }],
    ["another table to append to", ["no-cut"], { ...APPENDING, sink: OUT }, { sink: OUT.replace("/o", "/p") }],
    [
      "two queries that append to one table",
      [],
      { key: "", query: `${APPENDING.query}; INSERT INTO o SELECT -k, b FROM s` },
    ],
    ["windows of processing time", ["clock"], { query: tumble(5, "pt") }],
    ["a filter on the clock", ["clock"], { query: "SELECT k, SUM(a) FROM s WHERE ts > LOCALTIMESTAMP GROUP BY k" }],
    ["a key by chance", ["clock"], { query: "SELECT RAND_INTEGER(9), a FROM s" }],
    ["appended rows", [], { query: "SELECT k, a FROM s", key: "" }],
    [
      "appended rows from another source",
      ["no-cut"],
      { query: "SELECT k, a FROM s", key: "" },
      { source: WATCHED.replace("/s", "/t") },
    ],
    [
      "appended rows that wait for event time",
      ["no-cut"],
      { query: "SELECT k, SUM(a) OVER (ORDER BY ts) FROM s", key: "" },
    ],
    ["windows where rows were appended", ["no-cut"], { query: "SELECT k, a FROM s", key: "" }, { query: tumble(5) }],
    ["totals without a key", ["no-key"], { key: "" }],
    ["a change log in files", ["merges-rows"], { sink: OUT }],
    ["windows into files", [], { query: tumble(5), key: "", sink: OUT }],
    [
      "files in another format",
      ["open-files"],
      { ...APPENDING, sink: OUT },
      { sink: OUT.replace("debezium-json", "csv") },
    ],
    ["windows under another watermark", ["watermark-changed"], { query: tumble(5), key: "" }, { delay: 9 }],
    ["a key of columns that a printed table had", [], {}, { key: ", PRIMARY KEY (k, t) NOT ENFORCED" }],
    ["a key for a table that had none", [], { key: "" }, { key: KEY }],
    [
      "a key with a new column",
      ["key-changed"],
      {},
      { key: ", b INT, PRIMARY KEY (k, b) NOT ENFORCED", query: "SELECT k, SUM(a), b FROM s GROUP BY k, b" },
    ],
    ["two queries into one table", ["several-writers"], { query: `${SUM}; INSERT INTO o SELECT -k, a FROM s` }],
    ["a job that feeds itself", ["reads-own-table"], { query: "SELECT k, a FROM s", key: "", sink: FILES }],
  ];
  for (const [name, expected, both, edit] of cases) {
    it(`${name}: ${expected[0] ?? "yes"}`, async () => assert.deepEqual(await obstacles(both, edit), expected));
  }

  it("runs the old SQL too only where it may give other keys", async () => {
    const runsOld = async (before: string, after: string, fromTime = false) =>
      sinksWithOtherKeys(await job({ query: before }), await job({ query: after }), fromTime).length > 0;
    const net = SUM.replace("(a)", "(a - b)");
    assert.deepEqual([await runsOld(SUM, net), await runsOld(tumble(5), tumble(5))], [false, false]);
    const having = " HAVING SUM(a) > 3";
    for (const [before, after] of [
      [SUM, SUM.replace("GROUP", "WHERE b > 0 GROUP")],
      [SUM, "SELECT b, SUM(a) FROM s GROUP BY b"],
      [SUM, "SELECT k + 1, SUM(a) FROM s GROUP BY k"],
      [SUM + having, SUM + having.replace("(a)", "(b)")],
      [tumble(5), tumble(7)],
    ]) {
      assert(await runsOld(before!, after!), after);
    }
    assert(await runsOld(SUM, net, true));
  });

  describe("with an aggregate's rows taken from its state", () => {
    const set = (key: string, value: string) => ({ more: `SET '${key}' = '${value}';` });
    const ofTotals = (rest: string) => ({ query: rest.replace("totals", "(SELECT k, SUM(a) AS t FROM s GROUP BY k)") });
    const unmaterialized = set("table.exec.sink.upsert-materialize", "NONE");
    const shapes: [name: string, Job, mutes: boolean, resumes: boolean][] = [
      ["totals", {}, true, true],
      ["a formula of totals", ofTotals("SELECT k, t * 2 + k FROM totals"), true, true],
      ["one total of all rows", { query: "SELECT 1, SUM(a) FROM s" }, true, true],
      ["totals of totals", ofTotals("SELECT t, COUNT(*) FROM totals GROUP BY t"), true, true],
      ["a filter on the totals", { query: `${SUM} HAVING SUM(a) > 3` }, false, true],
      ["a filter on key and total", ofTotals("SELECT * FROM totals WHERE k = 1 OR ABS(t) > k"), false, true],
      ["a total as the key", { ...ofTotals("SELECT t, k FROM totals"), ...unmaterialized }, false, true],
      ["part of the group as the key", { query: `${SUM}, b`, ...unmaterialized }, false, true],
      [
        "a function of the group as the key",
        { ...ofTotals("SELECT k / 2, t FROM totals"), ...unmaterialized },
        false,
        true,
      ],
      ["a materialiser", set("table.exec.sink.upsert-materialize", "FORCE"), false, true],
      ["a TTL", set("table.exec.state.ttl", "1 d"), false, false],
      ["a TTL in a hint", { query: SUM.replace("SELECT", "SELECT /*+ STATE_TTL('s' = '1d') */") }, false, false],
      ["nulls that are dropped", set("table.exec.sink.not-null-enforcer", "drop"), false, false],
      ["a join of the totals", ofTotals("SELECT x.k, t FROM totals AS x JOIN s ON x.k = s.k"), false, false],
      ["windows", { query: tumble(5) }, false, false],
      ["a folder that is read once", { source: FILES }, true, false],
    ];
    for (const [name, shape, mutes, resumes] of shapes) {
      it(`${name}: ${mutes ? "new" : "no new"} rows, ${resumes ? "old" : "no old"} keys`, async () => {
        const plan = await job(shape);
        const last = trace(plan).findLast(({ kind }) => kind === "GroupAggregate")?.node.id;
        assert.deepEqual(aggregatesToMute(plan), mutes ? [last] : []);
        assert.deepEqual(aggregatesToResume(firstDeploy(plan), [], plan, true), resumes ? [last] : undefined);
      });
    }

    it("takes no old keys from one that was reset, or that an earlier writer of those keys did not have", async () => {
      const [first, net] = [await job(), await job({ query: SUM.replace("(a)", "(a - b)") })];
      const next = await job({ query: SUM.replace("GROUP", "WHERE b > 0 GROUP") });
      const resumes = (running: Deployed, ...older: Deployed[]) =>
        aggregatesToResume(running, older, next, false) !== undefined;
      const after = (plan: Plan) => ({ plan, identity: upgrade(first, plan).identity });
      const afresh = { plan: first, identity: compareState(undefined, first, { generation: 2 }).identity };
      const expiring = { ...firstDeploy(first), plan: await job(set("table.exec.state.ttl", "1 d")) };
      assert.deepEqual(
        [resumes(after(first), firstDeploy(first)), resumes(after(net)), resumes(afresh, firstDeploy(first))],
        [true, false, false],
      );
      assert(!resumes(after(first), expiring));
    });
  });

  it("says that old rows may lack a new column", async () => {
    const judged = upgrade(await job(), await job({ columns: "c INT,", query: SUM.replace("(a)", "(c)") }));
    for (const choice of ["rebuild", "replay"] as const)
      assert.match(formatChoice(choice, judged), /s\.c is new, and if old rows lack it, the deploy asks/);
  });

  it("finds the columns that a job has begun to use, and not those that it only declares", async () => {
    const next = await job({
      columns: "c INT, unused INT,",
      query: "SELECT k, SUM(a + c) FROM s WHERE b > 0 GROUP BY k",
    });
    const [found] = newColumnsOf([await job(), next], next);
    assert.deepEqual([found?.used, found?.declared], [["b", "c"], ["c"]]);
  });

  it("shows what changes in a long list of aggregates, and no expression in part", async () => {
    const sums = Array.from({ length: 40 }, (_, index) => `SUM(a * ${index + 2})`);
    const summing = (calls: string[]) => job({ query: `SELECT k, ${calls.join(" + ")} FROM s GROUP BY k` });
    const before = await summing(sums);
    const added = formatCause({ code: "aggregate-added", kept: sums, added: ["SUM(fee)"] } as never);
    assert.match(added, /\) and \d+ more go on; \+ SUM\(fee\) counts/);
    const { text } = upgrade(before, await summing(sums.with(20, "SUM(b)")));
    assert.match(text, /\+ SUM\(b\)/);
    assert.doesNotMatch(text, /…/);
  });

  it("restarts a job only for the options of the role in which it uses a table", async () => {
    const files = "'connector' = 'filesystem', 'path' = '/data/o', 'format' = 'json'";
    const behaviourOf = async (edit: Job) => (await job({ ...APPENDING, sink: files, ...edit })).digests.behaviour;
    const [forReading, forWriting] = [
      "'source.monitor-interval' = '9s'",
      "'sink.shuffle-by-partition.enable' = 'false'",
    ];
    const usual = await behaviourOf({});
    assert.equal(await behaviourOf({ sink: `${files}, ${forReading}` }), usual);
    assert.equal(await behaviourOf({ source: `${WATCHED}, ${forWriting}` }), usual);
    assert.notEqual(await behaviourOf({ sink: `${files}, ${forWriting}` }), usual);
    assert.notEqual(await behaviourOf({ source: `${FILES}, ${forReading}` }), usual);
  });

  for (const { name, before, after } of everyday.filter(({ right }) => right === "rebuild")) {
    it(`everyday: ${name}`, async () => {
      const { choices, rebuild } = upgrade(await planned(before), await planned(after));
      assert.deepEqual([choices[0], rebuild?.obstacles], ["rebuild", []]);
    });
  }

  it("has each obstacle in the manual", () => {
    const manual = readFileSync(packageFile("docs", "rebuild.md"), "utf8");
    assert.deepEqual(
      OBSTACLES.filter((code) => !manual.includes(`\`${code}\``)),
      [],
    );
  });
});
