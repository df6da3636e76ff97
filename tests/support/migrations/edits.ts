// An edit for each layout of state, and for each way in which a rewrite could give wrong numbers.
import { miniBatch, set, ttl, twoTasks } from "../edits/edit";
import type { Hints } from "./by-hand";
import { into, type Types } from "./tables";

export interface MigratingEdit extends Hints {
  name: string;
  before: string;
  after: string;
  /** The SQL whose rows are right, where something counts from the deploy. */
  oracle: string;
}

type Options = Record<string, string | number | boolean>;
type Extras = Hints & {
  options?: Options;
  before?: Options;
  after?: Options;
  was?: Types;
  types?: Types;
  functions?: string;
};

/**
 * `name TYPE = expression` for each column, around which `query` is built. In the new columns, `since(x)` is x from the
 * deploy on, and null before.
 */
function edit(name: string, query: (list: string) => string, was: string, now: string, extras: Extras = {}) {
  const script = (columns: string, options: Options | undefined, types: Types | undefined, since: string) => {
    const parts = columns.split("; ").map((column) => /^(\w+) (.+?)(?: = (.*))?$/.exec(column)!);
    const list = parts.map(([, name, , expression]) => (expression ? `${expression} AS ${name}` : name));
    const sink = parts.map(([, name, type]) => `${name} ${type!.replace(" KEY", " PRIMARY KEY NOT ENFORCED")}`);
    const select = query(list.join(", ")).replace(/since\(((\w+\.)?\w+)\)/g, since);
    return set({ ...extras.options, ...options }, `${extras.functions ?? ""}\n${into(sink.join(", "), select, types)}`);
  };
  return {
    name,
    before: script(was, extras.before, extras.was, "$1"),
    after: script(now, extras.after, extras.types, "$1"),
    oracle: script(now, undefined, extras.types, "(CASE WHEN $2fresh THEN $1 END)"),
    calls: extras.calls,
    fills: extras.fills,
  };
}

const select = (rest: string) => (list: string) => `SELECT ${list} FROM ${rest}`;
const byK = select("l GROUP BY k");
const cdcByK = select("cdc GROUP BY k");
const inWindows = (window: string) => select(`TABLE(${window}) GROUP BY k, window_start, window_end`);
const windowOf = (kind: string, sizes: string, table = "l") => `${kind}(TABLE ${table}, DESCRIPTOR(ts), ${sizes})`;
const seconds = (count: number) => `INTERVAL '${count}' SECOND`;
const tumble = windowOf("TUMBLE", seconds(30));
const hop = windowOf("HOP", `${seconds(10)}, ${seconds(30)}`);
const ranked = (from: string, over: string, last: number) => (list: string) =>
  `SELECT ${list} FROM (SELECT *, ROW_NUMBER() OVER (${over}) rn FROM ${from}) WHERE rn <= ${last}`.replace(
    "<= 1",
    "= 1",
  );

const k = "k STRING KEY";
const end = "k STRING; until_ts TIMESTAMP(3) = window_end";
const count = "c BIGINT = COUNT(*)";
const sumA = "sa BIGINT = SUM(a)";
const sumB = "sb BIGINT = SUM(b)";
const newSum = "sb BIGINT = SUM(since(b))";
const distinctB = "db BIGINT = COUNT(DISTINCT b)";
const wide = { n: "BIGINT", a: "BIGINT", b: "BIGINT" };
const threeTasks = { "parallelism.default": 3 };
const onePhase = { "table.optimizer.agg-phase-strategy": "ONE_PHASE" };
const split = { "table.optimizer.distinct-agg.split.enabled": true };
const firingEarly = { "table.exec.emit.early-fire.enabled": true, "table.exec.emit.early-fire.delay": "0 ms" };
const newMetrics = `${newSum}; ${sumA}; nd BIGINT = COUNT(DISTINCT since(n)); ${distinctB}`;
const newMetricsHints = { calls: [[null, 2, null, 1]] };
const oldMetrics = `av DOUBLE = AVG(a); ${distinctB}; ${sumA}`;

const filteredDistinct = (count: number) =>
  Array.from({ length: count }, (_, at) => `d${at} BIGINT = COUNT(DISTINCT b) FILTER (WHERE a > ${at})`).join("; ");

