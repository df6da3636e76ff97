import { resolveDependencies } from "../../provider/bundle/dependencies";
import { assertScriptFindings, COPY_ORDERS, ORDERS_AND_SINK, type Expected } from "../support/findings";
import { NEWEST_FLINK } from "../support/versions";

const sinkWith = (options: string) =>
  `CREATE TABLE t (a INT) WITH (\n${options});\nINSERT INTO t SELECT amount FROM orders;`;
const sourceWith = (options: string) =>
  `CREATE TABLE t (a INT) WITH (\n${options});\nINSERT INTO totals SELECT 'x', a FROM t;`;
const select = (rest: string) => `INSERT INTO totals\nSELECT ${rest};`;

const everyVersion: Record<string, [string, ...Expected[]]> = {
  "a syntax error": [select("buyer, amount FROM orders WHERE amount > > 1"), ["syntax-error", "> 1"]],
  "an unknown source": [select("buyer, amount FROM ordrs"), ["unknown-table", "ordrs", /Did you mean 'orders'\?/]],
  "an unknown sink": ["INSERT INTO total SELECT buyer, amount FROM orders", ["unknown-table", "total ", /'totals'/]],
  "an unknown column": [
    select("buyer, amout FROM orders"),
    ["unknown-column", "amout", /^'amout' is not in orders\. Did you mean 'amount'\?$/],
  ],
  "an unknown function": [select("uper(buyer), amount FROM orders"), ["unknown-function", "uper(", /'upper'/i]],
  "a column of the wrong type for its sink": [
    select("buyer,\n  buyer || 'x' FROM orders"),
    ["type-mismatch", "buyer || 'x'", /'amount' of totals is INT, and the query gives it STRING/],
  ],
  "a window over a union, of which Flink would read one side": [
    `CREATE VIEW timed AS SELECT *, PROCTIME() AS ts FROM orders;
     INSERT INTO totals SELECT buyer, SUM(amount) FROM TABLE(
       TUMBLE((SELECT * FROM timed UNION ALL SELECT * FROM timed), DESCRIPTOR(ts), INTERVAL '1' MINUTE)
     ) GROUP BY buyer, window_start, window_end;`,
    ["window-drops-input", "INSERT INTO totals", /Make a view/],
  ],
  "a missing connector": [
    sourceWith("'connector' = 'kafka'"),
    ["missing-connector", "'kafka'", /no connector 'kafka'\. Add maven:org\.apache\.flink:flink-connector-kafka:/],
  ],
  "unknown connector options": [
    sourceWith("'connector' = 'datagen', 'rows-per-secnd' = '1', 'speed' = '2'"),
    ["bad-connector-option", "'rows-per-secnd'", /Did you mean 'rows-per-second'/],
    ["bad-connector-option", "'speed'"],
  ],
  "a bad value of a connector option": [
    sourceWith("'connector' = 'datagen', 'rows-per-second' = 'fast'"),
    ["bad-connector-option", "'fast'", /whole number/],
  ],
};

