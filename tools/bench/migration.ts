import { readdirSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folderWith } from "../../tests/support/flinksql";
import { succeeded } from "../../tests/support/pulumi";
import { rest } from "../../tests/support/session";
import { eventually } from "../../tests/support/wait";
import { inSeconds, medians, type Row, type Scale } from "./measure";
import { onCluster, pauseBefore, stackOn, stamp } from "./running";

/** Each takes about a kilobyte of a savepoint. */
const KEYS = 1_050_000;
const LAST_KEY = -99;
/** So that RocksDB has all of the managed memory. On a quarter, its indexes do not fit its cache. */
const ONE_SLOT = { "taskmanager.numberOfTaskSlots": 1 };

/** The file fills the state once. The ticks go on, and only their rows are printed. */
const totals = (folder: string, version: number, calls: string[]) => `
  SET 'state.backend.type' = 'rocksdb';
  SET 'state.backend.rocksdb.use-bloom-filter' = 'true';
  SET 'execution.checkpointing.incremental' = 'true';
  SET 'execution.checkpointing.interval' = '1 h';
  SET 'execution.checkpointing.min-pause' = '1 h';
  CREATE TABLE history (k BIGINT) WITH ('connector' = 'filesystem', 'path' = '${folder}', 'format' = 'csv',
    'source.monitor-interval' = '1 h');
  CREATE TABLE ticks (k BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '20',
    'fields.k.min' = '-9', 'fields.k.max' = '-1');
  CREATE TABLE stamps (version STRING, made STRING, k BIGINT, n BIGINT, total BIGINT, PRIMARY KEY (k) NOT ENFORCED)
    WITH ('connector' = 'print');
  CREATE VIEW events AS SELECT k, IF(k < 0, '', REPEAT(MD5(CAST(k AS STRING)), 30)) AS note
    FROM (SELECT k FROM history UNION ALL SELECT k FROM ticks);
  INSERT INTO stamps SELECT ${stamp(version)}, k, n, total
  FROM (SELECT k, ${calls.join(", ")} FROM events GROUP BY k) WHERE note = '';`;

function bytesIn(folder: string): number {
  return readdirSync(folder).reduce((sum, name) => sum + statSync(path.join(folder, name)).size, 0);
}

/** One job is upgraded in turn with its aggregates as they are, and in another order, which rewrites every entry. */
export function migrationPause(scale: Scale): Promise<Row[]> {
  return onCluster(async (cluster) => {
    const folder = folderWith({ "keys.csv": [...Array(KEYS).keys(), LAST_KEY].join("\n") });
    const calls = ["COUNT(*) AS n", "SUM(k) AS total", "MAX(note) AS note"];
    let version = 1;
    const stack = await stackOn(cluster, "migration", totals(folder, version, calls));
    succeeded(await stack.up());
    await eventually("the state to fill", () => cluster.printed().includes(`, ${LAST_KEY}, 1, `), {
      timeoutMs: 20 * 60_000,
    });

    const upgrade = async (migrates: boolean) => {
      if (migrates) calls.reverse();
      stack.write({ "job.sql": totals(folder, ++version, calls) });
      const { output } = succeeded(await stack.up());
      if (/migrate[sd]/.test(output) !== migrates) throw new Error(`This is another kind of upgrade:\n${output}`);
      const seconds = await pauseBefore(cluster, version);
      console.error(`${migrates ? "migrating" : "plain"}: ${inSeconds(seconds)}`);
      return seconds;
    };
    const [migrating, plain] = await medians(
      scale,
      () => upgrade(true),
      () => upgrade(false),
    );
    const { latest } = await rest(cluster.url, `/jobs/${(await stack.outputs()).jobId}/checkpoints`);
    const gigabytes = bytesIn(fileURLToPath(latest.restored.external_path)) / 2 ** 30;
    return {
      work: `pause during an upgrade that migrates ${gigabytes.toFixed(2)} GB of RocksDB state`,
      ours: inSeconds(migrating),
      beside: `${inSeconds(plain)}: an upgrade that keeps it`,
      result: `${(migrating / plain).toFixed(2)} times the time`,
      goal: "at most 1.25",
      met: migrating / plain <= 1.25,
    };
  }, ONE_SLOT);
}