const aggregates: MigratingEdit[] = [
  edit(
    "aggregates of every width are added, removed and reordered",
    byK,
    `${k}; av INT = AVG(b); la STRING = LISTAGG(k); fv INT = FIRST_VALUE(a); ${sumA}; ${count}; mx INT = MAX(a)`,
    `${k}; mx INT = MAX(a); nav INT = AVG(since(a)); ${count}; nla STRING = LISTAGG(since(k), '-'); fv INT = FIRST_VALUE(a); ` +
      `nfv INT = FIRST_VALUE(since(b)); la STRING = LISTAGG(k); nf BIGINT = COUNT(since(a)) FILTER (WHERE b = 1)`,
    { calls: [[5, null, 4, null, 2, null, 1, null]] },
  ),
  edit(
    "DISTINCT bits move when a call comes before another",
    byK,
    `${k}; dn BIGINT = COUNT(DISTINCT n); ${distinctB}; df BIGINT = COUNT(DISTINCT b) FILTER (WHERE a > 30)`,
    `${k}; sd BIGINT = SUM(DISTINCT b) FILTER (WHERE fresh); df BIGINT = COUNT(DISTINCT b) FILTER (WHERE a > 30); ${distinctB}`,
    { calls: [[null, 2, 1]] },
  ),
  edit("two phases, under a TTL", byK, `${k}; ${oldMetrics}`, `${k}; ${newMetrics}`, {
    ...newMetricsHints,
    options: { ...miniBatch, ...ttl },
  }),
  edit("one phase becomes two", byK, `${k}; ${oldMetrics}`, `${k}; ${newMetrics}`, {
    ...newMetricsHints,
    options: miniBatch,
    before: onePhase,
  }),
  edit(
    "a distinct split, with a TTL turned on",
    byK,
    `${k}; ${distinctB}; sd BIGINT = SUM(DISTINCT b)`,
    `${k}; sd BIGINT = SUM(DISTINCT b); ${distinctB}`,
    {
      calls: [
        [1, 0],
        [1, 0],
      ],
      options: { ...miniBatch, ...split },
      after: ttl,
    },
  ),
  edit(
    "DISTINCT bits outgrow a long",
    byK,
    `${k}; ${filteredDistinct(64)}`,
    `${k}; sd BIGINT = SUM(DISTINCT b) FILTER (WHERE fresh); ${filteredDistinct(64)}`,
    { calls: [[null, ...Array(64).keys()]] },
  ),
  edit(
    "a user's function keeps its views",
    byK,
    `${k}; ${sumB}; seen STRING = seen(b)`,
    `${k}; seen STRING = seen(b); anew STRING = seen(since(n))`,
    { calls: [[1, null]], functions: "CREATE TEMPORARY FUNCTION seen AS 'chains.Seen';", after: ttl },
  ),
  edit("an aggregate without keys", select("l"), `${sumA}; ${sumB}`, `${sumB}; ${sumA}`, { calls: [[1, 0]] }),
  edit("a new COUNT(*) takes the hidden count", cdcByK, `${k}; ${sumA}`, `${k}; ${count}; ${sumA}`, {
    calls: [[null, 0]],
  }),
  edit("a removed COUNT(*) fills the hidden count", cdcByK, `${k}; ${count}; ${sumA}`, `${k}; ${sumA}`, {
    calls: [[1]],
  }),
  edit(
    "retracting views are renamed and widened, and DISTINCT counts move",
    cdcByK,
    `${k}; ${sumB}; mn BIGINT = MIN(a); sd BIGINT = SUM(DISTINCT b); mx BIGINT = MAX(a); ${distinctB}; ` +
      "lv BIGINT = LAST_VALUE(a); md DECIMAL(30, 4) = MAX(d); dn BIGINT = COUNT(DISTINCT n); sn BIGINT = SUM(DISTINCT n)",
    `${k}; sn BIGINT = SUM(DISTINCT n); dn BIGINT = COUNT(DISTINCT n); md DECIMAL(30, 4) = MAX(d); ` +
      `mx BIGINT = MAX(a); lv BIGINT = LAST_VALUE(a); ${distinctB}; mn BIGINT = MIN(a)`,
    { calls: [[8, 7, 6, 3, 5, 4, 1]], types: { ...wide, d: "DECIMAL(30, 4)" }, before: ttl },
  ),
  edit("a tumbling window", inWindows(tumble), `${end}; ${oldMetrics}`, `${end}; ${newMetrics}`, newMetricsHints),
  edit("a tumbling window in one phase", inWindows(tumble), `${end}; ${oldMetrics}`, `${end}; ${newMetrics}`, {
    ...newMetricsHints,
    options: onePhase,
  }),
  edit(
    "a new COUNT(*) takes a hopping window's hidden count",
    inWindows(hop),
    `${end}; ${oldMetrics}; df BIGINT = COUNT(DISTINCT b) FILTER (WHERE a > 30)`,
    `${end}; ${count}; ${newMetrics}`,
    { calls: [[null, null, 2, null, 1]] },
  ),
  edit(
    "a cumulating window",
    inWindows(windowOf("CUMULATE", `${seconds(10)}, ${seconds(50)}`)),
    `${end}; ${oldMetrics}`,
    `${end}; ${newMetrics}`,
    newMetricsHints,
  ),
  edit(
    "a session window",
    inWindows(`SESSION(TABLE l PARTITION BY k, DESCRIPTOR(ts), ${seconds(12)})`),
    `${end}; ${oldMetrics}`,
    `${end}; ${newMetrics}`,
    newMetricsHints,
  ),
  edit(
    "a GROUP BY session",
    select(`l GROUP BY k, SESSION(ts, ${seconds(12)})`),
    `k STRING; ${oldMetrics}`,
    `k STRING; ${newMetrics}`,
    newMetricsHints,
  ),
  edit(
    "a GROUP BY window that fires early",
    select(`l GROUP BY k, HOP(ts, ${seconds(10)}, ${seconds(30)})`),
    `k STRING; until_ts TIMESTAMP(3) = HOP_END(ts, ${seconds(10)}, ${seconds(30)}); ${sumB}; ${sumA}`,
    `k STRING; until_ts TIMESTAMP(3) = HOP_END(ts, ${seconds(10)}, ${seconds(30)}); ${sumA}; ${sumB}`,
    { calls: [[1, 0]], options: firingEarly },
  ),
  edit(
    "OVER all rows by arrival, with a TTL turned on",
    select("l WINDOW w AS (PARTITION BY k ORDER BY pt)"),
    "id INT; mx INT = MAX(a) OVER w; db BIGINT = COUNT(DISTINCT b) OVER w",
    "id INT; db BIGINT = COUNT(DISTINCT b) OVER w; mn INT = MIN(since(n)) OVER w; mx INT = MAX(a) OVER w",
    { calls: [[1, null, 0]], after: ttl },
  ),
  edit(
    "OVER all rows by event time",
    select("l WINDOW w AS (PARTITION BY k ORDER BY ts)"),
    "id INT; mn BIGINT = MIN(n) OVER w; cb BIGINT = COUNT(b) OVER w; mx BIGINT = MAX(a) OVER w",
    "id INT; mx BIGINT = MAX(a) OVER w; mn BIGINT = MIN(n) OVER w",
    { calls: [[2, 0]], types: wide },
  ),
  ...["ROWS BETWEEN 3 PRECEDING", `RANGE BETWEEN ${seconds(20)} PRECEDING`].map((frame) =>
    edit(
      `OVER ${frame}`,
      select(`l WINDOW w AS (PARTITION BY k ORDER BY ts ${frame} AND CURRENT ROW)`),
      "id INT; cb BIGINT = COUNT(b) OVER w; mx BIGINT = MAX(a) OVER w",
      "id INT; mx BIGINT = MAX(a) OVER w; mn BIGINT = MIN(since(n)) OVER w",
      { calls: [[1, null]], types: wide },
    ),
  ),
];

