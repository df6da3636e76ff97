import { asks, job, kept, lost, migrated, miniBatch, rocksDb, set, swap, ttl, twoTasks, type Edit } from "./edit";

const join = (kind: string, rest = "") => job(`SLL: SELECT s.k, s.a, r.a FROM src s ${kind} r ON s.k = r.k${rest}`);
const inner = join("JOIN");
const left = join("LEFT JOIN", " AND s.a > r.a");
const semi = job("SL: SELECT k, a FROM src WHERE b IN (SELECT b FROM r)");
const anti = job("SL: SELECT k, a FROM src WHERE NOT EXISTS (SELECT * FROM r WHERE r.a = src.a)");
const totals = job(
  "SLL: SELECT s.k, s.a, t.total FROM src s JOIN (SELECT k, SUM(a) total FROM r GROUP BY k) t ON s.k = t.k",
);
const changes = job("SLL: SELECT s.k, s.a, c.a FROM src s JOIN cdc c ON s.k = c.k");
const counted = job("SL: SELECT s.k, SUM(s.a + r.b) FROM src s JOIN r ON s.k = r.k GROUP BY s.k");
const itself = job("SLL: SELECT x.k, x.a, y.b FROM src x JOIN src y ON x.k = y.k");
const within = " AND s.ts BETWEEN r.ts - INTERVAL '10' SECOND AND r.ts + INTERVAL '10' SECOND";
const interval = join("JOIN", within);
const temporal = job("SLL: SELECT s.k, s.a, c.a FROM src s JOIN cdc FOR SYSTEM_TIME AS OF s.ts c ON s.k = c.k");
const pinned = job("SLL: SELECT s.g, s.a, r.a FROM src s JOIN r ON s.k = r.k WHERE s.g = 'a'");
const folded = job("SL: SELECT s.k, s.b * r.a FROM src s JOIN r ON s.k = r.k WHERE s.b = 2");
const ranged = job("SSL: SELECT s.k, IF(s.a > 40, 'big', 'small'), r.a FROM src s JOIN r ON s.k = r.k WHERE s.a > 50");
const twoJoins = job("SL: SELECT s.g, t.a FROM src s JOIN r ON s.k = r.k JOIN r t ON r.b = t.b WHERE s.g = 'a'");
const hinted = (hint: string) => swap(inner, "SELECT s.k", `SELECT /*+ STATE_TTL(${hint}) */ s.k`);

