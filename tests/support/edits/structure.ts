// Edits to tables, and to how the INSERTs of a job share its operators.
import { asks, job, kept, lost, set, swap, type Edit } from "./edit";

const sumOf = (table: string, where = "") => `SL: SELECT k, SUM(a) FROM ${table} ${where} GROUP BY k`;
const sum = job(sumOf("plain"));
const asJson = swap(sum, "'csv'", "'json'");
const computed = (expression: string) =>
  swap(job("SL: SELECT k, SUM(c) FROM plain GROUP BY k"), "b INT,", `b INT, c AS ${expression},`);
const nested = (type: string) => swap(swap(asJson, "a INT", `n ROW<${type}>`), "SUM(a)", "SUM(n.a)");
const topOfSums = `SL: SELECT k, s FROM (SELECT k, SUM(a) s FROM plain GROUP BY k) ORDER BY s DESC LIMIT 2`;
const twoFilters = (first: string, second: string) => [`o1 ${sumOf("src", first)}`, `o2 ${sumOf("src", second)}`];
const copy = "SL: SELECT k, a FROM plain";
const toFiles = (options: string) => swap(job(copy), "'connector' = 'print'", `'connector' = 'filesystem', ${options}`);
const files = toFiles("'path' = '/data/out', 'format' = 'csv'");
const upsert = job("KL: SELECT k, SUM(a) FROM plain GROUP BY k");
const noReuse = { "table.optimizer.reuse-source-enabled": false };
const both = job(sumOf("plain"), "SL: SELECT g, SUM(b) FROM plain GROUP BY g");
const planOnly = { planOnly: true };

