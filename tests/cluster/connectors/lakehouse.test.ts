import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../../provider/folders";
import { startMySql, type MySql } from "../../support/mysql";
import { lakeRows } from "../../support/paimon-reader";
import { startPostgres, type Postgres } from "../../support/postgres";
import { temporaryFolder } from "../../support/processes";
import { succeeded, TestStack } from "../../support/pulumi";
import { eventually } from "../../support/wait";

const file = (name: string) => readFileSync(packageFile("examples", "lakehouse", name), "utf8");
const CUSTOMERS = 5;

describe("the lakehouse example, while both databases change [extended]", function () {
  this.bail(true);
  const original = file("orders.sql").replace("'5 s'", "'2 s'");
  const tuned = original.replace("'server-id'", "'scan.incremental.snapshot.chunk.size' = '500', 'server-id'");
  const scaled = tuned.replace("'parallelism.default' = '1'", "'parallelism.default' = '2'");
  const widened = scaled
    .replace(
      "CREATE VIEW",
      "ALTER TABLE iceberg.shop.sales ADD tax BIGINT; ALTER TABLE paimon.shop.sales ADD tax BIGINT; $&",
    )
    .replaceAll("cents) SELECT id, name, cents", "cents, tax) SELECT id, name, cents, cents / 5");
  let mysql: MySql;
  let postgres: Postgres;
  let stack: TestStack;
  let lake: string;
  let round = 0;

  async function changeRows(): Promise<void> {
    const [n, customer] = [++round, round % CUSTOMERS];
    await mysql.query(`INSERT INTO shop.orders VALUES (${n}, ${customer}, ${n * 10});
      UPDATE shop.orders SET cents = cents + 7 WHERE id = ${Math.floor(n / 2)};
      DELETE FROM shop.orders WHERE id = ${n - 3} AND id % 4 = 0`);
    await postgres.query(
      "crm",
      `INSERT INTO customers VALUES (${customer}, 'c${n}') ON CONFLICT (id) DO UPDATE SET name = 'c${n}';
       DELETE FROM customers WHERE id = ${(customer + 2) % CUSTOMERS} AND ${n} % 7 = 0`,
    );
  }

  async function deploy(sql: string): Promise<string> {
    stack.write({ "orders.sql": sql });
    let isDeploying = true;
    const changing = (async () => {
      for (; isDeploying; await sleep(500)) await changeRows();
    })();
    try {
      return succeeded(await stack.up()).output;
    } finally {
      isDeploying = false;
      await changing;
    }
  }

  async function assertLakesEqualDatabases({ withTax = false } = {}): Promise<void> {
    const names = new Map((await postgres.query("crm", "SELECT * FROM customers")).map(({ id, name }) => [id, name]));
    const expected = (await mysql.query("SELECT id, customer_id, cents, cents DIV 5 FROM shop.orders ORDER BY id"))
      .filter(([, customer]) => names.has(customer))
      .map(([id, customer, cents, tax]) => [id, names.get(customer), cents, ...(withTax ? [tax] : [])]);
    assert.ok(expected.length > 0);
    for (const [kind, folder] of [
      ["iceberg", "iceberg/shop/sales"],
      ["paimon", "paimon/shop.db/sales"],
    ] as const) {
      await eventually(`${kind} to equal the databases`, async () => {
        const rows = (await lakeRows(kind, path.join(lake, folder))).map((row) => row.slice(0, withTax ? 4 : 3));
        assert.deepEqual(
          rows.sort(([a], [b]) => Number(a) - Number(b)),
          expected,
        );
        return true;
      });
    }
  }

  before(async () => {
    [mysql, postgres] = await Promise.all([startMySql("flink", "my-planted"), startPostgres("flink", "pg-planted")]);
    await mysql.query(file("mysql.sql"));
    await postgres.query("postgres", "CREATE DATABASE crm");
    await postgres.query("crm", file("postgres.sql"));
    lake = temporaryFolder("lake");
    const [postgresHost, postgresPort] = postgres.address.split(":");
    const config = {
      lake: `file://${lake}`,
      mysqlHost: "127.0.0.1",
      mysqlPort: `${mysql.port}`,
      postgresHost,
      postgresPort,
    };
    // Nothing here runs long enough to repay an optimising compiler.
    const env = { JAVA_TOOL_OPTIONS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
    stack = await TestStack.create({ env, project: "lakehouse", files: { "index.ts": file("index.ts") }, config });
    await stack.setSecret("mysqlPassword", "my-planted");
    await stack.setSecret("postgresPassword", "pg-planted");
  });
  after(async () => {
    await stack?.destroy();
    await Promise.all([mysql?.stop(), postgres?.stop()]);
  });

  it("deploys with the jars that it picks", async () => {
    const output = await deploy(original);
    assert.doesNotMatch(output, /planted/);
    assert.match(JSON.stringify((await stack.run("stack", "export")).output), /iceberg-flink-runtime-1\.20:1\.9\.2/);
    await assertLakesEqualDatabases();
  });

  it("is tuned and scaled from one task without a question", async () => {
    await deploy(scaled);
    await assertLakesEqualDatabases();
  });

  it("gets a column, which is right once every row has changed", async () => {
    await deploy(widened);
    await mysql.query("UPDATE shop.orders SET cents = cents + 1");
    await assertLakesEqualDatabases({ withTax: true });
  });

  it("goes back to the first version", async () => {
    await deploy(original);
    await assertLakesEqualDatabases();
  });
});
