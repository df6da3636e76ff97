import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { expandAuto } from "../../../provider/bundle/auto";
import { resolveDependencies } from "../../../provider/bundle/dependencies";
import { openPlanner } from "../../../provider/planner";
import { formatProbe, requireChangedSinksToFit } from "../../../provider/planner/probes";
import { flinksql, folderWith } from "../../support/flinksql";
import { startKafka, type KafkaBroker } from "../../support/kafka";
import { startMySql, type MySql } from "../../support/mysql";
import { startPostgres, type Postgres } from "../../support/postgres";
import { temporaryFolder } from "../../support/processes";
import { failed } from "../../support/pulumi";
import { OLDEST_FLINK } from "../../support/versions";
import { freePort } from "../../support/wait";

const PASSWORD = "planted-password";
const planner = () => openPlanner(OLDEST_FLINK);

async function requestFor(text: string, password: string | null = PASSWORD) {
  const script = { name: "job.sql", text };
  const { dependencies } = expandAuto("auto", { script, flinkVersion: OLDEST_FLINK });
  return { script, dependencies: await resolveDependencies(dependencies), secrets: { password } };
}

const writing = (columns: string, options: string) =>
  `CREATE TABLE s (${columns}) WITH ('connector' = 'datagen'); CREATE TABLE t (${columns}) WITH (${options});
   INSERT INTO t SELECT * FROM s`;
const reading = (columns: string, options: string) =>
  `CREATE TABLE t (${columns}) WITH (${options}); CREATE TABLE o (${columns}) WITH ('connector' = 'blackhole');
   INSERT INTO o SELECT * FROM t`;

async function answerTo(sql: string, password?: string | null): Promise<string> {
  const { tables, findings } = await planner().ask("probeTables", await requestFor(sql, password));
  assert.ok(tables, JSON.stringify(findings));
  return tables.map((probe) => `${probe.status} ${formatProbe(probe)}`).join("\n");
}

const LOGIN = "'username' = 'app', 'password' = '${secret:password}'";
const KEYED = "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING";

describe("asking PostgreSQL about a job's tables", () => {
  let postgres: Postgres;
  const jdbc = (table = "people", address = postgres.address) =>
    `'connector' = 'jdbc', 'url' = 'jdbc:postgresql://${address}/postgres', 'table-name' = '${table}', ${LOGIN}`;
  before(async () => {
    postgres = await startPostgres("app", PASSWORD);
    await postgres.query(
      "postgres",
      "CREATE TABLE people (id BIGINT PRIMARY KEY, name TEXT NOT NULL, age INT, made SERIAL NOT NULL)",
    );
  });
  after(() => postgres?.stop());

  it("finds what fits, and each way not to", async () => {
    assert.equal(
      await answerTo(writing("ID BIGINT PRIMARY KEY NOT ENFORCED, name STRING", jdbc("public.people"))),
      "fits sink t",
    );
    assert.match(
      await answerTo(writing(`${KEYED}, fee INT`, jdbc())),
      /^misfit .*no column fee\. It has id, name, age/,
    );
    assert.match(await answerTo(writing(`${KEYED}, age STRING`, jdbc())), /age is declared STRING, and is int4/);
    assert.match(await answerTo(writing("id BIGINT", jdbc())), /: people\.name is NOT NULL[^.]*\.$/);
    assert.match(
      await answerTo(writing("id BIGINT, name STRING PRIMARY KEY NOT ENFORCED", jdbc())),
      /no primary key or unique index on \(name\)/,
    );
    assert.match(await answerTo(reading("id BIGINT", jdbc("gone"))), /^misfit source t: .*"gone" does not exist/);
    assert.deepEqual(await postgres.query("postgres", "SELECT * FROM people"), []);
  });

  it("is what the command prints, with the password from the environment", async () => {
    const cwd = folderWith({ "job.sql": writing(`${KEYED}, fee INT`, jdbc()) });
    const env = { FLINKSQL_SECRET_password: PASSWORD };
    const { stdout } = failed(await flinksql(["check", "job.sql", "--dependency", "auto"], { cwd, env }));
    assert.match(stdout, /^FAIL job\.sql: sink t: people has no column fee\./);
  });

  it("tells a wrong login from a server that it cannot ask", async () => {
    const wrong = await answerTo(writing(KEYED, jdbc()), "planted-wrong");
    assert.match(wrong, /^misfit .*password authentication failed/);
    assert.doesNotMatch(wrong, /planted/);
    assert.match(await answerTo(writing(KEYED, jdbc()), null), /^unreachable .*secret 'password'/);
    assert.match(await answerTo(writing(KEYED, jdbc("people", `127.0.0.1:${await freePort()}`))), /^unreachable/);
  });

  it("stops a deploy only for a changed sink that is seen not to fit", async () => {
    const planned = async (sql: string) => {
      const request = await requestFor(sql);
      return { request, plan: (await planner().ask("plan", request)).plan! };
    };
    const [running, widened] = [
      await planned(writing(KEYED, jdbc())),
      await planned(writing(`${KEYED}, fee INT`, jdbc())),
    ];
    await assert.rejects(requireChangedSinksToFit(planner(), widened, running.plan), /no column fee/);
    await requireChangedSinksToFit(planner(), widened, widened.plan);
    const elsewhere = await planned(writing(KEYED, jdbc("people", `127.0.0.1:${await freePort()}`)));
    await requireChangedSinksToFit(planner(), elsewhere, running.plan);
  });

  it("wants the old rows in the change log, and makes no slot", async () => {
    const [host, port] = postgres.address.split(":");
    const sql = reading(
      KEYED,
      `'connector' = 'postgres-cdc', 'hostname' = '${host}', 'port' = '${port}', ${LOGIN}, 'slot.name' = 's',
       'database-name' = 'postgres', 'schema-name' = 'public', 'table-name' = 'people'`,
    );
    assert.match(await answerTo(sql), /^misfit .*REPLICA IDENTITY FULL/);
    await postgres.query("postgres", "ALTER TABLE people REPLICA IDENTITY FULL");
    assert.equal(await answerTo(sql), "fits source t");
    const made = "SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication";
    assert.deepEqual(await postgres.query("postgres", made), []);
  });

  for (const [lake, options] of [
    ["iceberg", "'catalog-impl' = 'org.apache.iceberg.jdbc.JdbcCatalog'"],
    ["paimon", "'metastore' = 'jdbc'"],
  ]) {
    it(`sets up no metastore of ${lake} in a preview, and reads it once it is there`, async () => {
      const folder = temporaryFolder("lake");
      const request = await requestFor(`SET execution.checkpointing.interval = 1min;
        CREATE CATALOG lake WITH ('type' = '${lake}', ${options}, 'warehouse' = 'file://${folder}',
          'uri' = 'jdbc:postgresql://${postgres.address}/postgres', 'jdbc.user' = 'app', 'jdbc.password' = '\${secret:password}');
        CREATE DATABASE IF NOT EXISTS lake.shop; CREATE TABLE IF NOT EXISTS lake.shop.t (n INT);
        INSERT INTO lake.shop.t VALUES (1)`);
      const own = () => postgres.query("postgres", `SELECT 1 FROM pg_tables WHERE tablename LIKE '${lake}%'`);
      const first = await planner().ask("plan", request);
      assert.equal(first.plan?.catalogChanges.length, 2, JSON.stringify(first.findings));
      assert.deepEqual([await own(), readdirSync(folder)], [[], []]);
      assert.deepEqual((await planner().ask("applyCatalogChanges", request)).findings, []);
      assert.notDeepEqual(await own(), []);
      const second = await planner().ask("plan", request);
      assert.deepEqual([second.plan?.catalogChanges, second.plan?.digests], [[], first.plan.digests]);
    });
  }
});

