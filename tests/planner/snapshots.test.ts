import assert from "node:assert/strict";
import { openPlanner } from "../../provider/planner";
import type { CatalogRequest } from "../../provider/planner/protocol";
import { compiledJar } from "../support/compiled-jar";
import { answerTo, assertFindings, assertScriptFindings, planOf, type Expected } from "../support/findings";
import { VERSIONS } from "../support/versions";

const ORDERS = {
  name: "orders",
  comment: "订单",
  columns: [
    { name: "id", type: "BIGINT", nullable: false, comment: null, isComputed: false, watermarkExpr: null },
    { name: "user", type: "ROW<name STRING, tags ARRAY<STRING>>" },
    { name: "amount", type: "DECIMAL(10, 2)", nullable: true },
    { name: "day", type: "STRING" },
    { name: "file", type: "STRING", isMetadata: true, metadataKey: "file.path", virtual: true },
    { name: "ts", type: "TIMESTAMP_LTZ(3)", isComputed: true, computedExpr: "TO_TIMESTAMP_LTZ(id, 3)" },
  ],
  primaryKey: { constraintName: "pk", columnNames: ["id"], enforced: true },
  watermark: { rowtimeColumn: "ts", expression: "ts - INTERVAL '5' SECOND" },
  partitionKeys: [],
  options: { connector: "filesystem", path: "file:///${folder}/orders", format: "json" },
};
const TOTALS = {
  database: "reports",
  name: "totals",
  columns: [{ name: "amount", type: "DECIMAL(38, 2)" }],
  primaryKey: null,
  watermark: null,
  options: { connector: "print", "sink.parallelism": 1 },
};
const SNAPSHOT = {
  version: 1,
  snapshotId: "s1",
  catalogName: "shop",
  databaseName: "default",
  flinkVersion: "1.20",
  createdAt: 1,
  tables: [ORDERS, TOTALS] as object[],
  views: [
    {
      database: "reports",
      name: "by_minute",
      expandedQuery: "SELECT SUM(amount) FROM `default`.big GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)",
    },
    { name: "big", expandedQuery: "SELECT * FROM orders WHERE amount > 10;", comment: null },
  ] as object[],
  udfs: null as object[] | null,
};
const JOB = "USE reports; INSERT INTO totals SELECT * FROM by_minute";
const variables = { folder: "data" };

const fileOf = (snapshot: object) => ({ name: "catalog.json", text: JSON.stringify(snapshot, null, 2) });
const plainTable = (name: string, options: object = { connector: "datagen" }, type = "INT") => ({
  name,
  columns: [{ name: "a", type }],
  options,
});

async function assertChecked(text: string, expected: Expected[], extras: Partial<CatalogRequest> = {}) {
  const answer = await openPlanner("1.20.3").ask("checkCatalog", {
    catalog: { name: "catalog.json", text },
    ...extras,
  });
  assertFindings(answer.findings, { "catalog.json": text }, expected);
  return answer.entries;
}

