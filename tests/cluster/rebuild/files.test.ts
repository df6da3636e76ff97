import assert from "node:assert/strict";
import { readdirSync, rmSync, utimesSync } from "node:fs";
import path from "node:path";
import everyday from "../../support/edits/everyday-edits.json";
import { Folders } from "../../support/rebuild/folders";
import { localJobs, tableOf } from "../../support/rebuild/local";
import { ALL_THAT_IS_LEFT, reaches, suggestedTimeIn } from "../../support/rebuild/printed";
import { NEWEST_FLINK } from "../../support/versions";
import { eventually } from "../../support/wait";

const editNamed = (name: string) => everyday.find((edit) => edit.name === name)!;
const event = (country: string, amount: number, kind = "sale") => ({
  country,
  amount,
  fee: 1,
  kind,
  ts: "2025-01-01 00:00:00",
});
const added = (after: object) => ({ op: "c", after });
const customer = (id: number, name: string, tier: string) => ({ id, name, tier, ts: "2025-01-01 00:00:00" });
const order = (id: number, customer_id: number, status = "new") => ({ id, customer_id, shop_id: 7, status });

describe("a rebuild from files", () => {
  const jobNamed = localJobs();

  async function startTotals(name: string, before: string, base = {}) {
    const [job, folders] = [jobNamed(name, base), new Folders()];
    const first = folders.write("events", [event("de", 10), event("de", 20, "test"), event("xx", 5, "test")]);
    folders.write("events", [event("fr", 7), event("de", 30)]);
    await job.deploy(folders.sql(before, job));
    await reaches(job, ["de, 3, 60.00", "fr, 1, 7.00", "xx, 1, 5.00"]);
    return { job, folders, first };
  }

  async function tightensFilter(name: string, base: { config?: object; flinkVersion?: string } = {}) {
    const { before, after } = editNamed("filter: exclude test traffic from running totals");
    const { job, folders } = await startTotals(name, before, base);
    const written = job.printed().length;
    await job.deploy(await job.approved(folders.sql(after, job)));
    await reaches(job, ["de, 2, 40.00", "fr, 1, 7.00"]);
    assert.deepEqual(job.printed().slice(written).sort(), ["+U[de, 2, 40.00]", "+U[fr, 1, 7.00]", "-D[xx, 1, 5.00]"]);

    // The next upgrade leaves the gate behind, and writes nothing again.
    await job.deploy({
      ...folders.sql(after, job),
      config: { ...base.config, "execution.checkpointing.interval": "7 s" },
    });
    folders.write("events", [event("fr", 1), event("xx", 1, "test")]);
    await reaches(job, ["de, 2, 40.00", "fr, 2, 8.00"]);
    assert.deepEqual(job.printed().slice(written + 3), ["-U[fr, 1, 7.00]", "+U[fr, 2, 8.00]"]);
  }

  it("writes each key once, deletes those that a filter now excludes, and goes on", () => tightensFilter("filter"));

  it("does so with three tasks on RocksDB [extended]", () =>
    tightensFilter("rocks", { config: { "state.backend.type": "rocksdb", "parallelism.default": "3" } }));

  for (const [name, reuse, mark] of [
    ["many", false, ""],
    ["reused", true, ", with objects reused [extended]"],
  ] as const) {
    it(`gets more keys right than a batch holds, whose rows grow and which begin alike${mark}`, async () => {
      const [job, folders] = [jobNamed(name, { config: { "pipeline.object-reuse": reuse } }), new Folders()];
      const keys = Array.from({ length: 40_000 }, (_, key) => `${"k".repeat(key % 20)}${Math.floor(key / 20)}`);
      const kindOf = (key: string) => (key.endsWith("7") ? "test" : "sale");
      const twice = (key: string) => [event(key, 1, kindOf(key)), event(key, 2, `${kindOf(key)} of ${key}`)];
      folders.write("events", [...keys.flatMap(twice), ...keys.map((key) => event(key, 4, kindOf(key)))]);
      const sql = editNamed("filter: exclude test traffic from running totals")
        .before.replace("n BIGINT", "kind STRING")
        .replace("COUNT(*)", "MAX(kind)");
      const rowsOf = (kept: string[]) => kept.map((key) => `${key}, ${kindOf(key)} of ${key}, 7.00`).sort();
      await job.deploy(folders.sql(sql, job));
      await reaches(job, rowsOf(keys));

      const written = job.printed().length;
      await job.deploy(await job.approved(folders.sql(sql.replace("GROUP BY", "WHERE kind < 't' $&"), job)));
      await reaches(job, rowsOf(keys.filter((key) => kindOf(key) === "sale")));
      assert.equal(job.printed().length - written, keys.length);
    });
  }

  it("corrects a formula, but not while files are gone, unless replayFrom says so [extended]", async () => {
    const { before, after } = editNamed("metric: correct its formula");
    const { job, folders, first } = await startTotals("formula", before);
    const edit = await job.approved(folders.sql(after, job));
    await job.deploy(edit);
    await reaches(job, ["de, 3, 57.00", "fr, 1, 6.00", "xx, 1, 4.00"]);

    rmSync(first);
    const { jobId } = job.outputs;
    for (const choice of ["replay", "rebuild"]) {
      const { output } = await job.up(await job.approved(folders.sql(before, job), choice));
      assert.match(output, /has read files that are gone or replaced: 998.json/);
    }
    assert.equal(job.outputs.jobId, jobId);
    await job.deploy(await job.approved({ ...folders.sql(before, job), replayFrom: ALL_THAT_IS_LEFT }));
    await reaches(job, ["de, 1, 30.00", "fr, 1, 7.00"]);
  });

  it("finds the keys to delete in history where the job's state has a TTL [extended]", () =>
    tightensFilter("expiring", { config: { "table.exec.state.ttl": "1 h" } }));

  it("deletes the keys of a release before the running one [extended]", async () => {
    const { before, after } = editNamed("filter: exclude test traffic from running totals");
    const { job, folders } = await startTotals("older", before);
    await job.deploy(await job.approved(folders.sql(after, job), "keep"));
    await job.deploy(await job.approved(folders.sql(after.replace("SUM(amount)", "SUM(amount - fee)"), job)));
    await reaches(job, ["de, 2, 38.00", "fr, 1, 6.00"]);
  });

  it("changes a deduplication's key before an append table, at one cut within a file [extended]", async () => {
    const [job, folders, edit] = [jobNamed("dedup"), new Folders(), editNamed("key: change the deduplication key")];
    // Each id comes for two users, and then for both again. The hash is there to take time.
    const [before, after] = [edit.before, edit.after].map((sql) =>
      sql.replace("FROM events)", "FROM events WHERE SHA512(REPEAT(event_id, 20000)) <> kind)"),
    ) as [string, string];
    let ids = 0;
    const send = (count: number) => {
      const fresh = Array.from({ length: count }, () => ++ids);
      const rows = fresh.flatMap((id) => [
        [id, 1],
        [id, 2],
        [1, 1],
        [id, 2],
      ]);
      folders.write(
        "events",
        rows.map(([id, user_id]) => ({ ...event("de", 1), event_id: String(id), user_id })),
      );
    };
    send(5);
    await job.deploy(folders.sql(before, job));
    await job.deploy(await job.approved(folders.sql(after, job)), async ({ event }) => {
      if (event !== "switching") return;
      send(1000);
      await eventually("the long file to be begun", () => job.printed().length > 6, { intervalMs: 10 });
    });
    send(5);
    await eventually("the last row", () => job.printed().includes(`+I[${ids}, 2, sale]`));

    const rows = job.printed().map((line) => line.match(/\d+/g)!.map(Number));
    const usersOf = (user: number) => rows.filter(([, each]) => each === user).map(([id]) => id!);
    const range = (first: number) => Array.from({ length: ids - first + 1 }, (_, index) => first + index);
    const cut = Math.min(...usersOf(2));
    assert.deepEqual([usersOf(1).sort((a, b) => a - b), usersOf(2).sort((a, b) => a - b)], [range(1), range(cut)]);
    assert(cut > 6 && cut < 1005, `The cut, at ${cut}, is not within the long file.`);
  });

  const EVENTS = `CREATE TABLE events (country STRING, amount INT, fee INT, tip INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
    WITH ('connector' = 'filesystem', 'path' = '/data/events', 'format' = 'json', 'source.monitor-interval' = '10s');`;
  const keyedBy = (key: string, type = "STRING") =>
    `CREATE TABLE o (country ${type}, n INT, PRIMARY KEY (${key}) NOT ENFORCED) WITH ('connector' = 'print');`;
  const at = (second: number, country: string, amount: number) => ({
    ...event(country, amount),
    ts: `2025-01-01 00:00:${String(second).padStart(2, "0")}`,
  });

  /** The old job never rolls its file over, so it is still open at the switch. */
  async function appendsToFiles(table: string, parallelism: number, queries: [string, string], expected: string[]) {
    const [job, folders] = [jobNamed(table), new Folders()];
    const sql = (query: string, rollover: string) =>
      folders.sql(
        `SET 'parallelism.default' = '${parallelism}'; SET 'execution.checkpointing.interval' = '500 ms'; ${EVENTS}
        CREATE TABLE o (country STRING, n INT) WITH ('connector' = 'filesystem', 'path' = '/data/${table}', 'format' = 'json',
          'sink.rolling-policy.rollover-interval' = '${rollover}', 'sink.rolling-policy.check-interval' = '200 ms');
        INSERT INTO o ${query};`,
        job,
      );
    folders.write("events", [at(1, "de", 5), at(2, "de", 6), at(3, "fr", 7), at(12, "fr", 8)]);
    await job.deploy(sql(queries[0], "1 h"));
    const isOpen = () => readdirSync(path.join(folders.root, table)).some((name) => name.includes("inprogress"));
    await eventually("the first row", isOpen);

    await job.deploy(await job.approved(sql(queries[1], "1 s")));
    folders.write("events", [at(13, "de", 6), at(14, "fr", 9), at(21, "de", 5)]);
    await eventually("the files", () => (assert.deepEqual(folders.read(table), expected), true));
  }

  it("goes on with the files that the old job has open, from two tasks", () => {
    const firstBy = (key: string) => `SELECT country, amount
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY PROCTIME()) AS rn FROM events) WHERE rn = 1`;
    return appendsToFiles("firsts", 2, [firstBy("country"), firstBy("country, amount")], ["de,5", "fr,7", "fr,9"]);
  });

  // In one task: of two that wake from idleness, Flink takes the slower one's windows for late.
  it("goes on with them from a Top-N of windows [extended]", () => {
    const topOf = (sum: string) => `SELECT country, total
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS rn
        FROM (SELECT window_start, window_end, country, SUM(${sum}) AS total
          FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, country))
      WHERE rn <= 1`;
    return appendsToFiles("tops", 1, [topOf("amount"), topOf("amount - fee")], ["de,11", "fr,15"]);
  });

  it("reads in order though it has three tasks, beside a folder that ends and a list, into a wider key [extended]", async () => {
    const [job, folders] = [jobNamed("ordered", { config: { "parallelism.default": "3" } }), new Folders()];
    const sql = (type: string, value: string, filter: string) =>
      folders.sql(
        `${EVENTS} ${keyedBy("country", type)}
        CREATE TABLE shops (code STRING, factor INT) WITH ('connector' = 'filesystem', 'path' = '/data/shops', 'format' = 'json');
        INSERT INTO o SELECT country, n * factor * unit
        FROM (SELECT country, LAST_VALUE(${value}) AS n FROM events WHERE ${filter} GROUP BY country)
        JOIN shops ON country = code JOIN (VALUES ('de', 1), ('fr', 1)) AS units (name, unit) ON country = name;`,
        job,
      );
    const shops = folders.write("shops", [
      { code: "de", factor: 2 },
      { code: "fr", factor: 3 },
    ]);
    for (let amount = 1; amount <= 30; amount++) folders.write("events", [event("de", amount), event("fr", 1)]);
    await job.deploy(sql("VARCHAR(9)", "fee", "TRUE"));
    await reaches(job, ["de, 2", "fr, 3"]);

    await job.deploy(await job.approved(sql("STRING", "amount", "amount > 1")));
    await reaches(job, ["de, 60"]);
    folders.write("events", [event("fr", 5)]);
    await reaches(job, ["de, 60", "fr, 15"]);

    utimesSync(shops, 999, 999);
    const { output } = await job.up(await job.approved(sql("STRING", "fee", "TRUE")));
    assert.match(output, /shops has read files that are gone or replaced: 998.json/);
  });

  it("replays the files since those that lack a new column, and never the others [extended]", async () => {
    const [job, folders] = [jobNamed("since"), new Folders()];
    const sql = (sum: string) =>
      folders.sql(
        `${EVENTS} ${keyedBy("country")} INSERT INTO o SELECT country, ${sum} FROM events GROUP BY country;`,
        job,
      );
    const tipped = (tip: number) => folders.write("events", [{ ...event("de", 10), tip }]);
    [1, 2].forEach(() => folders.write("events", [event("de", 10)]));
    [1, 2].forEach(tipped);
    await job.deploy(sql("SUM(amount)"));
    await reaches(job, ["de, 40"]);

    const edit = sql("SUM(amount + COALESCE(tip, 0))");
    const { output } = await job.up(await job.approved(edit, "replay"));
    assert.match(output, /The oldest rows of events lack tip/);
    await job.deploy(await job.approved({ ...edit, replayFrom: suggestedTimeIn(output) }, "replay"));
    await reaches(job, ["de, 23"]);
    await job.deploy({ ...edit, config: { "execution.checkpointing.interval": "7 s" } });
    tipped(4);
    await reaches(job, ["de, 37"]);
  });

  it("gives a table a primary key, and deletes the rows that it had without one [extended]", async () => {
    const [job, folders] = [jobNamed("unkeyed"), new Folders()];
    const sql = (table: string, filter: string) =>
      folders.sql(
        `${EVENTS} ${table} INSERT INTO o SELECT country, SUM(amount) FROM events WHERE ${filter} GROUP BY country;`,
        job,
      );
    folders.write("events", [event("de", 10), event("de", 1), event("fr", 1)]);
    await job.deploy(sql("CREATE TABLE o (country STRING, n INT) WITH ('connector' = 'print');", "TRUE"));
    await reaches(job, ["de, 11", "fr, 1"]);
    await job.deploy(await job.approved(sql(keyedBy("country"), "amount > 1")));
    await reaches(job, ["de, 10"]);
  });

  const joins = {
    "column: add a dimension column through a CDC join": ["1, paid, Ann, gold", "2, new, null, null"],
    "join: add one more dimension to a CDC join": ["1, paid, Ann, Oslo", "2, new, null, Oslo"],
    "join: INNER to LEFT": ["1, paid, Ann", "2, new, null"],
  };
  for (const [index, [name, rows]] of Object.entries(joins).entries()) {
    it(`${name} [extended]`, async () => {
      const [job, folders, { before, after }] = [jobNamed(`join${index}`), new Folders(), editNamed(name)];
      folders.write("shops", [added({ id: 7, city: "Oslo" })]);
      folders.write("customers", [added(customer(1, "Ann", "gold"))]);
      folders.write("orders", [added(order(1, 1)), added(order(2, 2)), added(order(3, 1))]);
      await job.deploy(folders.sql(before, job));
      await eventually("the orders", () => tableOf(job.printed()).includes("3, new, Ann"));
      folders.write("orders", [
        { op: "u", before: order(1, 1), after: order(1, 1, "paid") },
        { op: "d", before: order(3, 1) },
      ]);
      await reaches(job, ["1, paid, Ann", ...(name.includes("INNER") ? [] : ["2, new, null"])]);

      const written = job.printed().length;
      await job.deploy(await job.approved(folders.sql(after, job)));
      await reaches(job, rows);
      const updates = job
        .printed()
        .slice(written)
        .filter((change) => !change.startsWith("-D[3,"));
      assert.deepEqual(
        updates.sort(),
        rows.map((row) => `+U[${row}]`),
      );

      folders.write("orders", [{ op: "d", before: order(2, 2) }]);
      await reaches(job, rows.slice(0, 1));
    });
  }

  it(`works on Flink ${NEWEST_FLINK} [extended]`, () => tightensFilter("newest", { flinkVersion: NEWEST_FLINK }));
});