const details: Record<string, [string, ...Expected[]]> = {
  "a mistyped first word": ["INSRT INTO totals SELECT 1", ["syntax-error", "INSRT", /Did you mean INSERT/]],
  "a statement cut short": [select("buyer, amount FROM"), ["syntax-error", "FROM"]],
  "a comma too many": [select("buyer, amount, FROM orders"), ["syntax-error", "FROM", /comma/]],
  "a reserved word as a name": ["CREATE TABLE t (a INT, user STRING)", ["syntax-error", "user", /`user`/]],
  "a reserved word after a dot": [select("o.value FROM orders o"), ["syntax-error", "value", /`value`/]],
  "a full-width comma": [select("buyer，amount FROM orders"), ["syntax-error", "，", /only looks like ,/]],
  "double quotes": [select('"a", amount FROM orders'), ["syntax-error", '"a"', /single quotes/]],
  "a lost quote": [`${sinkWith("'connector' = 'print")}\n${sinkWith("'a' = 'b'")}`, ["syntax-error", "'print"]],
  "a lost semicolon": [
    "CREATE TABLE a (x INT) WITH ('a' = 'b')\nCREATE TABLE b (x INT);\nINSERT INTO a SELECT x FROM b;",
    ["syntax-error", "CREATE TABLE b", /semicolon/],
  ],
  "a statement set without END": [`BEGIN STATEMENT SET;\n${COPY_ORDERS}`, ["syntax-error", "BEGIN", /no END/]],
  "several unknown names in one statement": [
    select("uper(o.byer), amout FROM orders o"),
    ["unknown-function", "uper"],
    ["unknown-column", "byer", /'buyer'/],
    ["unknown-column", "amout"],
  ],
  "a column in the wrong case": [select("Buyer, amount FROM orders"), ["unknown-column", "Buyer", /'buyer'/]],
  "an unknown target column": [
    "INSERT INTO totals (byer) SELECT buyer FROM orders",
    ["unknown-column", "byer", /not in totals.*'buyer'/],
  ],
  "an unknown column in a watermark": [
    "CREATE TABLE t (event_time TIMESTAMP(3), WATERMARK FOR event_time AS evnt_time)",
    ["unknown-column", "evnt_time", /'event_time'/],
  ],
  "an unknown column in a primary key": [
    "CREATE TABLE t (order_id INT, PRIMARY KEY (orderid) NOT ENFORCED)",
    ["unknown-column", "orderid", /'order_id'/],
  ],
  "an enforced key": ["CREATE TABLE t (a INT, PRIMARY KEY (a))", ["invalid-statement", "PRIMARY", /NOT ENFORCED/]],
  "an unknown column of a second table": [
    `CREATE VIEW v AS SELECT 1 AS n;\n${select("byer, n FROM v AS t, orders o")}`,
    ["unknown-column", "byer", /orders or v.*'buyer'/],
  ],
  "an unknown type": ["CREATE TABLE t (a STRNG)", ["unknown-type", "STRNG", /'STRING'/]],
  "an ambiguous column": [select("buyer, 1 FROM orders a, orders b"), ["ambiguous-column", "buyer"]],
  "an operator on the wrong types": [select("buyer, amount + TRUE FROM orders"), ["type-mismatch", "amount + TRUE"]],
  "text compared with a number": [
    select("buyer, amount FROM orders WHERE id = 1 AND buyer = 1"),
    ["type-mismatch", "buyer = 1", /CAST/],
  ],
  "a mistyped keyword that reads as an alias": [
    select("buyer, amount FORM orders"),
    ["syntax-error", "orders", /FROM for 'FORM'/],
  ],
  "TRUNCATE that the connector lacks": [
    "SET execution.runtime-mode = batch; TRUNCATE TABLE totals",
    ["invalid-statement", "totals", /truncate/],
  ],
  "too few columns": [select("buyer FROM orders"), ["type-mismatch", "totals", /gives 1 column.*takes 2/]],
  "an unknown database": ["USE default_databse; SELECT * FROM x", ["unknown-database", "default_databse", /mean/]],
  "an unknown catalog type": ["CREATE CATALOG c WITH ('type' = 'paimon')", ["missing-connector", "'paimon'"]],
  "a missing format": [
    sinkWith("'connector' = 'filesystem', 'path' = 'file:///nowhere', 'format' = 'parquet'"),
    ["missing-format", "'parquet'"],
  ],
  "a mistyped required option": [
    sinkWith("'connector' = 'filesystem', 'pth' = 'file:///nowhere', 'format' = 'csv'"),
    ["bad-connector-option", "'pth'", /'path'/],
  ],
  "a source as a sink": [sinkWith("'connector' = 'datagen'"), ["bad-connector-option", "'datagen'", /written to/]],
  "a bad option in a hint": [
    select("buyer, amount FROM orders /*+ OPTIONS('number-of-rows' = 'all') */"),
    ["bad-connector-option", "'all'"],
  ],
  "a missing function class": [
    `CREATE FUNCTION f AS 'com.example.Gone';\n${select("f(buyer), amount FROM orders")}`,
    ["missing-class", "'com.example.Gone'"],
  ],
  "updates into a sink that only appends": [
    "CREATE TABLE t (a BIGINT) WITH ('connector' = 'filesystem', 'path' = 'file:///nowhere', 'format' = 'csv');\n" +
      `${COPY_ORDERS}\nINSERT INTO t SELECT COUNT(*) FROM orders`,
    ["changelog-mismatch", "t SELECT"],
  ],
  "every independent error, and none that follows from another": [
    `CREATE TABLE broken (a INT,, b INT);
     CREATE VIEW on_broken AS SELECT a FROM broken;
     INSERT INTO totals SELECT 'x', a FROM on_broken;
     SET parallelism.default = many;
     CREATE TABLE nowhere (a INT) WITH ('connector' = 'prnt');
     INSERT INTO nowhere SELECT amout FROM orders;
     INSERT INTO nowhere SELECT amount FROM orders;
     INSERT INTO totals SELECT amount, buyer FROM orders;`,
    ["syntax-error", ", b"],
    ["invalid-option", "many"],
    ["missing-connector", "'prnt'", /'print'/],
    ["unknown-column", "amout"],
    ["type-mismatch", "amount, buyer"],
  ],
  "a place after comments, tabs, CRLF and wide characters": [
    "INSERT INTO totals /* 备注;\r\n 😀 */\tSELECT '😀', -- it's\r\n\t/* 😀 */ amout FROM orders",
    ["unknown-column", "amout"],
  ],
};

describe("a script's errors", () => {
  for (const [name, [sql, ...expected]] of Object.entries({ ...everyVersion, ...details })) {
    it(`reports ${name}`, () => assertScriptFindings(ORDERS_AND_SINK + sql, expected));
  }
  it("reports at its table an option that a connector misses only as the job is planned", async () => {
    const dependencies = await resolveDependencies(["maven:org.apache.flink:flink-connector-kafka:3.4.0-1.20"]);
    const sql = sourceWith(
      "'connector' = 'kafka', 'topic' = 't', 'properties.bootstrap.servers' = '127.0.0.1:1', 'format' = 'json'",
    );
    await assertScriptFindings(
      ORDERS_AND_SINK + sql,
      [["bad-connector-option", "'connector' = 'kafka'", /group\.id/]],
      { dependencies },
    );
  });

  for (const [name, [sql, ...expected]] of Object.entries(everyVersion)) {
    it(`reports ${name} on Flink ${NEWEST_FLINK}`, () =>
      assertScriptFindings(ORDERS_AND_SINK + sql, expected, { version: NEWEST_FLINK }));
  }
});
