// Edits that every operator survives, and a table may not.
import { asks, job, kept, lost, set, swap, ttl, type Edit } from "./edit";

const totals = job("KL: SELECT k, SUM(a) FROM src GROUP BY k");
const copy = job("KL: SELECT k, a FROM cdc");
const changes = job("SLL: SELECT s.k, s.a, c.a FROM src s JOIN cdc c ON s.k = c.k");
const tumble = (table: string) =>
  `SELECT k, SUM(a) AS a FROM TABLE(TUMBLE(TABLE ${table}, DESCRIPTOR(ts), INTERVAL '20' SECOND)) GROUP BY k, window_start, window_end`;
const windowTotals = job(`KL: SELECT k, SUM(a) FROM (${tumble("src")}) GROUP BY k`);
const join = (where: string, columns = "s.k, s.a, r.a") =>
  set(ttl, job(`SLL: SELECT ${columns} FROM src s JOIN r ON s.k = r.k ${where}`));
const latest = job(
  "KL: SELECT k, a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) n FROM src) WHERE n = 1",
);
const filtered = (script: string) => swap(script, "FROM src", "FROM src WHERE a <> 999");
const dropping = (script: string) => set({ "table.exec.sink.not-null-enforcer": "DROP" }, script);
const listed = job("KL: SELECT k, SUM(a) FROM plain WHERE g = 'a' OR g = 'b' GROUP BY k");
const planOnly = { planOnly: true };

const once = (script: string) =>
  swap(script, "'/data/r', 'format' = 'csv', 'source.monitor-interval' = '100ms'", "'/data/r', 'format' = 'csv'");
const dimension = swap(
  job("SLL: SELECT s.k, s.a, r.a FROM src s JOIN fixed r ON s.k = r.k"),
  "CREATE TABLE o1",
  "CREATE TABLE fixed (k STRING, a INT) WITH ('connector' = 'filesystem', 'path' = '/data/r', 'format' = 'csv');\nCREATE TABLE o1",
);
const twoCopies = once(job("SS: SELECT k, g FROM src", "SS: SELECT k, g FROM r"));

export const tableEdits: Edit[] = [
  kept("another value in an upsert table", totals, swap(totals, "SUM(a)", "SUM(a) * 100")),
  asks("HAVING before an upsert table", totals, swap(totals, "BY k", "BY k HAVING SUM(a) < 200"), ["stale-rows"], {
    says: /off: table o1: .*was none, now SUM\(a\) < 200/,
  }),
  asks("a condition across a join of a changelog", changes, swap(changes, "c.k;", "c.k AND s.a > c.a;"), [
    "stale-rows",
  ]),
  asks(
    "another expression for an upsert key",
    copy,
    set({ "table.exec.sink.upsert-materialize": "NONE" }, swap(copy, "SELECT k", "SELECT UPPER(k)")),
    ["key-changed"],
  ),
  asks("another key for inserted rows", job("KL: SELECT k, a FROM src"), job("KL: SELECT g, a FROM src"), [
    "key-changed",
  ]),
  asks("a primary key taken off a table", totals, swap(totals, "c0 STRING PRIMARY KEY NOT ENFORCED", "c0 STRING"), [
    "key-changed",
  ]),
  kept("a key column renamed", totals, swap(totals, "c0 STRING", "name STRING"), planOnly),
  kept(
    "a column taken out of a retract table",
    job("SLL: SELECT k, a, b FROM cdc"),
    job("SL: SELECT k, a FROM cdc"),
    planOnly,
  ),
  asks("a column added to a retract table", job("SL: SELECT k, a FROM cdc"), job("SLL: SELECT k, a, b FROM cdc"), [
    "unmatched-retractions",
  ]),
  kept("nulls dropped where they failed the job", totals, dropping(totals)),
  asks(
    "nulls dropped from a further column",
    dropping(totals),
    dropping(swap(totals, "c1 BIGINT", "c1 BIGINT NOT NULL")),
    ["stale-rows"],
  ),
  kept(
    "a new upsert table from existing totals",
    totals,
    job("KL: SELECT k, SUM(a) FROM src GROUP BY k", "KL: SELECT k, SUM(a) FROM src GROUP BY k"),
    { says: /new: table o2: starts at this deploy/ },
  ),
  asks("a new retract table from a changelog", copy, job("KL: SELECT k, a FROM cdc", "SL: SELECT k, a FROM cdc"), [
    "unseen-retractions",
  ]),
  asks(
    "a changelog taken out of a table",
    job("SL: SELECT k, a FROM cdc", "o1 SL: SELECT k, a FROM src", "SL: SELECT k, b FROM cdc"),
    job("SL: SELECT k, a FROM src", "o3 SL: SELECT k, b FROM cdc"),
    ["writer-changed"],
  ),
  asks(
    "a new window into an existing table",
    job("SL: SELECT k, a FROM src"),
    job("SL: SELECT k, a FROM src", `o1 SL: ${tumble("src")}`),
    ["partial-results"],
  ),
  asks(
    "a filter below windows that are summed up",
    windowTotals,
    swap(windowTotals, "SECOND)) GROUP", "SECOND)) WHERE a <> 999 GROUP"),
    ["filter-before-state"],
  ),
  asks("a filter before totals with a TTL", set(ttl, totals), set(ttl, filtered(totals)), ["filter-before-state"]),
  kept("a filter before rows that expire", set(ttl, latest), set(ttl, filtered(latest))),
  kept("a filter beside a join whose rows expire", join(""), join("WHERE s.a <> 999"), {
    says: /still join with new ones/,
  }),
  asks(
    "another fixed key for a join whose rows expire",
    join("WHERE s.k = 'a'", "'x', s.a, r.a"),
    join("WHERE s.k = 'b'", "'x', s.a, r.a"),
    ["pinned-join-key"],
  ),
  asks(
    "another constant from a join whose rows expire",
    join("WHERE s.g = 'a'", "s.g, s.a, r.a"),
    join("WHERE s.g = 'b'", "s.g, s.a, r.a"),
    ["folded-filter"],
  ),
  kept("a filter that is no longer pushed into its source", listed, swap(listed, "FROM plain", "FROM src")),
  lost(
    "a cast that keeps a product from overflowing",
    swap(totals, "SUM(a)", "SUM(CAST(a * b AS BIGINT))"),
    swap(totals, "SUM(a)", "SUM(CAST(a AS BIGINT) * b)"),
    ["meaning-changed"],
  ),
];

export const finishedEdits: Edit[] = [
  lost("a filter chained to a source that ends", dimension, swap(dimension, "r.k;", "r.k WHERE r.a <> 999;"), [
    "finished-source",
  ]),
  lost(
    "mini-batch behind a source that ends",
    twoCopies,
    set(
      {
        "table.exec.mini-batch.enabled": true,
        "table.exec.mini-batch.allow-latency": "1s",
        "table.exec.mini-batch.size": 9,
      },
      twoCopies,
    ),
    ["finished-source"],
  ),
  kept("an edit beside a source that ends", dimension, swap(dimension, "SELECT s.k", "SELECT UPPER(s.k)"), planOnly),
];
