import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isCrashLooping } from "../../../provider/rollout/health";
import { newestState } from "../../../provider/rollout/snapshots";
import { openStoreAt } from "../../../provider/stores/open";
import { newJobId } from "../../../provider/targets/job-id";
import type { Launch } from "../../../provider/targets/target";
import { FilePipeline, numbering } from "../../support/file-pipeline";
import { startKafka } from "../../support/kafka";
import { launchFor, type Place } from "../../support/launch";
import { PAIMON_DEPENDENCIES } from "../../support/paimon";
import { startPostgres, type Postgres } from "../../support/postgres";
import { temporaryFolder } from "../../support/processes";
import { cancelJobs, SESSION_VERSION, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";
import { failureOf, placeOn, startAndWatch } from "../../support/watched-runs";

describe("a new run on a real cluster", () => {
  let place: Place;
  const seen = async (run: Launch) => {
    const observation = await place.target.observe(run);
    assert(observation.status !== "absent");
    return observation;
  };
  // No checkpoint comes unless it is asked for.
  const config = { "execution.checkpointing.interval": "1 h" };

  before(async () => (place = await placeOn({ session: { url: (await sharedSession()).url } }, SESSION_VERSION)));
  afterEach(async () => cancelJobs((await sharedSession()).url));

  describe("that writes to PostgreSQL through a buffer", () => {
    let postgres: Postgres;
    let pipeline: FilePipeline;
    const writingTo = (table: string) => {
      pipeline = new FilePipeline();
      const sql = `${pipeline.tables}
        CREATE TABLE payments (id BIGINT, fee BIGINT) WITH (
          'connector' = 'jdbc', 'url' = 'jdbc:postgresql://${postgres.address}/postgres', 'table-name' = '${table}',
          'username' = 'etl', 'password' = 'etl-password',
          'sink.buffer-flush.interval' = '1 h', 'sink.buffer-flush.max-rows' = '1000', 'sink.max-retries' = '0');
        INSERT INTO payments SELECT id, id * 2 FROM records;`;
      const dependencies = [
        "maven:org.apache.flink:flink-connector-jdbc:3.3.0-1.20",
        "maven:org.postgresql:postgresql:42.7.4",
      ];
      return launchFor(table, { sql, dependencies, config }, place);
    };

    before(async () => {
      postgres = await startPostgres("etl", "etl-password");
      await postgres.query("postgres", "CREATE TABLE whole (id BIGINT, fee BIGINT); CREATE TABLE lacking (id BIGINT)");
    });
    after(() => postgres.stop());

    it("has succeeded once the rows are in the table, though it is one chain", async () => {
      const launch = await writingTo("whole");
      const health = await startAndWatch(place, launch, { onceRunning: () => sleep(2000).then(() => pipeline.send()) });
      assert.deepEqual(health, { kind: "running", rows: "all" });
      assert.deepEqual(await postgres.query("postgres", "SELECT SUM(fee) AS fees FROM whole"), [{ fees: "30" }]);
      assert.equal((await place.target.describeVertices(launch)).length, 1);
      assert.deepEqual((await place.target.progress(launch))!.sinks, [{ name: "payments", rows: 5 }]);
      assert.equal((await seen(launch)).completedSnapshots, 1);
    });

    it("has failed, with nothing committed, if the table lacks a column", async () => {
      const launch = await writingTo("lacking");
      const onceRunning = () => sleep(2000).then(() => pipeline.send());
      const { reason, committed } = failureOf(await startAndWatch(place, launch, { onceRunning, settleSeconds: 6 }));
      assert.match(reason, /column "fee" of relation "lacking" does not exist/);
      assert.equal(committed, false);

      const between = await eventually("it to run again", async () => {
        const now = await seen(launch);
        return now.status === "running" && now;
      });
      assert(isCrashLooping(between), JSON.stringify(between));
      assert.deepEqual([between.history!.restarts, between.history!.checkpoints!.failed], [2, 2]);
      const [newer, older] = await place.target.logs(launch);
      assert(newer!.time! > older!.time! && newer!.cause === reason);
    });
  });

  it("knows the sinks of Kafka and Paimon, and how far behind a Kafka source is [extended]", async () => {
    const kafka = await startKafka();
    await kafka.createTopics(["in", "out"], 1);
    await kafka.produce("in", [{ id: 1 }, { id: 2 }]);
    const topic = (name: string) => `CREATE TEMPORARY TABLE topic_${name} (id BIGINT) WITH (
      'connector' = 'kafka', 'topic' = '${name}', 'properties.bootstrap.servers' = '${kafka.servers}',
      'scan.startup.mode' = 'earliest-offset', 'format' = 'json');`;
    const sql = `${topic("in")}${topic("out")}
      CREATE TEMPORARY TABLE lake (id BIGINT, PRIMARY KEY (id) NOT ENFORCED) WITH (
        'connector' = 'paimon', 'path' = 'file://${temporaryFolder("paimon")}/lake', 'auto-create' = 'true', 'bucket' = '1');
      INSERT INTO topic_out SELECT id FROM topic_in;
      INSERT INTO lake SELECT id FROM topic_in WHERE id > 1;`;
    const dependencies = ["maven:org.apache.flink:flink-connector-kafka:3.4.0-1.20", ...PAIMON_DEPENDENCIES];
    const launch = await launchFor("connectors", { sql, dependencies, config }, place);
    assert.deepEqual(await startAndWatch(place, launch, { settleSeconds: 30 }), { kind: "running", rows: "all" });
    const { sinks, rowsRead, rowsBehind } = (await place.target.progress(launch))!;
    assert.deepEqual(sinks.map(({ name, rows }) => `${name} ${rows}`).sort(), ["lake 1", "topic_out 2"]);
    assert.deepEqual([rowsRead, rowsBehind], [2, 0]);
    await kafka.stop();
  });

  it("counts the rows of many sinks behind a source that has ended", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `out_${index}`);
    const sql = `CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');
      CREATE VIEW joined AS SELECT n FROM ticks CROSS JOIN (VALUES (1), (2)) AS sides (side);
      ${names.map((name) => `CREATE TABLE ${name} (n INT) WITH ('connector' = 'blackhole');`).join("")}
      ${names.map((name) => `INSERT INTO ${name} SELECT n FROM joined;`).join("")}`;
    const launch = await launchFor("many", { sql, config }, place);
    assert.deepEqual(await startAndWatch(place, launch, { settleSeconds: 30 }), { kind: "running", rows: "all" });
    const { sinks } = (await place.target.progress(launch))!;
    assert.deepEqual(sinks.map(({ name }) => name).sort(), names.sort());
  });

  it("does not go on from a savepoint that a failover has gone back past", async () => {
    const pipeline = new FilePipeline();
    const sql = `${pipeline.tables}INSERT INTO numbered SELECT id, CAST(IF(id > 5, 'x', '1') AS BIGINT) FROM records`;
    const launch = await launchFor("passed-over", { sql, config }, place);
    pipeline.send();
    assert.deepEqual(await startAndWatch(place, launch), { kind: "running", rows: "all" });
    const checkpoint = (await seen(launch)).latest!.path;
    const directory = `${place.stateDir}/trials`;
    const savepoint = await place.target.savepoint(launch, { directory, stop: false, timeoutMs: 60_000 });
    await eventually("the savepoint", async () => (await seen(launch)).latest!.path === savepoint);

    pipeline.send();
    await eventually("the failure", async () => (await seen(launch)).failure);
    assert.equal((await newestState(launch, await seen(launch), openStoreAt))!.path, checkpoint);
  });

  it("checkpoints after a restore with the changelog backend, and leaves the savepoint alone", async () => {
    const pipeline = new FilePipeline();
    const sql = `SET 'state.changelog.enabled' = 'true';${pipeline.sql(numbering())}`;
    const first = await launchFor("changelog", { sql }, place);
    pipeline.send();
    assert.equal((await startAndWatch(place, first)).kind, "running");
    const stop = { directory: `${place.stateDir}/stop`, stop: true, timeoutMs: 60_000 };
    const restoreFrom = await place.target.savepoint(first, stop);

    pipeline.send();
    const second = { ...first, jobId: newJobId(first.jobKey) };
    assert.deepEqual(await startAndWatch(place, second, { restoreFrom }), { kind: "running", rows: "all" });
    await pipeline.goesOn();
    assert(existsSync(`${restoreFrom.replace(/^file:/, "")}/_metadata`));
  });
});
