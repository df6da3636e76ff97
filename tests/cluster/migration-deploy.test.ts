import assert from "node:assert/strict";
import { renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startStandalone, type Standalone } from "../support/flink-home";
import { approvalIn, jobStack, type JobStack } from "../support/jobs";
import { startKafka, type KafkaBroker } from "../support/kafka";
import { startPostgres, type Postgres } from "../support/postgres";
import { temporaryFolder } from "../support/processes";
import { startProxy, type Proxy } from "../support/proxy";
import { failed } from "../support/pulumi";
import { cancelJobs, liveJobs, rest, SESSION_VERSION, sharedSession } from "../support/session";
import { eventually } from "../support/wait";

describe("a migration on a distribution, whose planner has a class loader of its own", () => {
  let cluster: Standalone;
  let stack: JobStack;
  let folder: string;
  let stateDir: string;
  let files = 0;

  function job(price: string, sums: string, approveStateLoss?: string) {
    const sql = `
      CREATE TABLE offers (id INT, item STRING, price INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'filesystem',
        'path' = '${folder}', 'format' = 'debezium-json', 'source.monitor-interval' = '100ms');
      CREATE TABLE latest (item STRING, id INT, price ${price}, PRIMARY KEY (item) NOT ENFORCED)
        WITH ('connector' = 'print', 'print-identifier' = 'latest offer');
      CREATE TABLE sums (item STRING, ${sums.replace(/\w+/g, "$& INT")}, PRIMARY KEY (item) NOT ENFORCED)
        WITH ('connector' = 'print', 'print-identifier' = 'offer sums');
      INSERT INTO latest SELECT item, id, price FROM offers;
      INSERT INTO sums SELECT item, ${sums.replace(/\w+/g, "SUM($&)")} FROM offers GROUP BY item;`;
    return { offers: { sql, target: { session: { url: cluster.url } }, stateDir, approveStateLoss } };
  }

  async function change(op: "c" | "d", id: number, price: number | null, ...lines: string[]): Promise<void> {
    const offer = { id, item: "lamp", price };
    const name = `${++files}.json`;
    writeFileSync(path.join(folder, `.${name}`), JSON.stringify({ op, [op === "c" ? "after" : "before"]: offer }));
    renameSync(path.join(folder, `.${name}`), path.join(folder, name));
    for (const line of lines) await eventually(line, () => cluster.printed().includes(line));
  }

  before(async () => {
    [cluster, stack] = await Promise.all([sharedSession(), jobStack({ project: "migration" })]);
    [folder, stateDir] = [temporaryFolder("offers"), temporaryFolder("state")];
    await stack.deploy(job("INT", "id, price"));
    await change("c", 1, null, "latest offer> +I[lamp, 1, null]");
    await change("c", 2, 500, "offer sums> +U[lamp, 3, 500]");
  });
  after(() => cancelJobs(cluster.url));

  it("brings the old job back if the state does not fit", async () => {
    const approval = approvalIn(failed(await stack.declare(job("INT NOT NULL", "price, id")).preview()), "migrate");
    const { output } = failed(await stack.declare(job("INT NOT NULL", "price, id", approval)).up());
    assert.match(output, /cannot be migrated: price is now NOT NULL, but a stored value is null/);
    await change("c", 4, 70, "offer sums> +U[lamp, 7, 570]");
  });

  it("asks nothing if it is exact, and the numbers go on", async () => {
    await stack.deploy(job("BIGINT", "price, id"));
    await change("d", 4, 70, "latest offer> +U[lamp, 2, 500]", "offer sums> +U[lamp, 500, 3]");
  });
});

