import { asks, job, kept, lost, migrated, miniBatch, rocksDb, set, swap, ttl, twoTasks, type Edit } from "./edit";

const numbered = (order: string, count: number, from = "src") =>
  job(
    `SL: SELECT k, a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ${order}) n FROM ${from}) WHERE n <= ${count}`,
  );
const filtered = (script: string) => swap(script, "FROM src", "FROM src WHERE a <> 999");

const top = numbered("a DESC", 2);
const totals = (call: string) => numbered("a DESC", 2, `(SELECT g AS k, b, ${call} AS a FROM src GROUP BY g, b)`);
const firstSeen = numbered("pt ASC", 1);
const lastSeen = numbered("pt DESC", 1);
const earliest = numbered("ts ASC", 1);
const latest = numbered("ts DESC", 1);
const limited = job("SL: SELECT k, a FROM plain ORDER BY a DESC LIMIT 3");
const sorted = job("SL: SELECT k, a FROM src ORDER BY ts");
const normalized = set(
  { "table.exec.source.cdc-events-duplicate": true },
  job("SL: SELECT g, SUM(a) FROM cdc GROUP BY g"),
);
const materialized = set({ "table.exec.sink.upsert-materialize": "FORCE" }, job("KL: SELECT k, a FROM cdc"));
const rising = job(`SLL: SELECT * FROM src MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES X.a AS low, Y.a AS high
  AFTER MATCH SKIP PAST LAST ROW PATTERN (X Y) DEFINE Y AS Y.a > X.a)`);

export const rankEdits: Edit[] = [
  asks("a filter below Top-N", top, filtered(top), ["filter-before-state"]),
  kept("more tasks for Top-N", top, set(twoTasks, top)),
  migrated("a TTL for Top-N", top, set(ttl, top), ["ttl-switched"], { says: /TTL was none/, expectOnFlink2: "kept" }),
  lost("another Top-N order", top, numbered("b DESC", 2), ["meaning-changed"], {
    says: /was ordered by a DESC, now ordered by b DESC/,
  }),
  lost("another Top-N column", top, swap(top, "SELECT k, a FROM", "SELECT g, a FROM"), ["not-migratable"]),
  kept("mini-batch below Top-N of sums", totals("SUM(a)"), set(miniBatch, totals("SUM(a)"))),
  lost(
    "Top-N of sums to Top-N of counts",
    totals("SUM(a)"),
    totals("COUNT(*)"),
    ["meaning-changed", "not-migratable", "input-restarts"],
    { says: /strategy Retract, now .*UpdateFast/ },
  ),
  asks("a filter below a sorted LIMIT", limited, swap(limited, "FROM plain", "FROM plain WHERE a <> 999"), [
    "filter-before-state",
  ]),
  lost("a higher LIMIT", limited, swap(limited, "LIMIT 3", "LIMIT 9"), ["meaning-changed"], {
    says: /was top 3, now top 9/,
  }),
  kept("another column of the first row seen", firstSeen, swap(firstSeen, "SELECT k, a", "SELECT k, b")),
  kept(
    "another column of the first rows seen",
    numbered("pt ASC", 7),
    swap(numbered("pt ASC", 7), "SELECT k, a", "SELECT k, b"),
  ),
  kept("mini-batch for the first row seen", firstSeen, set(miniBatch, firstSeen)),
  lost(
    "another deduplication key",
    firstSeen,
    swap(firstSeen, "PARTITION BY k", "PARTITION BY g"),
    ["meaning-changed"],
    { says: /now partitioned by g/ },
  ),
  kept("mini-batch for the last row seen", lastSeen, set(miniBatch, lastSeen)),
  lost("another column of the last row seen", lastSeen, swap(lastSeen, "SELECT k, a", "SELECT k, b"), [
    "not-migratable",
  ]),
  kept("mini-batch for the latest row", latest, set(miniBatch, latest)),
  kept("mini-batch for the earliest row", earliest, set(miniBatch, earliest), { expectOnFlink2: "lost" }),
  asks("a filter below the earliest row", earliest, filtered(earliest), ["filter-before-state"], {
    lostFromFlink1: true,
  }),
  lost("the latest row for the earliest", earliest, latest, ["meaning-changed"], {
    says: /was keeping the first row by ts, now keeping the last/,
  }),
  lost("event time for arrival", lastSeen, latest, ["meaning-changed"], {
    says: /by arrival, now keeping the last row by ts/,
  }),
  kept("a filter below a sort by time", sorted, filtered(sorted)),
  lost("another column in a sort by time", sorted, swap(sorted, "k, a FROM", "k, b FROM"), ["not-migratable"]),
  kept("mini-batch for a normalised changelog", normalized, set(miniBatch, normalized)),
  lost("another column of a normalised changelog", normalized, swap(normalized, "SUM(a)", "SUM(b)"), [
    "meaning-changed",
  ]),
  lost(
    "normalisation turned off",
    normalized,
    swap(normalized, "duplicate' = 'true'", "duplicate' = 'false'"),
    ["input-changed", "removed"],
    { says: /now by Source cdc[^]*dropped: ChangelogNormalize/ },
  ),
  migrated("a TTL for an upsert materialiser", materialized, set(ttl, materialized), ["ttl-switched"]),
  kept("RocksDB for an upsert materialiser", materialized, set(rocksDb, materialized)),
  kept("another column in an upsert materialiser", materialized, swap(materialized, "k, a FROM", "k, b FROM")),
  asks("an upsert materialiser turned on", swap(materialized, "'FORCE'", "'NONE'"), materialized, [
    "unseen-retractions",
  ]),
  lost("an upsert materialiser turned off", materialized, swap(materialized, "'FORCE'", "'NONE'"), ["removed"], {
    says: /dropped: Sink o1: upsert-materialize/,
  }),
  kept("another measure of a match", rising, swap(rising, "Y.a AS high", "Y.b AS high"), { planOnly: true }),
  kept("RocksDB for a match", rising, set(rocksDb, rising)),
  lost("another pattern", rising, swap(rising, "(X Y)", "(X Y{2})"), ["meaning-changed"], { says: /was PATTERN/ }),
  lost("another definition", rising, swap(rising, "Y.a > X.a", "Y.a < X.a"), ["meaning-changed"], {
    says: /now DEFINE Y AS .* < /,
  }),
  lost(
    "a time limit for a match",
    rising,
    swap(rising, "(X Y)", "(X Y) WITHIN INTERVAL '5' SECOND"),
    ["meaning-changed"],
    { says: /was WITHIN any time, now WITHIN 5 s/ },
  ),
];
