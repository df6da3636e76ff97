import { asks, job, kept, lost, miniBatch, onePhase, rocksDb, set, swap, ttl, type Edit } from "./edit";

const seconds = (count: number) => `INTERVAL '${count}' SECOND`;
const tumble = (table = "src") => `TABLE(TUMBLE(TABLE ${table}, DESCRIPTOR(ts), ${seconds(20)}))`;
const windowed = (windows: string, calls = "SUM(a), COUNT(DISTINCT b)") =>
  job(`STLL: SELECT k, window_end, ${calls} FROM ${windows} GROUP BY k, window_start, window_end`);
const filtered = (script: string) => swap(script, " GROUP BY", " WHERE a <> 999 GROUP BY");

const tumbling = windowed(tumble());
const hopping = windowed(`TABLE(HOP(TABLE src, DESCRIPTOR(ts), ${seconds(10)}, ${seconds(30)}))`);
const cumulating = windowed(`TABLE(CUMULATE(TABLE src, DESCRIPTOR(ts), ${seconds(10)}, ${seconds(60)}))`);
const sessions = `TABLE(SESSION(TABLE src PARTITION BY k, DESCRIPTOR(ts), ${seconds(9)}))`;
const sessionTotals = windowed(sessions);
const sessionRows = job(`SLT: SELECT k, a, window_end FROM ${sessions}`);
const grouped = (name: string) =>
  job(`STL: SELECT k, ${name}_END(ts, ${seconds(9)}), SUM(a) FROM src GROUP BY k, ${name}(ts, ${seconds(9)})`);
const best = (order: string, count: number) =>
  job(`SLT: SELECT k, a, window_end FROM (SELECT *, ROW_NUMBER() OVER
    (PARTITION BY window_start, window_end, k ORDER BY ${order}) n FROM ${tumble()}) WHERE n <= ${count}`);
const pairs = job(`SLL: SELECT x.k, x.a, y.a FROM (SELECT * FROM ${tumble()}) x JOIN (SELECT * FROM ${tumble("r")}) y
  ON x.k = y.k AND x.window_start = y.window_start AND x.window_end = y.window_end`);
const byClock = swap(tumbling, "DESCRIPTOR(ts)", "DESCRIPTOR(pt)");
const zone = (name: string, script: string) => set({ "table.local-time-zone": name }, script);
const cascade = job(`TL: SELECT window_end, SUM(s) FROM TABLE(TUMBLE((SELECT window_time AS t, SUM(a) s FROM ${tumble()}
  GROUP BY k, window_start, window_end, window_time), DESCRIPTOR(t), ${seconds(60)})) GROUP BY window_start, window_end`);