const keys: MigratingEdit[] = [
  edit(
    "negative keys move to other tasks as they widen",
    select("l GROUP BY n"),
    `n BIGINT; ${sumA}; ${distinctB}; av BIGINT = AVG(a)`,
    `n BIGINT; ${sumA}; ${distinctB}; av BIGINT = AVG(a)`,
    { was: { a: "SMALLINT", b: "TINYINT" }, types: wide, before: twoTasks, after: threeTasks },
  ),
  edit(
    "null long decimals and timestamps stay the same keys",
    select("l GROUP BY n, d, micros"),
    `n BIGINT; d DECIMAL(30, 2); micros TIMESTAMP(6); ${count}`,
    `n BIGINT; d DECIMAL(30, 2); micros TIMESTAMP(6); ${count}`,
    { types: { ...wide, d: "DECIMAL(30, 2)" }, options: { "pipeline.max-parallelism": 720 }, after: twoTasks },
  ),
  edit(
    "timers and views move with their keys, out of a compressed savepoint",
    select(`TABLE(${hop}) GROUP BY n, window_start, window_end`),
    `n BIGINT; until_ts TIMESTAMP(3) = window_end; ${distinctB}`,
    `n BIGINT; until_ts TIMESTAMP(3) = window_end; ${distinctB}`,
    { types: wide, options: { "execution.checkpointing.snapshot-compression": true } },
  ),
  edit("a key gets longer and NOT NULL", byK, `${k}; ${sumA}`, `${k}; ${sumA}`, { types: { k: "STRING NOT NULL" } }),
  edit("a key becomes nullable", byK, `${k}; ${sumA}`, `${k}; ${sumA}`, { was: { k: "VARCHAR(5) NOT NULL" } }),
];

