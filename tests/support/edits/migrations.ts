// Edits that rewriting state can follow, and their neighbours that it cannot.
import { asks, job, lost, migrated, miniBatch, set, swap, type Edit } from "./edit";

const totals = (calls: string, from = "src", rest = "") =>
  job(`K${"L".repeat(calls.split(", ").length)}: SELECT k, ${calls} FROM ${from} GROUP BY k ${rest}`);
const byGroup = (calls: string) => swap(swap(totals(calls, "cdc"), "SELECT k", "SELECT g"), "BY k", "BY g");
const hop = (calls: string) =>
  totals(
    calls,
    "TABLE(HOP(TABLE src, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND))",
    ", window_start, window_end",
  );
const ranked = (calls: string, columns: string) =>
  job(
    `S${"L".repeat(columns.split(", ").length)}: SELECT k, ${columns} FROM (SELECT k, ${calls} FROM src GROUP BY k) ORDER BY s DESC LIMIT 2`,
  );
const join = (columns: string, right = "r", rest = "") =>
  job(
    `S${"L".repeat(columns.split(", ").length)}: SELECT s.k, ${columns} FROM src s JOIN ${right} r ON s.k = r.k ${rest}`,
  );
const required = (script: string) => swap(script, "b INT", "b INT NOT NULL");
const keyed = job("LL: SELECT b, SUM(a) FROM src GROUP BY b");
const retracted = job("SL: SELECT k, SUM(a) FROM src GROUP BY k");

export const migrationEdits: Edit[] = [
  migrated("a metric added", totals("COUNT(*), SUM(a)"), totals("COUNT(*), SUM(a), SUM(b)"), ["aggregate-added"], {
    says: /COUNT\(\*\), SUM\(a\) go on; \+ SUM\(b\) counts from this deploy\npartial: table o1: c3 /,
  }),
  migrated(
    "a distinct count put first, in two phases",
    totals("SUM(a)"),
    set(miniBatch, totals("COUNT(DISTINCT b), SUM(a)")),
    ["aggregate-added"],
  ),
  migrated("a metric removed from totals of a changelog", byGroup("SUM(a), MAX(b)"), byGroup("SUM(a)"), ["rearranged"]),
  migrated("COUNT(*) added to totals of a changelog", byGroup("SUM(a)"), byGroup("SUM(a), COUNT(*)"), ["rearranged"], {
    says: /counted all along/,
  }),
  migrated("COUNT(*) added to a hopping window", hop("SUM(a)"), hop("SUM(a), COUNT(*)"), ["rearranged"]),
  lost("a metric added to totals of a changelog", byGroup("SUM(a)"), byGroup("SUM(a), SUM(b)"), ["not-migratable"], {
    says: /SUM\(b\) would be told to take back/,
  }),
  lost("a new metric in an old column", totals("SUM(a)"), totals("SUM(a) - SUM(b)"), ["not-migratable"], {
    says: /o1.c1 would lose its past/,
  }),
  lost("HAVING on a new metric", totals("SUM(a)"), totals("SUM(a)", "src", "HAVING COUNT(*) > 3"), ["not-migratable"]),
  migrated("a count added below a Top-N", ranked("SUM(a) s", "s"), ranked("SUM(a) s, COUNT(b) n", "s, n"), [
    "aggregate-added",
    "column-added",
  ]),
  lost(
    "a sum that cannot be null added to a window",
    required(hop("SUM(a)")),
    required(hop("SUM(a), SUM(b)")),
    ["not-migratable"],
    { says: /no value for SUM\(b\)/ },
  ),
  migrated(
    "that sum with a FILTER, which can",
    required(hop("SUM(a)")),
    required(hop("SUM(a), SUM(b) FILTER (WHERE ts IS NOT NULL)")),
    ["aggregate-added"],
  ),
  migrated(
    "a sum that cannot be null added to totals",
    required(totals("SUM(a)")),
    required(totals("SUM(a), SUM(b)")),
    ["aggregate-added"],
  ),
  migrated("a key widened", keyed, swap(keyed, "b INT", "b BIGINT"), ["type-widened"]),
  lost("a key narrowed", swap(keyed, "b INT", "b BIGINT"), keyed, ["meaning-changed"], {
    says: /was b BIGINT, now b INT/,
  }),
  migrated("a column removed from a join", join("s.a, r.a, r.b"), join("s.a, r.a"), ["rearranged"]),
  lost("a new column in a join's condition", join("s.a, r.a"), join("s.a, r.a", "r", "AND s.b > r.b"), [
    "not-migratable",
  ]),
  lost("a changelog's column added before a retract table", join("s.a, r.a", "cdc"), join("s.a, r.a, r.b", "cdc"), [
    "not-migratable",
  ]),
  lost(
    "a new column as the key of new totals",
    join("s.a"),
    job("KL: SELECT r.g, SUM(s.a) FROM src s JOIN r ON s.k = r.k GROUP BY r.g"),
    ["not-migratable"],
  ),
  lost(
    "a new column that its table requires",
    join("s.a, r.a"),
    swap(join("s.a, r.a, r.b"), "c3 BIGINT", "c3 BIGINT NOT NULL"),
    ["not-migratable"],
    { says: /no value for o1.c3/ },
  ),
  migrated("a column added beside a changelog", join("s.a, r.a", "cdc"), join("s.a, r.a, s.b", "cdc"), [
    "column-added",
  ]),
  asks("a sum guarded before a retract table", retracted, swap(retracted, "SUM(a)", "SUM(COALESCE(a, 0))"), [
    "unmatched-retractions",
  ]),
];
