// The input of the differential test, in two parts: before the savepoint and after it.
import type { InputFile } from "./bench";

export type Part = "before" | "after";
type Row = { k: string; g: string; a: number; b: number; ts: string };

/**
 * Keys recur on both sides of the savepoint, and in both key columns, so misread state shows. Windows span it.
 * `a` and `ts` are unique, so ranks have no ties, and no row is late. Only after the savepoint are there rows
 * that the edits' new filters reject, since a kept state's history may differ.
 */
function rowsOf(table: number, part: Part): Row[] {
  const count = 18;
  const rows = Array.from({ length: count }, (_, index) => {
    const n = index + (part === "after" ? count : 0);
    const second = part === "before" ? index * 3 : 39 + index * 2;
    return {
      k: "abcab"[(n * n + n * table + Math.floor(n / 3)) % 5]!,
      g: "abb"[(n + table + Math.floor(n / 4)) % 3]!,
      a: 6 + ((n * 37 + table * 11) % 73),
      b: (n * 5 + table) % 7,
      ts: timeOf(second * 1000 + n * 10 + table),
    };
  });
  const rejected = [1, 999].map((a) => ({ k: "a", g: "a", a, b: 3, ts: timeOf(75_000 + a + table * 3) }));
  const newKey = { k: "z", g: "a", a: 90, b: 1, ts: timeOf(77_000 + table) };
  return part === "before" ? rows : [...rows, ...rejected, newKey];
}

function timeOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace("T", " ").replace("Z", "");
}

/** Inserts, updates and deletes that leave one row for each key. Times only go forward, as versions must. */
function changesOf(part: Part): string[] {
  const current = new Map<string, Row>();
  const earlier = rowsOf(2, "before");
  const later = rowsOf(2, "after").map((row, index) => ({ ...row, ts: timeOf(54_500 + index * 1000) }));
  const changes = [...earlier, ...later].map((given, index) => {
    const row = { ...given, k: index % 2 === 0 ? given.k : "defg"[(index >> 1) % 4]! };
    const before = current.get(row.k) ?? null;
    if (before !== null && index % 6 === 5) {
      current.delete(row.k);
      return { op: "d", before, after: null };
    }
    current.set(row.k, row);
    return { op: before === null ? "c" : "u", before, after: row };
  });
  const chosen = part === "before" ? changes.slice(0, earlier.length) : changes.slice(earlier.length);
  return chosen.map((change) => JSON.stringify(change));
}

/** For the tables of tests/support/edits. */
export function inputOf(part: Part): InputFile[] {
  const csv = (table: number) => rowsOf(table, part).map((row) => Object.values(row).join());
  const lines = { src: csv(0), r: csv(1), cdc: changesOf(part) };
  return Object.entries(lines).map(([folder, lines]) => ({ folder, name: part, lines }));
}