export const joinEdits: Edit[] = [
  asks("a filter on one side of a join", inner, join("JOIN", " WHERE s.a <> 999"), ["filter-before-state"]),
  kept("a condition across an inner join", inner, join("JOIN", " WHERE s.a + r.a < 900"), { says: /now a \+ a < 900/ }),
  kept("the output of a join reordered", inner, swap(inner, "s.a, r.a", "r.a, s.a")),
  kept("a join condition turned around", inner, swap(inner, "s.k = r.k", "r.k = s.k")),
  kept("more tasks and RocksDB for a join", inner, set({ ...twoTasks, ...rocksDb }, inner)),
  migrated("a TTL for a join", inner, set(ttl, inner), ["ttl-switched"], {
    says: /TTL was none, now 1 h/,
    expectOnFlink2: "kept",
  }),
  migrated(
    "no more TTL for a join on RocksDB",
    set({ ...ttl, ...rocksDb }, left),
    set(rocksDb, left),
    ["ttl-switched"],
    { says: /TTL was 1 h, now none/, expectOnFlink2: "kept" },
  ),
  migrated("a TTL moved to the other side", hinted("'s' = '1h'"), hinted("'r' = '1h'"), ["ttl-switched"], {
    says: /TTL was 1 h and none, now none and 1 h/,
    expectOnFlink2: "kept",
  }),
  lost("another join key", inner, swap(inner, "s.k = r.k", "s.k = r.g"), ["meaning-changed"], {
    says: /was on k = k, now on k = g/,
    silentlyWrong: true,
  }),
  lost("another stored column", inner, swap(inner, "s.a, r.a", "s.b, r.a"), ["not-migratable"], {
    silentlyWrong: true,
  }),
  asks(
    "another constant inside an expression",
    folded,
    swap(folded, "= 2", "= 3"),
    ["filter-before-state", "folded-filter"],
    { says: /as if b = 3 held/, silentlyWrong: true },
  ),
  migrated(
    "another range, which decides a label",
    ranged,
    swap(ranged, "s.a > 50", "s.a < 30"),
    ["rearranged", "filter-before-state", "folded-filter"],
    { says: /as if a < 30 held|was storing/ },
  ),
  asks(
    "another constant, given out after a second join",
    twoJoins,
    swap(twoJoins, "'a'", "'b'"),
    ["filter-before-state", "folded-filter"],
    { says: /as if g = 'b' held/ },
  ),
  lost(
    "a join that lets nulls match",
    inner,
    swap(inner, "s.k = r.k", "s.k IS NOT DISTINCT FROM r.k"),
    ["meaning-changed"],
    { says: /nulls included/ },
  ),
  asks(
    "another constant for a column",
    pinned,
    swap(pinned, "s.g = 'a'", "s.g = 'b'"),
    ["filter-before-state", "folded-filter"],
    { says: /as if g = 'b' held/, silentlyWrong: true },
  ),
  lost("nulls that match", inner, swap(inner, "s.k = r.k", "s.k IS NOT DISTINCT FROM r.k"), ["meaning-changed"], {
    says: /incompatible: Join on k/,
  }),
  kept("mini-batch for a left join", left, set(miniBatch, left)),
  kept("no more mini-batch for a full join", set(miniBatch, join("FULL JOIN")), join("FULL JOIN")),
  lost("the condition of a left join", left, swap(left, "s.a > r.a", "s.a < r.a"), ["meaning-changed"], {
    says: /was matching if a > a, now matching if a < a/,
  }),
  lost("LEFT to RIGHT", join("LEFT JOIN"), join("RIGHT JOIN"), ["meaning-changed"], {
    says: /was LEFT JOIN, now RIGHT JOIN/,
  }),
  asks("a filter beside a semi join", semi, swap(semi, "WHERE b IN", "WHERE a <> 999 AND b IN"), [
    "filter-before-state",
  ]),
  kept("mini-batch for an anti join", anti, set(miniBatch, anti)),
  lost("an anti join to a semi join", anti, swap(anti, "NOT EXISTS", "EXISTS"), ["meaning-changed"], {
    says: /was ANTI JOIN, now SEMI JOIN/,
  }),
  kept("mini-batch for a join with totals", totals, set(miniBatch, totals)),
  lost("the totals under a join", totals, swap(totals, "SUM(a)", "SUM(b)"), ["meaning-changed", "input-restarts"]),
  asks(
    "a filter on the changelog under a join",
    changes,
    swap(changes, "c.k;", "c.k WHERE c.a > 40;"),
    ["filter-on-updates"],
    { says: /retractions would not match/ },
  ),
  asks("a filter on the inserts beside a changelog", changes, swap(changes, "c.k;", "c.k WHERE s.a <> 999;"), [
    "filter-before-state",
  ]),
  migrated(
    "a primary key taken off",
    changes,
    swap(changes, ", PRIMARY KEY (k) NOT ENFORCED", ""),
    ["type-widened", "refiled"],
    { says: /now without a unique key on the right/ },
  ),
  lost(
    "an aggregate over a join that turns outer",
    counted,
    swap(counted, " JOIN", " LEFT JOIN"),
    ["meaning-changed", "input-restarts"],
    { says: /was over rows that are only inserted, now over updating rows/ },
  ),
  lost("an aggregate over a join that is kept", counted, swap(counted, "s.a + r.b", "s.a - r.b"), ["meaning-changed"], {
    says: /kept: Join on k[^]*now SUM\(a - b\)/,
    reset: true,
  }),
  kept("more tasks for a self-join", itself, set(twoTasks, itself)),
  lost("the sides of a self-join swapped", itself, swap(itself, "x.a, y.b", "y.a, x.b"), ["not-migratable"]),
  kept("a filter beside an interval join", interval, swap(interval, "SECOND;", "SECOND WHERE r.a <> 999;")),
  kept("a TTL, which interval joins ignore", join("LEFT JOIN", within), set(ttl, join("LEFT JOIN", within))),
  lost("a wider interval", interval, swap(interval, "'10'", "'50'"), ["meaning-changed"], {
    says: /was ts -10 s to 10 s after ts, now ts -50 s to 50 s/,
  }),
  lost("an interval join without its interval", interval, inner, ["removed"], { says: /dropped: IntervalJoin on k/ }),
  kept("a filter beside a temporal join", temporal, swap(temporal, "c.k;", "c.k WHERE s.a <> 999;")),
  kept("a TTL for a temporal join", temporal, set(ttl, temporal)),
  lost("another column of the versioned table", temporal, swap(temporal, "c.a FROM", "c.b FROM"), ["not-migratable"], {
    silentlyWrong: true,
  }),
];
