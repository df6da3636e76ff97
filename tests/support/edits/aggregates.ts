import {
  asks,
  job,
  kept,
  lost,
  migrated,
  miniBatch,
  onePhase,
  rocksDb,
  set,
  swap,
  ttl,
  twoTasks,
  type Edit,
} from "./edit";

const sum = job("SL: SELECT k, SUM(a) FROM src GROUP BY k");
const many = job("SLLLL: SELECT k, COUNT(DISTINCT b), AVG(a), MIN(a), SUM(a) FILTER (WHERE b > 2) FROM src GROUP BY k");
const distinct = job("SS: SELECT DISTINCT k, g FROM src");
const nested = job("SLL: SELECT g, MAX(s), SUM(s) FROM (SELECT k, g, SUM(a) s FROM src GROUP BY k, g) GROUP BY g");
const overChanges = job("SLL: SELECT g, SUM(a), MIN(a) FROM cdc GROUP BY g");
const split = { ...miniBatch, "table.optimizer.distinct-agg.split.enabled": true };
const countDistinct = job("SLL: SELECT k, COUNT(DISTINCT b), SUM(a) FROM src GROUP BY k");
const rollup = job("SSL: SELECT k, g, SUM(a) FROM src GROUP BY ROLLUP (k, g)");
const union = (first: string, second: string) =>
  job(`SL: SELECT k, SUM(a) FROM (SELECT ${first} UNION ALL SELECT ${second}) GROUP BY k`);
const words = job("SL: SELECT w, COUNT(*) FROM src CROSS JOIN UNNEST(ARRAY[k, g]) AS t(w) GROUP BY w");
const total = job("L: SELECT SUM(a) FROM src");
const pinned = job("SSL: SELECT k, g, SUM(a) FROM src WHERE g = 'a' GROUP BY k, g");
const perDay = job(
  "SL: SELECT DATE_FORMAT(TO_TIMESTAMP_LTZ(a, 0), 'yyyy-MM-dd'), COUNT(*) FROM src GROUP BY DATE_FORMAT(TO_TIMESTAMP_LTZ(a, 0), 'yyyy-MM-dd')",
);
const zone = (name: string, script: string) => set({ "table.local-time-zone": name }, script);
const hinted = (length: string) =>
  job(`SL: SELECT /*+ STATE_TTL('src' = '${length}') */ k, SUM(a) FROM src GROUP BY k`);
const over = (frame: string, order = "ts") =>
  job(`SLL: SELECT k, a, SUM(a) OVER (PARTITION BY k ORDER BY ${order} ${frame}) FROM src`);
const lastThree = over("ROWS BETWEEN 2 PRECEDING AND CURRENT ROW");
const running = over("ROWS UNBOUNDED PRECEDING", "pt");
const filtered = (script: string) => swap(script, "FROM src", "FROM src WHERE a <> 999");