describe("a job on a catalog snapshot", () => {
  for (const version of VERSIONS) {
    it(`sees every field, through views on views in another database, on Flink ${version}`, async () => {
      const plan = await planOf(JOB, { catalog: fileOf(SNAPSHOT), variables, version });
      const source = plan.tables.find(({ use }) => use === "source");
      assert.deepEqual(source?.path, ["shop", "default", "orders"]);
      assert.deepEqual(source.primaryKey, ["id"]);
      assert.equal(source.options.path, "file:///data/orders");
      assert.equal(source.columns.find(({ name }) => name === "file")?.metadata, "file.path");
      assert.match(plan.nodes.map(({ type }) => type).join(), /watermark-assigner.*group-window-aggregate/);
    });
  }

  it("uses the same part whatever else the file holds, and that part plans the same job", async () => {
    const others = Array.from({ length: 2000 }, (_, index) => plainTable(`t${index}`, { path: "${unset}" }, "NO TYPE"));
    const crowded = { ...SNAPSHOT, snapshotId: "s2", tables: [...others, TOTALS, { ...ORDERS, comment: "new" }] };
    const lean = await answerTo(JOB, { catalog: fileOf(SNAPSHOT), variables });
    const catalog = { name: "other.json", text: `\uFEFF${JSON.stringify(crowded)}` };
    assert.deepEqual(await answerTo(JOB, { catalog, variables }), lean);
    assert.match(lean.usedCatalog ?? "", /\$\{folder}/);
    const again = await answerTo(JOB, { catalog: { name: "used.json", text: lean.usedCatalog ?? "" }, variables });
    assert.deepEqual(again, lean);
  });

  it("keeps a database that the script only works in", async () => {
    const sql = `USE reports; CREATE TABLE t WITH ('connector' = 'print') AS SELECT id FROM \`default\`.orders`;
    const { usedCatalog = "", plan } = await answerTo(sql, { catalog: fileOf(SNAPSHOT), variables });
    assert.doesNotMatch(usedCatalog, /totals/);
    assert.deepEqual(await planOf(sql, { catalog: { name: "used.json", text: usedCatalog }, variables }), plan);
  });

  it("calls a function from a dependency, whether the snapshot or USING JAR names it", async () => {
    const Twice = `public class Twice extends org.apache.flink.table.functions.ScalarFunction {
      public Integer eval(Integer n) { return 2 * n; }
    }`;
    const dependencies = [await compiledJar("udfs.jar", { Twice })];
    const udfs = [
      { name: "Twice", kind: "SCALAR", className: "Twice" },
      { name: "rows", kind: "TABLE", className: "Twice" },
    ];
    const catalog = fileOf({ tables: [plainTable("s"), plainTable("t", { connector: "print" })], udfs });
    const sql =
      "CREATE FUNCTION again AS 'Twice' USING JAR '/gone/udfs.jar'; INSERT INTO t SELECT again(TWICE(a)) FROM s";
    const { functions } = await planOf(sql, { catalog, dependencies });
    assert.deepEqual(
      functions.map(({ className }) => className),
      ["Twice", "Twice"],
    );
    await assertChecked(catalog.text, [["invalid-field", '"TABLE"', /class is of kind SCALAR/]], { dependencies });
  });

  it("is told of errors at their place in the snapshot", async () => {
    const tables = [
      plainTable("far", { connector: "kafka" }),
      plainTable("out", { connector: "print", colour: "red" }),
    ];
    const udfs = [{ name: "Shout", className: "com.example.Shout", jarRef: "udfs.jar" }];
    await assertScriptFindings(
      "INSERT INTO `out` SELECT a FROM far; SELECT shout('a'); SELECT * FROM orders; SELECT * FROM ordrs",
      [
        ["missing-connector", '"kafka"'],
        ["bad-connector-option", '"colour"'],
        ["missing-variable", "${folder}"],
        ["missing-class", '"com.example.Shout"', /Add udfs\.jar/],
        ["unknown-table", "ordrs", /in shop\.default\. Did you mean 'orders'/],
      ],
      { catalog: fileOf({ ...SNAPSHOT, tables: [...tables, ORDERS], udfs }) },
    );
  });
});

describe("a catalog snapshot by itself", () => {
  it("is described field by field, and needs no jars, variables or secrets", async () => {
    const kafka = plainTable("far", { connector: "kafka", password: "planted", key: "${secret:key}" });
    const entries = await assertChecked(
      fileOf({
        ...SNAPSHOT,
        tables: [ORDERS, kafka],
        views: [...SNAPSHOT.views, { name: "loud", expandedQuery: "SELECT shout(a) FROM far" }],
        udfs: [{ name: "shout", kind: "SCALAR", className: "com.example.Shout", functionLanguage: "JAVA" }],
      }).text,
      [],
    );
    assert.deepEqual(entries["table default.far"], {
      "column a": "INT",
      "option connector": "kafka",
      "option key": "${secret:key}",
      "option password": "******",
    });
    assert.equal(entries["table default.orders"]?.["column id"], "BIGINT NOT NULL");
    assert.equal(entries["function default.shout"]?.class, "com.example.Shout");
  });

  it("has each entry checked, with its place in the file", async () => {
    const tables = [
      plainTable("a", undefined, "STRNG"),
      { ...plainTable("b"), watermark: { rowtimeColumn: "missing", expression: "a" } },
      plainTable("c", { connector: "datagen", "rows-per-second": "x" }),
      { ...plainTable("d"), primarykey: null, columns: [{ name: "a" }] },
      plainTable("e", undefined, "INT, b INT"),
      plainTable("fine", { connector: "kafka" }),
      plainTable("fine"),
    ];
    const views = [
      { name: "v", expandedQuery: "SELECT '\"é\"',\n  b FROM fine" },
      { name: "on_v", expandedQuery: "SELECT * FROM v" },
      { name: "x", expandedQuery: "SELECT * FROM y" },
      { name: "y", expandedQuery: "SELECT * FROM x" },
    ];
    await assertChecked(fileOf({ version: 1, tables, views }).text, [
      ["unknown-type", "STRNG"],
      ["unknown-column", '"missing"'],
      ["bad-connector-option", '"x"'],
      ["invalid-field", "{", /'type' is missing/],
      ["unknown-field", '"primarykey"', /'primaryKey'/],
      ["invalid-field", "[", /stray comma/],
      ["already-exists", '"fine"'],
      ["unknown-column", "b FROM"],
      ["view-cycle", '"x"'],
    ]);
  });

  it("is refused where it is not JSON of this format", async () => {
    await assertChecked('{\n "tables": [\n  {"name": "a"} {"name": "b"}]}', [["invalid-json", ""]]);
    await assertChecked('{"version": 2}', [["unsupported-version", "2"]]);
    await assertChecked('{"tables": {}}', [["invalid-field", "{}", /must be a list/]]);
    await assertChecked("[".repeat(100_000), [["limit-exceeded", "["]]);
  });

  it("may have 2,000 tables", async () => {
    const tables = Array.from({ length: 2000 }, (_, index) => plainTable(`t${index}`));
    assert.equal(Object.keys(await assertChecked(fileOf({ tables }).text, [])).length, 2000);
  });
});

