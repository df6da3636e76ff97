// Rebuilds in which aggregates give their rows from state: the old one its keys, and the new one its totals.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { Folders } from "../../support/rebuild/folders";
import { localJobs } from "../../support/rebuild/local";
import { ALL_THAT_IS_LEFT, reaches } from "../../support/rebuild/printed";
import { NEWEST_FLINK } from "../../support/versions";

const totals = (filter: string, having = "") => `
  CREATE TABLE orders (shop STRING, amount INT, kind STRING) WITH (
    'connector' = 'filesystem', 'path' = '/data/orders', 'format' = 'debezium-json', 'source.monitor-interval' = '10s');
  CREATE TABLE totals (shop STRING PRIMARY KEY NOT ENFORCED, n BIGINT, amounts BIGINT, most INT) WITH ('connector' = 'print');
  INSERT INTO totals SELECT shop, COUNT(*), COUNT(DISTINCT amount), MAX(amount)
  FROM orders WHERE ${filter} GROUP BY shop ${having};`;

const added = (shop: string, amount: number, kind = "sale") => ({ op: "c", after: { shop, amount, kind } });
const removed = (shop: string, amount: number) => ({ op: "d", before: added(shop, amount).after });
const upTo = (most: number) => Array.from({ length: most }, (_, index) => index + 1);

const batches = {
  "table.exec.mini-batch.enabled": "true",
  "table.exec.mini-batch.allow-latency": "100 ms",
  "table.exec.mini-batch.size": "7",
};

describe("a rebuild of totals", () => {
  const jobNamed = localJobs();

  const ways: [string, { config?: object; flinkVersion?: string }][] = [
    ["row by row", {}],
    [
      "on RocksDB, with objects reused [extended]",
      { config: { "state.backend.type": "rocksdb", "pipeline.object-reuse": "true" } },
    ],
    ["in mini-batches [extended]", { config: { ...batches, "table.optimizer.agg-phase-strategy": "ONE_PHASE" } }],
    ["in two phases [extended]", { config: batches }],
    ["in buckets [extended]", { config: { ...batches, "table.optimizer.distinct-agg.split.enabled": "true" } }],
    [`on Flink ${NEWEST_FLINK} [extended]`, { flinkVersion: NEWEST_FLINK }],
    [`in two phases on Flink ${NEWEST_FLINK} [extended]`, { config: batches, flinkVersion: NEWEST_FLINK }],
  ];
  for (const [index, [way, base]] of ways.entries()) {
    it(`deletes keys that only the job's state knows, and those that come meanwhile, ${way}`, async () => {
      const [job, folders] = [jobNamed(`totals${index}`, { ...base, replayFrom: ALL_THAT_IS_LEFT }), new Folders()];
      const expired = folders.write("orders", [added("expired", 4)]);
      await job.deploy(folders.sql(totals("TRUE"), job));
      folders.write("orders", [
        ...upTo(300).flatMap((amount) => [added("a", amount), added("b", amount % 7), added("tests", amount, "test")]),
        ...[added("closed", 1), added("a", 999, "test"), removed("a", 300), added("late", 1), added("late", 2)],
      ]);
      const others = ["closed, 1, 1, 1", "expired, 1, 1, 4", "late, 2, 2, 2", "tests, 300, 300, 300"];
      await reaches(job, ["a, 300, 300, 999", "b, 300, 7, 6", ...others]);
      rmSync(expired);

      let written = 0;
      await job.deploy(await job.approved(folders.sql(totals("kind <> 'test'"), job)), async ({ event }) => {
        if (event === "stopped") written = job.printed().length;
        if (event !== "rebuilding") return;
        folders.write("orders", [removed("closed", 1), added("newest", 5, "test")]);
        await reaches(job, ["a, 300, 300, 999", "b, 300, 7, 6", ...others.slice(1), "newest, 1, 1, 5"].sort());
      });
      const right = ["a, 299, 299, 299", "b, 300, 7, 6", "late, 2, 2, 2"];
      await reaches(job, right);
      const updates = job.printed().filter((change, at) => at >= written && change.startsWith("+"));
      assert.deepEqual(
        updates.sort(),
        right.map((row) => `+U[${row}]`),
      );
    });
  }

  it("deletes no key that HAVING has kept out of the table, which another job may own [extended]", async () => {
    const [job, folders] = [jobNamed("having"), new Folders()];
    const sql = (filter: string) => folders.sql(totals(filter, "HAVING COUNT(*) > 1"), job);
    folders.write(
      "orders",
      [1, 2].flatMap((n) => [added("a", n), added("tests", n, "test"), added(`once${n}`, n)]),
    );
    await job.deploy(sql("TRUE"));
    await reaches(job, ["a, 2, 2, 2", "tests, 2, 2, 2"]);
    const written = job.printed().length;
    await job.deploy(await job.approved(sql("kind <> 'test'")));
    await reaches(job, ["a, 2, 2, 2"]);
    assert.deepEqual(job.printed().slice(written).sort(), ["+U[a, 2, 2, 2]", "-D[tests, 2, 2, 2]"]);
  });

  for (const choice of ["reset", "replay"]) {
    it(`deletes the keys from before a ${choice}, which the job's state lacks [extended]`, async () => {
      const [job, folders] = [jobNamed(choice), new Folders()];
      const sql = (filter: string, most: string) =>
        folders.sql(totals(filter).replace("MAX(amount)", most).replace("debezium-json", "json"), job);
      folders.write("orders", [added("a", 1).after, added("tests", 1, "test").after]);
      await job.deploy(sql("TRUE", "MAX(amount)"));
      await reaches(job, ["a, 1, 1, 1", "tests, 1, 1, 1"]);
      // The folder's files are a second apart, from the start of 1970.
      const afresh = { ...sql("TRUE", "MAX(amount + 1)"), replayFrom: "1970-01-01T00:00:02Z" };
      await job.deploy(await job.approved(afresh, choice));
      folders.write("orders", [added("a", 5).after]);
      await reaches(job, ["a, 1, 1, 6", "tests, 1, 1, 1"]);
      await job.deploy(await job.approved(sql("kind <> 'test'", "MAX(amount + 1)")));
      await reaches(job, ["a, 2, 2, 6"]);
    });
  }
});