export const aggregateEdits: Edit[] = [
  kept("operands turned around", swap(sum, "SUM(a)", "SUM(a * b + 1)"), swap(sum, "SUM(a)", "SUM(1 + b * a)")),
  lost(
    "a difference turned around",
    swap(sum, "SUM(a)", "SUM(a - b)"),
    swap(sum, "SUM(a)", "SUM(b - a)"),
    ["meaning-changed"],
    { says: /now SUM\(b - a\)/ },
  ),
  asks(
    "a filter and another output at once",
    sum,
    swap(filtered(sum), "SUM(a)", "SUM(a) * 2"),
    ["filter-before-state", "unmatched-retractions"],
    { planOnly: true },
  ),
  asks(
    "a pattern for the files to read",
    sum,
    swap(sum, "'format' =", "'source.path.regex-pattern' = '.*', 'format' ="),
    ["filter-before-state"],
  ),
  kept("an alias", sum, job("SL: SELECT k AS name, SUM(a) AS total FROM src GROUP BY k")),
  kept(
    "a view around the source",
    sum,
    swap(swap(sum, "FROM src", "FROM v"), "INSERT", "CREATE VIEW v AS SELECT a, k FROM src; INSERT"),
  ),
  asks("a HAVING clause", sum, job("SL: SELECT k, SUM(a) FROM src GROUP BY k HAVING SUM(a) > 0"), ["stale-rows"]),
  asks("a filter on a column not read before", sum, job("SL: SELECT k, SUM(a) FROM src WHERE b >= 0 GROUP BY k"), [
    "filter-before-state",
  ]),
  kept("heap to RocksDB", sum, set(rocksDb, sum), { says: /state backend was the cluster's, now rocksdb/ }),
  kept("maximum parallelism set to what Flink derived", sum, set({ "pipeline.max-parallelism": 128 }, sum)),
  kept("maximum parallelism no longer set", set({ "pipeline.max-parallelism": 8 }, sum), set(twoTasks, sum)),
  lost(
    "parallelism above the maximum",
    sum,
    set({ "parallelism.default": 200 }, sum),
    ["max-parallelism", "input-restarts"],
    { says: /200 is above the maximum of 128/ },
  ),
  lost("an expression as argument", sum, swap(sum, "SUM(a)", "SUM(a * 2)"), ["meaning-changed"], {
    says: /was SUM\(a\), now SUM\(a \* 2\)/,
    silentlyWrong: true,
  }),
  lost(
    "an expression as key",
    sum,
    job("SL: SELECT UPPER(k), SUM(a) FROM src GROUP BY UPPER(k)"),
    ["meaning-changed"],
    { says: /now grouped by UPPER\(k\)/ },
  ),
  lost("another table", sum, swap(sum, "FROM src", "FROM r"), ["other-data", "meaning-changed", "input-restarts"]),
  lost(
    "an input that turns updating",
    sum,
    swap(sum, "FROM src", "FROM cdc"),
    ["other-data", "meaning-changed", "input-restarts"],
    { says: /now over updating rows/ },
  ),
  lost("a total split by key", total, set(twoTasks, sum), ["meaning-changed", "max-parallelism"], {
    says: /was grouped by \(\), now grouped by k/,
    reset: true,
  }),
  kept("a total on more tasks", total, set(twoTasks, total)),
  kept("two phases for DISTINCT, AVG, MIN and FILTER", many, set(miniBatch, many)),
  kept("one phase for DISTINCT, AVG, MIN and FILTER", set({ ...miniBatch, ...rocksDb }, many), many),
  migrated("a TTL over distinct values", set(rocksDb, many), set({ ...rocksDb, ...ttl }, many), ["ttl-switched"], {
    says: /TTL was none, now 1 h/,
    expectOnFlink2: "kept",
  }),
  lost("an aggregate's FILTER", many, swap(many, "b > 2", "b > 3"), ["not-migratable"], { silentlyWrong: true }),
  lost("DISTINCT taken off", many, swap(many, "DISTINCT b", "b"), ["not-migratable"]),
  migrated(
    "two aggregates swapped",
    job("SLL: SELECT k, SUM(a), SUM(b) FROM src GROUP BY k"),
    job("SLL: SELECT k, SUM(b), SUM(a) FROM src GROUP BY k"),
    ["rearranged", "unmatched-retractions"],
  ),
  kept("mini-batch for SELECT DISTINCT", distinct, set(miniBatch, distinct)),
  lost("other DISTINCT columns", distinct, swap(distinct, "k, g FROM", "g, k FROM"), ["meaning-changed"], {
    says: /now grouped by \(g, k\)/,
  }),
  kept("two phases over retractions", nested, set(miniBatch, nested)),
  kept("mini-batch in one phase over retractions", nested, set({ ...miniBatch, ...onePhase }, nested)),
  asks("a filter below two aggregates", nested, filtered(nested), ["filter-before-state"], {
    says: /another filter[^]*another filter/,
  }),
  lost(
    "the inner of two aggregates",
    nested,
    swap(nested, "SUM(a) s", "SUM(b) s"),
    ["meaning-changed", "input-restarts"],
    { says: /was \(MAX\(SUM\(a\)\).*now \(MAX\(SUM\(b\)\)/ },
  ),
  asks(
    "a filter between two aggregates",
    nested,
    swap(nested, ") GROUP BY g;", ") WHERE s > 150 GROUP BY g;"),
    ["filter-on-updates"],
    { says: /retractions would not match/, silentlyWrong: true },
  ),
  migrated(
    "a TTL on the inner aggregate alone",
    nested,
    swap(nested, "SELECT k, g,", "SELECT /*+ STATE_TTL('src' = '1h') */ k, g,"),
    ["ttl-switched"],
    { expectOnFlink2: "kept" },
  ),
  kept("two phases over a changelog", overChanges, set(miniBatch, overChanges)),
  asks(
    "a filter on a changelog",
    overChanges,
    swap(overChanges, "FROM cdc", "FROM cdc WHERE a > 40"),
    ["filter-on-updates"],
    { says: /filter on its updating input was none, now a > 40/, silentlyWrong: true },
  ),
  asks("a filter below a distinct split", set(split, countDistinct), set(split, filtered(countDistinct)), [
    "filter-before-state",
  ]),
  lost(
    "a distinct split turned on",
    set(miniBatch, countDistinct),
    set(split, countDistinct),
    ["meaning-changed", "input-restarts"],
    { says: /incompatible: GroupAggregate by k/ },
  ),
  lost(
    "other buckets in a distinct split",
    set(split, countDistinct),
    set({ ...split, "table.optimizer.distinct-agg.split.bucket-num": 3 }, countDistinct),
    ["meaning-changed", "input-restarts"],
    { says: /1024.*now.*3/, silentlyWrong: true },
  ),
  asks("a filter below ROLLUP", rollup, filtered(rollup), ["filter-before-state"]),
  lost("ROLLUP to CUBE", rollup, swap(rollup, "ROLLUP", "CUBE"), ["meaning-changed"], {
    says: /incompatible: GroupAggregate/,
  }),
  kept(
    "the branches of a union reordered",
    union("k, a FROM src", "k, b AS a FROM r"),
    union("k, b AS a FROM r", "k, a FROM src"),
  ),
  lost(
    "columns swapped between branches",
    union("k, a FROM src", "k, b AS a FROM r"),
    union("k, b AS a FROM src", "k, a FROM r"),
    ["meaning-changed"],
    { says: /SUM\((a or b|b or a)\)/ },
  ),
  kept("a branch over a new source", sum, union("k, a FROM src", "k, b AS a FROM r")),
  asks(
    "a third branch over a new source",
    union("k, a FROM src", "k, b AS a FROM r"),
    union("k, a FROM src", "k, b AS a FROM r UNION ALL SELECT g, a FROM plain"),
    ["read-twice"],
  ),
  lost(
    "a branch over a source that goes on",
    sum,
    union("k, a FROM src", "g, b AS a FROM src"),
    ["meaning-changed", "input-changed"],
    { says: /incompatible: GroupAggregate by k/ },
  ),
  lost("a new branch beside a changed one", sum, union("k, b AS a FROM src", "k, a FROM r"), ["meaning-changed"], {
    says: /was SUM\(a\), now SUM\(b\)/,
  }),
  asks("a filter below UNNEST", words, swap(words, "t(w)", "t(w) WHERE a <> 999"), ["filter-before-state"]),
  lost("another array to UNNEST", words, swap(words, "ARRAY[k, g]", "ARRAY[k, k]"), ["meaning-changed"], {
    says: /now grouped by .*ARRAY\(k, k\)/,
  }),
  lost("another constant for a key", pinned, swap(pinned, "g = 'a'", "g = 'b'"), ["meaning-changed"], {
    says: /now grouped by \(k, 'b'\)/,
  }),
  lost(
    "a time zone under a formatted instant",
    zone("UTC", perDay),
    zone("America/Lima", perDay),
    ["meaning-changed"],
    { says: /time zone UTC.*time zone America\/Lima/ },
  ),
  kept("a time zone that nothing reads", zone("UTC", sum), zone("America/Lima", sum)),
  kept("a longer TTL hint", hinted("1h"), hinted("2d"), { says: /TTL was 1 h, now 2 d/ }),
  kept("a TTL moved into a hint", set(ttl, sum), hinted("1h")),
  migrated("a TTL hint taken off", hinted("1h"), sum, ["ttl-switched"], {
    says: /TTL was 1 h, now none/,
    expectOnFlink2: "kept",
  }),
  asks("a filter below OVER", lastThree, filtered(lastThree), ["filter-before-state"]),
  kept("a TTL for OVER in event time", lastThree, set(ttl, lastThree)),
  kept("no more TTL for OVER in event time", set(ttl, lastThree), lastThree),
  kept(
    "RocksDB for OVER a range",
    over("RANGE INTERVAL '20' SECOND PRECEDING"),
    set(rocksDb, over("RANGE INTERVAL '20' SECOND PRECEDING")),
  ),
  lost("a longer OVER frame", lastThree, swap(lastThree, "2 PRECEDING", "4 PRECEDING"), ["meaning-changed"], {
    says: /was ROWS 2 PRECEDING to CURRENT ROW, now ROWS 4/,
  }),
  lost("another OVER partition", lastThree, swap(lastThree, "PARTITION BY k", "PARTITION BY g"), ["meaning-changed"], {
    says: /now partitioned by g/,
  }),
  kept("a column beside a running total", running, swap(running, "SELECT k, a,", "SELECT k, b,")),
  lost("another running total", running, swap(running, "SUM(a)", "SUM(b)"), ["meaning-changed"], {
    says: /SUM\(a\).*now.*SUM\(b\)/,
    silentlyWrong: true,
  }),
  migrated("a TTL for a running total", running, set(ttl, running), ["ttl-switched"], {
    says: /TTL was none/,
    expectOnFlink2: "kept",
  }),
];