const la = "la BIGINT = l.a";
const ra = "ra BIGINT = r.a";
const oldPair = `ld DECIMAL(30, 2) = l.d; ${la}; ${ra}`;
const newPair = `${la}; rb BIGINT = since(r.b); ${ra}; lb BIGINT = since(l.b)`;
const oldRow = "k STRING; d DECIMAL(30, 2); a BIGINT";
const newRow = "k STRING; a BIGINT; nb BIGINT = since(b)";
const within = `l.n = r.n AND r.ts BETWEEN l.ts - ${seconds(15)} AND l.ts + ${seconds(15)}`;
const windowRows = `TABLE(${tumble})`;
const perWindow = "PARTITION BY k, window_start, window_end";

const rows: MigratingEdit[] = [
  edit("a join without unique keys", select("l JOIN r ON l.n = r.n"), oldPair, newPair, { types: wide, after: ttl }),
  edit(
    "rows of an outer join become equal, and are all taken back",
    select("(SELECT k, b, a FROM cdc) c FULL JOIN (SELECT k, b, a FROM r) r ON c.k = r.k"),
    "k STRING = c.k; cb INT = c.b; rb INT = r.b; x INT = CASE WHEN c.a + r.a > 999 THEN 1 END",
    "k STRING = c.k; cb INT = c.b; rb INT = r.b",
    { options: ttl },
  ),
  edit(
    "a null long decimal is taken back from a join",
    select("cdc c JOIN r ON c.k = r.k"),
    `d DECIMAL(30, 2) = c.d; micros TIMESTAMP(6) = c.micros; ${ra}`,
    `d DECIMAL(30, 2) = c.d; micros TIMESTAMP(6) = c.micros; ${ra}`,
    { types: { d: "DECIMAL(30, 2)" } },
  ),
  edit(
    "an outer join by unique keys, one within the join key",
    select("cdc c LEFT JOIN (SELECT k, MAX(a) mx, MIN(a) mn FROM r GROUP BY k) r ON c.k = r.k"),
    "id BIGINT = c.id; b INT = c.b; mn INT = r.mn; mx INT = r.mx",
    "id BIGINT = c.id; mx INT = r.mx",
    { calls: [[0]], types: { id: "BIGINT" }, before: ttl },
  ),
  edit(
    "a join's side loses its unique key",
    select("(SELECT k, b, COUNT(*) c FROM l GROUP BY k, b) l JOIN r ON l.k = r.k"),
    `c BIGINT; ${ra}; b INT = l.b`,
    `c BIGINT; ${ra}`,
  ),
  edit(
    "an anti join",
    select("l WHERE NOT EXISTS (SELECT 1 FROM cdc c WHERE c.n = l.n)"),
    "id INT; b INT; a BIGINT",
    "id INT; a BIGINT",
    { types: wide },
  ),
  edit("an interval join", select(`l LEFT JOIN r ON ${within}`), oldPair, `${la}; rb BIGINT = since(r.b); ${ra}`, {
    types: wide,
  }),
  edit(
    "a temporal join",
    select("l JOIN cdc FOR SYSTEM_TIME AS OF l.ts r ON l.n = r.id"),
    oldPair,
    `${la}; ${ra}; lb BIGINT = since(l.b)`,
    { types: { ...wide, id: "BIGINT" } },
  ),
  edit(
    "a window join",
    select(
      `(SELECT * FROM ${windowRows}) l JOIN (SELECT * FROM TABLE(${windowOf("TUMBLE", seconds(30), "r")})) r ` +
        "ON l.n = r.n AND l.window_start = r.window_start AND l.window_end = r.window_end",
    ),
    oldPair,
    newPair,
    { types: wide },
  ),
  edit(
    "mini-batches of a join, over the latest rows and a normalised changelog",
    select(`(${ranked("l", "PARTITION BY n ORDER BY ts DESC", 1)("*")}) l JOIN cdc r ON l.k = r.k`),
    oldPair,
    `${ra}; ${la}`,
    { types: wide, options: { ...miniBatch, "table.exec.source.cdc-events-duplicate": true }, after: ttl },
  ),
  edit("the latest row", ranked("l", "PARTITION BY k ORDER BY ts DESC", 1), oldRow, newRow, { types: wide }),
  edit("the earliest row", ranked("l", "PARTITION BY n ORDER BY ts", 1), oldRow, "k STRING; a BIGINT", {
    types: wide,
    after: ttl,
  }),
  edit("the first row to arrive", ranked("l", "PARTITION BY n ORDER BY pt", 1), oldRow, "k STRING; a BIGINT", {
    types: wide,
    after: ttl,
  }),
  edit("changelog normalisation", select("cdc"), oldRow, "k STRING; a BIGINT", {
    types: { ...wide, id: "BIGINT" },
    options: { "table.exec.source.cdc-events-duplicate": true },
  }),
  edit("an appending Top-N", ranked("l", "PARTITION BY k ORDER BY d DESC, a", 3), oldRow, newRow, {
    types: { ...wide, d: "DECIMAL(30, 2)" },
  }),
  edit("a Top-1", ranked("l", "PARTITION BY k ORDER BY a DESC", 1), oldRow, newRow, { types: wide }),
  edit("a retracting Top-N", ranked("cdc", "PARTITION BY k ORDER BY a", 2), oldRow, "k STRING; a BIGINT", {
    types: wide,
  }),
  edit(
    "an updating Top-N",
    ranked("(SELECT k, n, COUNT(*) c, MAX(a) mx FROM l GROUP BY k, n)", "PARTITION BY k ORDER BY c DESC, n", 3),
    "k STRING; n BIGINT; c BIGINT; mx INT",
    "k STRING; n BIGINT; c BIGINT",
    { types: { n: "BIGINT" } },
  ),
  edit(
    "a Top-N holds the 0 that a new COUNT will take back",
    ranked("(SELECT k, n, SUM(a) sa, COUNT(since(b)) cb FROM l GROUP BY k, n)", "PARTITION BY k ORDER BY sa, n", 3),
    "k STRING; sa INT",
    "k STRING; sa INT; cb BIGINT",
    { calls: [[0, null]], fills: { cb: "0" } },
  ),
  edit("a window Top-N", ranked(windowRows, `${perWindow} ORDER BY a`, 2), oldRow, newRow, { types: wide }),
  edit("a window's last row", ranked(windowRows, `${perWindow} ORDER BY ts DESC`, 1), oldRow, newRow, { types: wide }),
  edit("rows that wait to be sorted", select("l ORDER BY ts"), oldRow, newRow, { types: wide }),
  edit(
    "rows of open sessions",
    select(`TABLE(SESSION(TABLE l PARTITION BY k, DESCRIPTOR(ts), ${seconds(12)}))`),
    `${end}; a BIGINT`,
    `${end}; a BIGINT`,
    { types: wide },
  ),
  edit(
    "a materialiser",
    select("cdc"),
    "k VARCHAR(10) KEY; b INT; a INT; d DECIMAL(10, 2)",
    "k STRING KEY; d DECIMAL(30, 2); a BIGINT NOT NULL",
    { after: ttl },
  ),
];

export const migratingEdits = [...aggregates, ...keys, ...rows];
