// What `replay` and `rebuild` read of a real Kafka, and when they ask first.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Kafka, logLevel, type Admin } from "kafkajs";
import { coordinatesOf } from "../../../provider/connectors/jars";
import { startKafka, type KafkaBroker } from "../../support/kafka";
import { localJobs, type LocalJob } from "../../support/rebuild/local";
import { ALL_THAT_IS_LEFT, printTo, reaches, suggestedTimeIn } from "../../support/rebuild/printed";
import { OLDEST_FLINK, VERSIONS } from "../../support/versions";
import { eventually } from "../../support/wait";

const payments = (count: number, more = {}) =>
  Array.from({ length: count }, () => ({ shop: "a", amount: 10, ...more }));

for (const version of VERSIONS) {
  describe(`history in Kafka, on Flink ${version}${version === OLDEST_FLINK ? "" : " [extended]"}`, () =>
    onFlink(version));
}

function onFlink(flinkVersion: string): void {
  const base = { flinkVersion, dependencies: coordinatesOf("connector kafka", flinkVersion) };
  let kafka: KafkaBroker;
  let admin: Admin;
  before(async () => {
    kafka = await startKafka();
    admin = new Kafka({ brokers: [kafka.servers], logLevel: logLevel.NOTHING }).admin();
    await admin.connect();
    await kafka.createTopics(["group", "trimmed", "widened", "quiet", "busy", "orders", "sums", "unread", "read"]);
  });
  const jobNamed = localJobs();
  after(async () => {
    await admin?.disconnect();
    await kafka?.stop();
  });

  const script = (job: LocalJob, options: string, total: string, columns = "") => ({
    sql: `SET 'execution.checkpointing.interval' = '1 s';
      CREATE TABLE payments (shop STRING, amount INT${columns}) WITH ('connector' = 'kafka', 'topic' = '${job.name}',
        'properties.bootstrap.servers' = '${kafka.servers}', 'format' = 'json', ${options});
      CREATE TABLE totals (shop STRING PRIMARY KEY NOT ENFORCED, total INT) WITH (${printTo(job)});
      INSERT INTO totals SELECT shop, ${total} FROM payments GROUP BY shop;`,
  });
  async function trim(topic: string, offset: number): Promise<void> {
    // The client deletes only from a topic that it has heard of.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] });
  }

  async function isRefused(job: LocalJob, edit: object, choice: string, reason: RegExp): Promise<string> {
    const [{ jobId }, written] = [job.outputs, job.printed().length];
    const { outcome, output } = await job.up(await job.approved(edit as never, choice));
    assert.equal(outcome, "failed", output);
    assert.match(output, reason);
    assert.deepEqual([job.outputs.jobId, job.printed().length], [jobId, written]);
    return output;
  }

  it("is replayed whatever the group's offsets say, and only once over a restart and a rollback", async () => {
    const job = jobNamed("group", base);
    const summing = (total: string) =>
      script(job, "'properties.group.id' = 'totals', 'properties.auto.offset.reset' = 'earliest'", total);
    await kafka.produce("group", payments(5));
    await job.deploy(summing("SUM(amount)"));
    await eventually("the group's offsets", async () => {
      const [topic] = await admin.fetchOffsets({ groupId: "totals", topics: ["group"] });
      return topic?.partitions[0]?.offset === "5";
    });
    const replayed = await job.deploy(await job.approved(summing("SUM(amount * 2)"), "replay"));
    assert.match(replayed, /starts from the earliest that it holds/);
    await reaches(job, ["a, 100"]);

    const written = job.printed().length;
    const restarted = { ...summing("SUM(amount * 2)"), config: { "pipeline.object-reuse": "true" } };
    await job.deploy(restarted);
    // No checkpoint may come before its first row, or there would be no going back.
    const failing = { sql: summing("SUM(amount / (amount - 10))").sql.replace("'1 s'", "'1 h'"), settleSeconds: 60 };
    const { output } = await job.up(await job.approved(failing, "replay"), async ({ event }) => {
      if (event === "failed") await kafka.produce("group", payments(1));
    });
    assert.match(output, /by zero[^]*The previous release runs again/);
    await reaches(job, ["a, 120"]);
    assert.deepEqual(job.printed().slice(written), ["-U[a, 100]", "+U[a, 120]"]);
    await job.destroy();
  });

  it("counts as lost only from where the job began, and is then read from replayFrom [extended]", async () => {
    const job = jobNamed("trimmed", base);
    const summing = (total: string) => script(job, "'scan.startup.mode' = 'latest-offset'", total);
    await kafka.produce("trimmed", payments(4));
    await job.deploy(summing("SUM(amount)"));
    await kafka.produce("trimmed", payments(2));
    await reaches(job, ["a, 20"]);
    await trim("trimmed", 3);
    await job.deploy(await job.approved(summing("SUM(amount * 2)")));
    await reaches(job, ["a, 60"]);

    await kafka.produce("trimmed", payments(1));
    await reaches(job, ["a, 80"]);
    await trim("trimmed", 6);
    const edit = summing("SUM(amount * 3)");
    const lost = /no longer holds all that payments has read: trimmed-0 has lost its offsets 3 to 5/;
    await isRefused(job, edit, "replay", lost);
    const output = await isRefused(job, { ...edit, replayFrom: "2020-01-01T00:00:00Z" }, "rebuild", lost);
    await job.deploy(await job.approved({ ...edit, replayFrom: suggestedTimeIn(output) }, "replay"));
    await reaches(job, ["a, 30"]);
    await job.destroy();
  });

  it("is cut for an append table though the job has read nothing of a topic since its group's offsets [extended]", async () => {
    const job = jobNamed("firsts", base);
    const firsts = (key: string) => ({
      sql: `CREATE TABLE payments (shop STRING, amount INT) WITH ('connector' = 'kafka', 'topic' = 'quiet;busy',
          'properties.bootstrap.servers' = '${kafka.servers}', 'format' = 'json',
          'properties.group.id' = 'firsts', 'properties.auto.offset.reset' = 'latest');
        CREATE TABLE firsts (shop STRING, amount INT) WITH (${printTo(job)});
        INSERT INTO firsts SELECT shop, amount
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY PROCTIME()) AS n FROM payments) WHERE n = 1;`,
    });
    await kafka.produce("quiet", payments(1, { shop: "old" }));
    await job.deploy(firsts("shop"));
    await eventually("a row", () => kafka.produce("busy", payments(1)).then(() => job.printed().length > 0));
    await job.deploy(await job.approved(firsts("shop, amount")));
    await kafka.produce("busy", [{ shop: "old", amount: 10 }, ...payments(1), ...payments(1, { amount: 7 })]);
    await eventually("the next row", () => job.printed().length > 1, { timeoutMs: 30_000 });
    assert.deepEqual(job.printed(), ["+I[a, 10]", "+I[a, 7]"]);
    await job.destroy();
  });

  it("gives a filter the job's keys though it has no position in a topic, and has lost rows of another [extended]", async () => {
    const job = jobNamed("unread", base);
    const summing = (filter: string) => ({
      sql: script(job, "'properties.group.id' = 'unread', 'properties.auto.offset.reset' = 'latest'", "SUM(amount)")
        .sql.replace("'topic' = 'unread", "$&;read")
        .replace("GROUP BY", `WHERE ${filter} $&`),
      replayFrom: ALL_THAT_IS_LEFT,
    });
    await kafka.produce("unread", payments(1, { shop: "old" }));
    await job.deploy(summing("TRUE"));
    let sent = 0;
    await eventually("a row", async () => {
      await kafka.produce("read", payments(1, { shop: "lost" }));
      return ++sent && job.printed().length > 0;
    });
    await kafka.produce("read", [...payments(2), ...payments(1, { shop: "small", amount: 1 })]);
    await eventually("the last row", () => job.printed().includes("+I[small, 1]"));
    await trim("read", sent);

    await job.deploy(await job.approved(summing("amount > 9")));
    await reaches(job, ["a, 20", "old, 10"]);
    await job.destroy();
  });

  it("is rebuilt into a topic of upserts, with a tombstone for a key that goes, and out of it [extended]", async () => {
    const [writer, reader] = [jobNamed("orders", base), jobNamed("reader", base)];
    const topic = (name: string) => `'topic' = '${name}', 'properties.bootstrap.servers' = '${kafka.servers}'`;
    const sums = (key: string) => `CREATE TABLE sums (shop ${key} PRIMARY KEY NOT ENFORCED, total INT NOT NULL)
      WITH ('connector' = 'upsert-kafka', ${topic("sums")}, 'key.format' = 'json', 'value.format' = 'json');`;
    const writing = (key: string, filter: string) => ({
      sql: `${sums(key)} CREATE TABLE orders (shop INT, amount INT NOT NULL)
        WITH ('connector' = 'kafka', ${topic("orders")}, 'format' = 'json', 'scan.startup.mode' = 'earliest-offset');
        INSERT INTO sums SELECT shop, SUM(amount) FROM orders WHERE ${filter} GROUP BY shop;`,
    });
    const reading = (total: string) => ({
      sql: `${sums("BIGINT")} CREATE TABLE totals (tag STRING PRIMARY KEY NOT ENFORCED, total INT) WITH (${printTo(reader)});
        INSERT INTO totals SELECT 'all', ${total} FROM sums;`,
    });
    await kafka.produce("orders", [...payments(2, { shop: 1 }), { shop: 1, amount: 1 }, { shop: 2, amount: 3 }]);
    await Promise.all([writer.deploy(writing("INT", "TRUE")), reader.deploy(reading("SUM(total)"))]);
    await reaches(reader, ["all, 24"]);
    await writer.deploy(await writer.approved(writing("BIGINT", "amount > 9")));
    await reaches(reader, ["all, 20"]);
    await reader.deploy(await reader.approved(reading("SUM(total + 1)")));
    await reaches(reader, ["all, 21"]);
    await Promise.all([writer.destroy(), reader.destroy()]);
  });

  it("is not summed by a column that its old rows lack, until replayFrom says how [extended]", async () => {
    const job = jobNamed("widened", base);
    // The column is declared from the start, as it is in a catalog that the job upstream has changed.
    const summing = (total: string) =>
      script(job, "'scan.startup.mode' = 'earliest-offset'", total, ", fee INT, tip INT, unused INT");
    await kafka.produce("widened", [...payments(30), ...payments(1, { tip: 1 }), ...payments(30)]);
    await sleep(10);
    await kafka.produce("widened", payments(2, { fee: 3 }));
    await job.deploy(summing("SUM(amount)"));
    await reaches(job, ["a, 630"]);

    const edit = summing("SUM(COALESCE(fee, 0) + COALESCE(tip, 0))");
    const lacking = /The oldest rows of payments lack fee, and would give null there/;
    await isRefused(job, edit, "replay", lacking);
    const replayFrom = suggestedTimeIn(await isRefused(job, edit, "rebuild", lacking));
    await job.deploy(await job.approved({ ...edit, replayFrom }));
    await reaches(job, ["a, 6"]);

    const later = summing("SUM(amount - COALESCE(fee, 0))");
    await isRefused(job, later, "replay", lacking);
    await job.deploy(await job.approved({ ...later, replayFrom: ALL_THAT_IS_LEFT }, "replay"));
    await reaches(job, ["a, 624"]);
  });
}