describe("asking Kafka about a job's topics [extended]", () => {
  let kafka: KafkaBroker;
  const topic = (name: string, servers = kafka.servers) =>
    `'connector' = 'kafka', 'topic' = '${name}', 'properties.bootstrap.servers' = '${servers}', 'format' = 'json',
     'scan.startup.mode' = 'earliest-offset'`;
  before(async () => {
    kafka = await startKafka();
    await kafka.createTopics(["orders"]);
  });
  after(() => kafka?.stop());

  it("finds those that are missing", async () => {
    assert.equal(await answerTo(reading("n INT", topic("orders"))), "fits source t");
    assert.match(
      await answerTo(reading("n INT", topic("orders;refunds"))),
      /^misfit source t: There is no topic refunds /,
    );
    assert.match(await answerTo(writing("n INT", topic("refunds"))), /^misfit sink t: There is no topic refunds /);
    assert.match(await answerTo(writing("n INT", topic("orders", `127.0.0.1:${await freePort()}`))), /^unreachable/);
  });
});

describe("asking MySQL about a job's tables [extended]", () => {
  let mysql: MySql;
  before(async () => {
    mysql = await startMySql("app", PASSWORD);
    await mysql.query(`CREATE DATABASE shop; CREATE TABLE shop.people_1 (id BIGINT PRIMARY KEY, name TEXT NOT NULL);
      GRANT ALL ON shop.* TO app`);
  });
  after(() => mysql?.stop());

  it("holds a sink and a reader of the change log against them", async () => {
    const jdbc = `'connector' = 'jdbc', 'url' = 'jdbc:mysql://127.0.0.1:${mysql.port}/shop', 'table-name' = 'people_1', ${LOGIN}`;
    assert.equal(await answerTo(writing(KEYED, jdbc)), "fits sink t");
    assert.match(await answerTo(writing(`${KEYED}, fee INT`, jdbc)), /^misfit .*no column fee/);
    assert.match(await answerTo(writing(KEYED, jdbc), "wrong-one"), /^misfit .*Access denied/);
    const cdc = (
      table: string,
    ) => `'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'port' = '${mysql.port}', ${LOGIN},
      'database-name' = 'shop', 'table-name' = '${table}'`;
    assert.equal(await answerTo(reading(KEYED, cdc("people_[0-9]+"))), "fits source t");
    assert.match(await answerTo(reading(KEYED, cdc("people"))), /^misfit .*matches shop\.people\./);
  });
});
