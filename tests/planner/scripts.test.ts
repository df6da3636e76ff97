import assert from "node:assert/strict";
import { answerTo, assertScriptFindings, COPY_ORDERS, ORDERS_AND_SINK, planOf } from "../support/findings";
import { VERSIONS } from "../support/versions";

const CLEAN = `${ORDERS_AND_SINK}${COPY_ORDERS}\nINSERT INTO totals SELECT buyer, MAX(amount) FROM orders GROUP BY buyer;\n`;
const [FIRST, SECOND] = CLEAN.trim().split("\n").slice(2);

describe("a script as people write it", () => {
  const spellings = {
    "CRLF and a byte-order mark": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
    "one line with no final semicolon": CLEAN.replaceAll("\n", "").slice(0, -1),
    "comments that hold semicolons and quotes": CLEAN.replaceAll(";", " /* a; 'b */; -- 注释; it's\n// more;\n;"),
    "lower case and backticks": CLEAN.toLowerCase().replaceAll("buyer", "`buyer`"),
    "spaces pasted from a page": CLEAN.replaceAll("SELECT ", "SELECT\u00A0").replaceAll("FROM ", "FROM\u3000"),
    "BEGIN STATEMENT SET": `${ORDERS_AND_SINK}begin Statement\nset; ${FIRST} ${SECOND} end`,
    "EXECUTE STATEMENT SET": `${ORDERS_AND_SINK}execute statement set -- both\nBEGIN ${FIRST} ${SECOND} END;`,
  };
  for (const [name, sql] of Object.entries(spellings)) {
    it(`means the same with ${name}`, async () => {
      assert.deepEqual((await planOf(sql)).digests, (await planOf(CLEAN)).digests);
    });
  }

  it("keeps what literals, names and hints hold", async () => {
    const plan = await planOf(`
      CREATE TABLE \`订单;--\` (金额 INT, \`a'b\` STRING) WITH ('connector' = 'datagen');
      CREATE TABLE out_t (a INT, b STRING) WITH ('connector' = 'print');
      INSERT INTO out_t /*+ OPTIONS('print-identifier' = 'x;--*/''y') */
      SELECT 金额, 'it''s; -- /* kept' FROM \`订单;--\``);
    assert.deepEqual(
      plan.tables.map(({ path, options, line }) => [path[2], options["print-identifier"], line]),
      [
        ["订单;--", undefined, 4],
        ["out_t", "x;--*/'y", 4],
      ],
    );
    assert.match(plan.nodes.map((node) => node.description).join(), /it's; -- \/\* kept/);
  });

  for (const version of VERSIONS) {
    it(`takes USE, modules, CREATE TABLE AS and batch mode in order on Flink ${version}`, async () => {
      const plan = await planOf(
        `CREATE CATALOG c WITH ('type' = 'generic_in_memory'); USE CATALOG c; CREATE DATABASE d; USE d;
         UNLOAD MODULE core; LOAD MODULE core; USE MODULES core;
         CREATE TABLE s (a INT) WITH ('connector' = 'datagen', 'number-of-rows' = '\${secret:rows}');
         SET execution.runtime-mode = batch;
         CREATE TABLE t WITH ('connector' = 'print') AS SELECT a FROM s ORDER BY a;`,
        { version, secrets: { rows: "3" } },
      );
      assert.equal(plan.mode, "batch");
      assert.deepEqual(plan.tables.map(({ path }) => path.join(".")).sort(), ["c.d.s", "c.d.t"]);
      assert.deepEqual([plan.catalogChanges, plan.readsLiveCatalog], [[], false]);
    });
  }

  it("checks a query that writes nowhere, and says that it is no part of the job", async () => {
    await assertScriptFindings(`${CLEAN}SHOW TABLES; SELECT id FROM orders; SELECT id FROM orders ORDER BY id`, [
      ["no-effect", "SHOW"],
      ["no-effect", "SELECT id FROM orders;"],
      ["invalid-statement", "SELECT id FROM orders ORDER", /non-time-attribute/],
    ]);
  });

  it("refuses what only an interactive client can do", async () => {
    await assertScriptFindings(`${CLEAN}COMPILE PLAN 'plan.json' FOR STATEMENT SET BEGIN ${FIRST} END;\nQUIT;`, [
      ["unsupported-statement", "COMPILE"],
      ["unsupported-statement", "QUIT"],
    ]);
  });

  it("refuses a jar that would not reach the cluster", async () => {
    await assertScriptFindings(
      `ADD JAR '/opt/a.jar';\nCREATE FUNCTION f AS 'x.F' USING JAR 's3://lake/b.jar';\n${CLEAN}`,
      [
        ["jar-not-shipped", "'/opt/a.jar'", /a\.jar.*'dependencies'/],
        ["jar-not-shipped", "'s3://lake/b.jar'"],
      ],
    );
  });

  it("has one logic digest across connections, variables and sizing, and another for another query", async () => {
    const sql = `${ORDERS_AND_SINK}INSERT INTO totals SELECT buyer, amount FROM orders WHERE buyer = '\${who}'`;
    const logicOf = async (text: string, who: string) => (await planOf(text, { variables: { who } })).digests.logic;
    const elsewhere = `SET parallelism.default = 3;${sql.replace("'datagen'", "'datagen', 'rows-per-second' = '1'")}`;
    assert.equal(await logicOf(elsewhere, "b"), await logicOf(sql, "a"));
    assert.notEqual(await logicOf(sql.replace("buyer = ", "buyer > "), "a"), await logicOf(sql, "a"));
  });
});

describe("a script's limits", () => {
  it("takes 5,000 lines", async () => {
    const columns = Array.from({ length: 48 }, (_, index) => `c${index} INT`).join(",\n");
    const tables = Array.from(
      { length: 100 },
      (_, index) => `CREATE TABLE t${index} (\n${columns}\n) WITH ('connector' = 'datagen');\n`,
    );
    await assertScriptFindings(`${tables.join("")}${CLEAN}SELECT c48 FROM t99`, [["unknown-column", "c48"]]);
  });

  it("refuses a file that is too large, too deep or not UTF-8", async () => {
    const deep = `SELECT ${"(".repeat(5000)}1${")".repeat(5000)}`;
    const utf16 = Buffer.from(CLEAN, "utf16le").toString("utf8");
    const latin1 = Buffer.from(`${CLEAN}SELECT 'café' -- é`, "latin1").toString("utf8");
    const answers = await Promise.all(
      [" ".repeat(5_000_001), deep, `SELECT ${"a".repeat(1_000_000)}`, utf16, latin1].map((sql) => answerTo(sql)),
    );
    assert.deepEqual(
      answers.map(({ findings }) => findings.map(({ code }) => code).join()),
      ["limit-exceeded", "limit-exceeded", "limit-exceeded", "invalid-encoding", "invalid-encoding"],
    );
  });
});

describe("the steps of a script", () => {
  const ONCE = ORDERS_AND_SINK.replace("'datagen'", "'datagen', 'number-of-rows' = '1'");
  const WRITES = `${COPY_ORDERS} BEGIN STATEMENT SET; ${COPY_ORDERS} ${COPY_ORDERS} END; ${COPY_ORDERS}`;

  for (const version of VERSIONS) {
    it(`are its statements and statement sets in batch mode, each with its own sinks, on Flink ${version}`, async () => {
      const plan = await planOf(`SET 'execution.runtime-mode' = 'batch'; ${ONCE} ${WRITES}`, { version });
      assert.equal(plan.steps, 3);
      assert.equal(plan.tables.filter(({ use }) => use === "sink").length, 4);
    });
  }

  it("exist in streaming mode only on request, and if all sources end", async () => {
    const SYNC = "SET 'table.dml-sync' = 'true';";
    assert.equal((await planOf(ONCE + WRITES)).steps, undefined);
    assert.equal((await planOf(SYNC + ONCE + WRITES)).steps, 3);
    await assertScriptFindings(SYNC + ORDERS_AND_SINK + WRITES, [["writes-run-together", "INSERT"]]);
  });
});