describe("a snapshot made from DDL", () => {
  const DDL = `CREATE DATABASE \${stage}_db;
    CREATE TEMPORARY TABLE \${stage}_db.orders (
      id BIGINT COMMENT 'key', item ROW<\`a b\` STRING NOT NULL>, name STRING METADATA FROM 'file.name' VIRTUAL,
      ts AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND, PRIMARY KEY (id) NOT ENFORCED
    ) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = 'file:///\${stage}/\${secret:key}');
    CREATE VIEW named (order_id, label) AS SELECT id, '中文' || name FROM \${stage}_db.orders WHERE name <> '\${stage}';
    CREATE TABLE out_t (a BIGINT, b STRING) WITH ('connector' = 'print');
    CREATE TABLE far WITH ('connector' = 'kafka') LIKE out_t (EXCLUDING OPTIONS);
    CREATE VIEW on_far AS SELECT * FROM far;
    CREATE FUNCTION f AS 'com.example.F' USING JAR '/opt/udfs.jar';`;
  const snapshotOf = (text: string, version = "1.20.3") =>
    openPlanner(version).ask("snapshot", { script: { name: "job.sql", text } });

  for (const version of VERSIONS) {
    it(`keeps placeholders, and plans the job that the DDL does, on Flink ${version}`, async () => {
      const { findings, text = "" } = await snapshotOf(DDL, version);
      assert.deepEqual(findings, []);
      assert.match(text, /"path": "file:\/\/\/\$\{stage}\/\$\{secret:key}"/);
      assert.match(text, /"jarRef": "udfs\.jar"/);
      const job = "INSERT INTO out_t SELECT order_id, label FROM named";
      const values = { variables: { stage: "dev" }, secrets: { key: "k" }, version };
      const fromDdl = await planOf(DDL.replace(/CREATE VIEW on_far[^]*/, job), values);
      const fromSnapshot = await planOf(job, { ...values, catalog: { name: "catalog.json", text } });
      assert.deepEqual(fromSnapshot.tables.map(withoutLine), fromDdl.tables.map(withoutLine));
      assert.deepEqual(
        fromSnapshot.nodes.map(({ type }) => type),
        fromDdl.nodes.map(({ type }) => type),
      );
    });
  }

  it("refuses what a snapshot cannot hold", async () => {
    const sql =
      "CREATE TABLE t (a INT) WITH ('connector' = 'print');\nINSERT INTO t VALUES (1);\nCREATE CATALOG c WITH ('type' = 'hive');";
    const { findings, text } = await snapshotOf(sql);
    assert.equal(text, undefined);
    assertFindings(findings, { "job.sql": sql }, [
      ["unsupported-statement", "INSERT"],
      ["unsupported-statement", "CREATE CATALOG"],
    ]);
  });
});

function withoutLine(table: object): object {
  return { ...table, line: undefined };
}