describe("[extended] a metric added to totals in PostgreSQL, while payments arrive in Kafka", function () {
  this.bail(true);
  const shops = ["north", "south", "east", "west", "web"];
  const sent: { shop: string; amount: number; fee: number }[] = [];
  let kafka: KafkaBroker;
  let postgres: Postgres;
  let cluster: Standalone;
  let proxy: Proxy;
  let stack: JobStack;
  let stateDir: string;
  let isSending = false;
  let sending: Promise<void> | undefined;
  /** By shop: how many payments the old job had counted when it stopped. */
  let beforeDeploy: Map<unknown, number> | undefined;

  const totals = () => postgres.query("postgres", "SELECT shop, payments, fees, revenue FROM totals ORDER BY shop");
  const checkpoints = async () => rest(cluster.url, `/jobs/${(await liveJobs(cluster.url))[0]}/checkpoints`);

  function job(columns: string, calls: string, more: object = {}) {
    const sql = `
      CREATE TABLE payments (shop STRING, amount BIGINT, fee BIGINT) WITH ('connector' = 'kafka', 'topic' = 'payments',
        'properties.bootstrap.servers' = '${kafka.servers}', 'properties.group.id' = 'totals',
        'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
      CREATE TABLE totals (shop STRING, ${columns}, PRIMARY KEY (shop) NOT ENFORCED) WITH ('connector' = 'jdbc',
        'url' = 'jdbc:postgresql://${postgres.address}/postgres', 'table-name' = 'totals',
        'username' = 'etl', 'password' = '\${secret:db}');
      INSERT INTO totals SELECT shop, ${calls} FROM payments GROUP BY shop;`;
    const dependencies = [
      "maven:org.apache.flink:flink-connector-kafka:3.4.0-1.20",
      "maven:org.apache.flink:flink-connector-jdbc:3.3.0-1.20",
      "maven:org.postgresql:postgresql:42.7.4",
    ];
    const config = {
      "state.backend.type": "rocksdb",
      "execution.checkpointing.incremental": "true",
      "parallelism.default": "2",
      // So that the only checkpoints are those that a deploy asks for.
      "execution.checkpointing.interval": "1 h",
      "execution.checkpointing.min-pause": "1 h",
    };
    const target = { session: { url: proxy.url } };
    return { totals: { sql, dependencies, config, secrets: ["db"], target, stateDir, ...more } };
  }

  async function replaceTaskManager(): Promise<void> {
    const restores = (await checkpoints()).counts.restored;
    await cluster.restartTaskManager();
    await eventually("another restore", async () => (await checkpoints()).counts.restored > restores);
    await eventually("all tasks to run", async () => {
      const { vertices } = await rest(cluster.url, `/jobs/${(await liveJobs(cluster.url))[0]}`);
      return vertices.every(({ status }: { status: string }) => status === "RUNNING");
    });
  }

  function startPayments(): void {
    isSending = true;
    sending = (async () => {
      for (; isSending; await sleep(100)) {
        const batch = shops.map((shop, index) => ({
          shop,
          amount: 1000 + sent.length + index,
          fee: 1 + (sent.length % 7),
        }));
        await kafka.produce("payments", batch);
        sent.push(...batch);
      }
    })();
  }

  /** Sends once more, so that every total changes after all that came before. */
  async function assertTotalsRight(): Promise<void> {
    const earlier = sent.length;
    await eventually("more payments", () => sent.length > earlier + shops.length);
    isSending = false;
    await sending;
    const sum = (numbers: number[]) => String(numbers.reduce((a, b) => a + b));
    const expected = shops.toSorted().map((shop) => {
      const own = sent.filter((payment) => payment.shop === shop);
      const fees = beforeDeploy ? sum(own.slice(beforeDeploy.get(shop)).map(({ fee }) => fee)) : null;
      return { shop, payments: String(own.length), fees, revenue: sum(own.map(({ amount }) => amount)) };
    });
    await eventually("the totals", async () => (assert.deepEqual(await totals(), expected), true));
    startPayments();
  }

  before(async () => {
    [kafka, postgres, cluster, stack] = await Promise.all([
      startKafka(),
      startPostgres("etl", "etl-password"),
      startStandalone(SESSION_VERSION, { "metrics.fetcher.update-interval": 200 }),
      jobStack({ project: "migration" }),
    ]);
    proxy = await startProxy(cluster.url);
    stateDir = temporaryFolder("state");
    await stack.setSecret("db", "etl-password");
    await kafka.createTopics(["payments"]);
    await postgres.query(
      "postgres",
      "CREATE TABLE totals (shop TEXT PRIMARY KEY, payments BIGINT, fees BIGINT, revenue BIGINT)",
    );
    startPayments();
    await stack.deploy(job("payments BIGINT, revenue BIGINT", "COUNT(*), SUM(amount)"));
    await assertTotalsRight();
  });

  after(async () => {
    isSending = false;
    await sending;
    proxy?.stop();
    await Promise.all([kafka?.stop(), postgres?.stop(), cluster?.stop()]);
  });

  it("goes on counting, though a TaskManager dies before the first checkpoint", async () => {
    const edited = (more?: object) =>
      job("payments BIGINT, fees BIGINT, revenue BIGINT", "COUNT(*), SUM(fee), SUM(amount)", more);
    const asked = failed(await stack.declare(edited()).preview());
    assert.match(asked.output, /COUNT\(\*\), SUM\(amount\) go on; \+ SUM\(fee\) counts from this deploy/);

    let hasStopped = false;
    let completedAtDeath: number | undefined;
    let recovery: Promise<unknown> | undefined;
    proxy.interfere = async ({ line }) => {
      // A deploy goes back after 10 s of downtime, and a busy machine may take longer to start a TaskManager.
      await recovery;
      hasStopped ||= /^POST .*\/stop$/.test(line);
      if (hasStopped && /^POST .*\/run\b/.test(line)) {
        beforeDeploy ??= new Map((await totals()).map(({ shop, payments }) => [shop, Number(payments)]));
      }
      if (!/^POST .*\/checkpoints$/.test(line) || !beforeDeploy || completedAtDeath !== undefined) return "answer";
      completedAtDeath = (await checkpoints()).counts.completed;
      await (recovery = replaceTaskManager());
      return "answer";
    };
    await stack.deploy(edited({ approveStateLoss: approvalIn(asked, "migrate") }));

    assert.equal(completedAtDeath, 0);
    const { counts, latest } = await checkpoints();
    assert.ok(counts.restored >= 2 && latest.restored.is_savepoint, JSON.stringify(counts));
    await assertTotalsRight();
  });

  it("and when one dies after it", async () => {
    await replaceTaskManager();
    assert.equal((await checkpoints()).latest.restored.is_savepoint, false);
    await assertTotalsRight();
  });
});