export const windowEdits: Edit[] = [
  kept("a filter below a tumbling window", tumbling, filtered(tumbling)),
  kept("mini-batch for a tumbling window", tumbling, set(miniBatch, tumbling)),
  kept("a TTL, which windows ignore", tumbling, set(ttl, tumbling)),
  kept("a longer watermark delay", tumbling, swap(tumbling, seconds(30), seconds(40)), {
    says: /the watermark was ts - 30 s, now ts - 40 s/,
  }),
  kept("a time zone, over timestamps without one", zone("UTC", tumbling), zone("Asia/Tokyo", tumbling)),
  kept("the window's start for its end", tumbling, swap(tumbling, "k, window_end,", "k, window_start,"), {
    planOnly: true,
  }),
  lost("a window offset", tumbling, swap(tumbling, seconds(20), `${seconds(20)}, ${seconds(5)}`), ["meaning-changed"], {
    says: /offset 5s/,
    silentlyWrong: true,
  }),
  lost("another argument in a window", tumbling, swap(tumbling, "SUM(a)", "SUM(b)"), ["not-migratable"]),
  lost("event time to processing time", tumbling, byClock, ["meaning-changed"], {
    says: /now TUMBLE\(processing time/,
  }),
  lost("a time zone, over instants", zone("UTC", byClock), zone("Asia/Tokyo", byClock), ["meaning-changed"], {
    says: /time zone UTC.*time zone Asia\/Tokyo/,
  }),
  asks(
    "a new branch below a window",
    tumbling,
    swap(
      windowed(tumble("merged")),
      "INSERT",
      "CREATE VIEW merged AS SELECT * FROM src UNION ALL SELECT * FROM r; INSERT",
    ),
    ["late-input"],
  ),
  lost("TUMBLE to HOP", tumbling, hopping, ["meaning-changed"], { says: /was TUMBLE\(ts, size 20s\), now HOP\(ts/ }),
  kept("one phase for a hopping window", hopping, set(onePhase, hopping)),
  lost("another slide", hopping, swap(hopping, seconds(10), seconds(15)), ["meaning-changed"], {
    says: /slide 10s.*slide 15s/,
  }),
  kept("two phases for a cumulating window", set(onePhase, cumulating), set(rocksDb, cumulating)),
  lost("another step", cumulating, swap(cumulating, seconds(10), seconds(20)), ["meaning-changed"], {
    says: /step 10s.*step 20s/,
  }),
  kept("RocksDB for session totals", sessionTotals, set(rocksDb, sessionTotals)),
  lost("another session gap", sessionTotals, swap(sessionTotals, seconds(9), seconds(3)), ["meaning-changed"], {
    says: /gap 9s.*gap 3s/,
  }),
  kept("chaining off for session rows", sessionRows, set({ "pipeline.operator-chaining.enabled": false }, sessionRows)),
  lost("another gap for session rows", sessionRows, swap(sessionRows, seconds(9), seconds(3)), ["meaning-changed"], {
    says: /rows of open windows.*gap 3s/,
  }),
  kept("a filter below a group window", grouped("TUMBLE"), filtered(grouped("TUMBLE"))),
  kept("a filter below a session group window", grouped("SESSION"), filtered(grouped("SESSION"))),
  lost(
    "another group window",
    grouped("TUMBLE"),
    swap(grouped("TUMBLE"), seconds(9), seconds(18)),
    ["meaning-changed"],
    { says: /size 9s.*size 18s/ },
  ),
  lost(
    "early firing",
    grouped("TUMBLE"),
    set({ "table.exec.emit.early-fire.enabled": true, "table.exec.emit.early-fire.delay": "1s" }, grouped("TUMBLE")),
    ["meaning-changed"],
    { says: /early-fire/ },
  ),
  lost("a group window rewritten as a table function", grouped("TUMBLE"), tumbling, ["removed"], {
    says: /dropped: GroupWindowAggregate by k/,
  }),
  kept("RocksDB for a window Top-N", best("a DESC", 2), set(rocksDb, best("a DESC", 2))),
  lost("a longer window Top-N", best("a DESC", 2), best("a DESC", 3), ["meaning-changed"], {
    says: /was top 2, now top 3/,
  }),
  lost("a window Top-N turned over", best("a DESC", 2), best("a ASC", 2), ["meaning-changed"], {
    says: /now ordered by a ASC/,
  }),
  kept("mini-batch for window deduplication", best("ts ASC", 1), set(miniBatch, best("ts ASC", 1))),
  lost("the last row of a window for the first", best("ts ASC", 1), best("ts DESC", 1), ["meaning-changed"], {
    says: /now keeping the last row by ts/,
  }),
  kept("a filter beside a window join", pairs, swap(pairs, "y.window_end;", "y.window_end WHERE y.a <> 999;")),
  lost("another column in a window join", pairs, swap(pairs, "x.a, y.a", "x.a, y.b"), ["not-migratable"], {
    silentlyWrong: true,
  }),
  lost(
    "another size for a window join",
    pairs,
    swap(pairs, seconds(20), seconds(10)),
    ["meaning-changed", "not-migratable"],
    { says: /size 20s.*size 10s/ },
  ),
  kept("one phase for a window of windows", cascade, set(onePhase, cascade)),
  lost(
    "the inner of two windows",
    cascade,
    swap(cascade, seconds(20), seconds(10)),
    ["meaning-changed", "input-restarts"],
    { says: /incompatible: WindowAggregate by k[^]*incompatible: WindowAggregate / },
  ),
];