export const structureEdits: Edit[] = [
  kept("a table renamed", sum, swap(sum, "plain", "orders")),
  kept("a path spelled as a URI", sum, swap(sum, "'/data/src'", "'file:///data/src/'"), { ...planOnly }),
  kept("another polling interval", sum, swap(sum, "100ms", "200ms")),
  kept("parse errors ignored", sum, swap(sum, "'csv'", "'csv', 'csv.ignore-parse-errors' = 'true'")),
  kept("a watermark added", sum, job(sumOf("src"))),
  kept("an unused column's type", sum, swap(sum, "b INT", "b BIGINT")),
  kept("a column added at the end", sum, swap(sum, "ts TIMESTAMP(3))", "ts TIMESTAMP(3), z INT)"), { ...planOnly }),
  lost("two CSV columns swapped", sum, swap(sum, "a INT, b INT", "b INT, a INT"), ["meaning-changed"], {
    says: /csv field 3.*csv field 4/,
    silentlyWrong: true,
  }),
  kept("two JSON columns swapped", asJson, swap(asJson, "a INT, b INT", "b INT, a INT"), { ...planOnly }),
  lost(
    "a JSON column renamed",
    asJson,
    swap(swap(asJson, "a INT", "amount INT"), "SUM(a)", "SUM(amount)"),
    ["meaning-changed"],
    { says: /now SUM\(amount\)/ },
  ),
  kept("a JSON member added", nested("a INT"), nested("z INT, a INT"), { ...planOnly }),
  lost("another format", sum, asJson, ["meaning-changed"], { says: /kept: Source plain[^]*csv field 1.*json field/ }),
  lost("another delimiter", sum, swap(sum, "'csv'", "'csv', 'csv.field-delimiter' = ';'"), ["meaning-changed"], {
    says: /csv.field-delimiter=;/,
  }),
  lost("a folder read once", sum, swap(sum, ", 'source.monitor-interval' = '100ms'", ""), [
    "other-data",
    "input-restarts",
  ]),
  lost("another path", sum, swap(sum, "/data/src", "/data/r"), ["other-data", "meaning-changed", "input-restarts"], {
    says: /starts from the first file[^]*fed by Source plain, which starts again/,
  }),
  lost("a computed column", computed("a + 1"), computed("a + b"), ["meaning-changed"], {
    says: /was SUM\(a \+ 1\), now SUM\(a \+ b\)/,
  }),
  kept("a computed column written out", computed("a + 1"), swap(sum, "SUM(a)", "SUM(a + 1)")),
  asks("an INSERT that shares an aggregate", sum, job(sumOf("plain"), sumOf("plain")), ["unseen-retractions"]),
  kept("an INSERT that ranks an existing aggregate", sum, job(sumOf("plain"), topOfSums), {
    says: /will not see the rows that Source plain read before/,
  }),
  kept(
    "an INSERT with a filter of its own, in front",
    sum,
    job(`o2 ${sumOf("plain", "WHERE a > 5")}`, `o1 ${sumOf("plain")}`),
  ),
  kept("a second INSERT into the same table", job(copy), job(copy, `o1 ${sumOf("r")}`), { ...planOnly }),
  kept("an INSERT without state removed", job(sumOf("src"), "SL: SELECT k, b FROM src"), job(sumOf("src"))),
  kept(
    "look-alikes reordered",
    job(...twoFilters("WHERE b > 2", "WHERE b < 2")),
    job(...twoFilters("WHERE b > 2", "WHERE b < 2").reverse()),
  ),
  asks(
    "look-alikes that trade tables",
    job(...twoFilters("WHERE b > 2", "WHERE b < 2")),
    job(...twoFilters("WHERE b < 2", "WHERE b > 2")),
    ["filter-before-state"],
  ),
  asks(
    "a look-alike that takes over the old filter",
    job(sumOf("src", "WHERE a > 0")),
    job(...twoFilters("WHERE a > 1", "WHERE a > 0")),
    ["filter-before-state"],
  ),
  asks("a shared aggregate that comes apart", job(...twoFilters("", "")), job(...twoFilters("", "WHERE a > 1")), [
    "partial-results",
    "writer-changed",
  ]),
  lost("a shared source that comes apart", both, set(noReuse, both), ["input-restarts"], {
    says: /fed by Source plain for o2, which starts again/,
  }),
  asks("a shared source parted by a pushed filter", job(copy, copy), job(copy, `${copy} WHERE a > 1`), [
    "read-twice",
    "writer-changed",
  ]),
  lost("two sources that become one", set(noReuse, both), both, ["input-changed", "removed"], {
    says: /one source fewer/,
  }),
  asks("Top-N put behind an aggregate", sum, job(topOfSums), [
    "unseen-retractions",
    "partial-results",
    "writer-changed",
  ]),
  lost(
    "deduplication put before an aggregate",
    sum,
    job(sumOf("(SELECT DISTINCT k, a FROM plain)")),
    ["meaning-changed", "input-restarts"],
    { says: /new: GroupAggregate by k, a[^]*incompatible: GroupAggregate by k / },
  ),
  lost("an aggregate removed", sum, job(copy), ["removed"], {
    says: /dropped: GroupAggregate by k \(aggregates\)/,
    reset: true,
  }),
  lost("other totals in an upsert table", upsert, swap(upsert, "SUM(a)", "SUM(b)"), ["meaning-changed"]),
  asks("a print table renamed", sum, job(`o2 ${sumOf("plain")}`), ["unseen-retractions"], { ...planOnly }),
  kept("a filter before a file sink", files, swap(files, "FROM plain", "FROM plain WHERE a > 1"), { ...planOnly }),
  lost("another path for a sink", files, swap(files, "/data/out", "/data/new"), ["other-data", "meaning-changed"]),
  lost("another format for a sink", files, toFiles("'path' = '/data/out', 'format' = 'json'"), ["other-data"]),
  lost(
    "compaction for a sink",
    files,
    toFiles("'path' = '/data/out', 'format' = 'csv', 'auto-compaction' = 'true'"),
    ["meaning-changed"],
    { says: /was made of/ },
  ),
  lost("other VALUES", job("SL: VALUES ('a', 1)"), job("SL: VALUES ('a', 2)"), ["meaning-changed"], {
    says: /incompatible: Values/,
  }),
];
