import { renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Standalone } from "../../tests/support/flink-home";
import { temporaryFolder } from "../../tests/support/processes";
import { LocalJob } from "../../tests/support/rebuild/local";
import { eventually } from "../../tests/support/wait";
import { inSeconds, medians, mediansOf, type Row, type Scale } from "./measure";
import { onCluster } from "./running";

const [ROWS_IN_A_FILE, KEYS] = [100_000, 10_000];
const [LAST_KEY, TICK_KEY] = [KEYS - 1, -1];
const TICK_MS = 100;

interface Timing {
  /** From the call until the new version has written a total of all history, and of any ticks up to then. */
  whole: number;
  /** From the old version's last row to the new one's first. */
  pause: number;
}

/** Two aggregates by key over a folder of history, to which a row is added ten times a second while a pause is measured. */
class Totals {
  sum = "amount";
  filter = "TRUE";
  /** With a TTL, the job's state cannot tell which keys it has written. */
  ttl = "0 s";
  private readonly folder = temporaryFolder("history");
  private version = 0;
  private ticks = 0;

  constructor(
    private readonly cluster: Standalone,
    private readonly files: number,
  ) {
    const rows = Array.from({ length: ROWS_IN_A_FILE }, (_, row) => `${row % KEYS},${row % 97},1\n`).join("");
    for (let file = 0; file < files; file++) writeFileSync(path.join(this.folder, `${file}.csv`), rows);
  }

  /** Every update goes to `totals`. `marks` shows the ticks, and the last key once it has had all its history. */
  nextVersion(): { sql: string } {
    const isWhole = `n = ${(this.files * ROWS_IN_A_FILE) / KEYS} AND k = ${LAST_KEY}`;
    return {
      sql: `SET 'execution.checkpointing.interval' = '10 s';
        SET 'table.exec.state.ttl' = '${this.ttl}';
        CREATE TABLE events (k INT, amount INT, fee INT) WITH (
          'connector' = 'filesystem', 'path' = '${this.folder}', 'format' = 'csv', 'source.monitor-interval' = '${TICK_MS} ms');
        CREATE TABLE totals (k INT PRIMARY KEY NOT ENFORCED, n BIGINT, total INT) WITH ('connector' = 'blackhole');
        CREATE TABLE marks (k INT PRIMARY KEY NOT ENFORCED, n BIGINT, version INT) WITH ('connector' = 'print');
        CREATE TEMPORARY VIEW sums AS SELECT k, COUNT(*) AS n, SUM(${this.sum}) AS total FROM events WHERE ${this.filter} GROUP BY k;
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO totals SELECT * FROM sums;
          INSERT INTO marks SELECT k, n, ${++this.version} FROM sums WHERE (${isWhole}) OR k = ${TICK_KEY} OR n < 0;
        END;`,
    };
  }

  /** The preview is no part of it. An upgrade writes only the ticks, so that is the `key` to wait for. */
  async timed(job: LocalJob, args: Record<string, unknown>, { key = LAST_KEY, ticks = false } = {}): Promise<Timing> {
    await job.preview(args);
    const ticker = setInterval(() => ticks && this.tick(), TICK_MS);
    const start = performance.now();
    let [seen, lastOld, firstNew] = [this.cluster.printed().length, start, Infinity];
    let [ticksOwed, ticksShown] = [Infinity, 0];
    const hasShown = (): number | false => {
      const text = this.cluster
        .printed()
        .slice(seen)
        .replace(/[^\n]*$/, "");
      const [now, mark] = [performance.now(), `, ${this.version}]`];
      const lines = text.split("\n").filter(Boolean);
      seen += text.length;
      const fresh = lines.filter((line) => line.endsWith(mark)).map((line) => line.match(/-?\d+/g)?.map(Number) ?? []);
      if (fresh.length > 0) firstNew = Math.min(firstNew, now);
      else if (lines.length > 0 && firstNew === Infinity) lastOld = now;
      for (const [shownKey, count = 0] of fresh) {
        if (shownKey === key) ticksOwed = Math.min(ticksOwed, this.ticks);
        if (shownKey === TICK_KEY) ticksShown = count;
      }
      return ticksShown >= ticksOwed && now;
    };
    const shown = eventually("the new version's rows", hasShown, { timeoutMs: 600_000, intervalMs: 20 });
    const [, at] = await Promise.all([job.deploy(args), shown]).finally(() => clearInterval(ticker));
    return { whole: (at - start) / 1000, pause: (firstNew - lastOld) / 1000 };
  }

  private tick(): void {
    writeFileSync(path.join(this.folder, ".tick"), `${TICK_KEY},1,1\n`);
    renameSync(path.join(this.folder, ".tick"), path.join(this.folder, `tick-${++this.ticks}.csv`));
  }
}

function rowOf(work: string, ours: number, other: number, beside: string, most: number): Row {
  return {
    work,
    ours: inSeconds(ours),
    beside: `${inSeconds(other)}: ${beside}`,
    result: `${(ours / other).toFixed(2)} times the time`,
    goal: `at most ${most}`,
    met: ours / other <= most,
  };
}

/** On a standalone cluster whose metrics are as old as Flink's default lets them be. 100 "jobs" are 10 million rows. */
export function rebuild(scale: Scale): Promise<Row[]> {
  return onCluster(async (cluster) => {
    const totals = new Totals(cluster, scale.jobs);
    const place = { target: { session: { url: cluster.url } }, artifacts: temporaryFolder("store") };
    const live = new LocalJob("live", place);
    await totals.timed(live, totals.nextVersion());

    let edits = 0;
    const rebuilt = async (
      job: LocalJob,
      edit: Partial<Pick<Totals, "sum" | "filter">>,
      ticks = false,
    ): Promise<Timing> => totals.timed(job, await job.approved(Object.assign(totals, edit).nextVersion()), { ticks });
    const newFormula = () => ({ sum: `amount - fee * ${++edits + 1}` });
    // It leaves no row out, but the plans cannot show that.
    const newFilter = () => ({ filter: `amount < ${1000 - ++edits}` });
    const started = async (): Promise<number> => {
      const job = new LocalJob(`plain${++edits}`, place);
      return (await totals.timed(job, totals.nextVersion()).finally(() => job.destroy())).whole;
    };
    const [formula = NaN, plain = NaN, filter = NaN] = await mediansOf(scale, [
      async () => (await rebuilt(live, newFormula())).whole,
      started,
      async () => (await rebuilt(live, newFilter())).whole,
    ]);

    const expiring = new LocalJob("expiring", place);
    totals.ttl = "1 d";
    await totals.timed(expiring, totals.nextVersion());
    const [twice, once] = await medians(scale, async () => (await rebuilt(expiring, newFilter())).whole, started);
    await expiring.destroy();
    totals.ttl = "0 s";

    // Last, since each tick is a file that every later job has to list and read.
    const [pause = NaN, usual = NaN] = await mediansOf(scale, [
      async () => (await rebuilt(live, newFormula(), true)).pause,
      async () => (await totals.timed(live, totals.nextVersion(), { key: TICK_KEY, ticks: true })).pause,
    ]);
    const rows = `${(scale.jobs * ROWS_IN_A_FILE) / 1e6} million rows`;
    return [
      rowOf(`rebuild of a formula from ${rows}`, formula, plain, "a new job's catch-up", 1.3),
      rowOf(`rebuild of a filter from ${rows}`, filter, plain, "likewise", 1.3),
      rowOf("the same with a state TTL, which reads history twice", twice, once, "likewise, with that TTL", 1.3),
      rowOf("pause in output during a rebuild", pause, usual, "an ordinary upgrade", 2),
    ];
  });
}
