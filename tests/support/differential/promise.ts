// Holds one table against what a verdict promises, given the changes of a job that always ran the new SQL.
import { contentsOf, rowOf, textOf, unmatched, type Change, type Row, type Writes } from "./tables";

/** What the oracle wrote to the table before the time of the last deploy, and after it. */
export interface Expected {
  before: Change[];
  after: Change[];
  /** The oracle's table has no key, so it was told every retraction. */
  keyless?: boolean;
}

export interface Breach {
  kind: "took back rows never written" | "wrong rows appended" | "wrong rows left";
  /** In the table, and not in the oracle's. */
  wrong: string[];
  missing: string[];
}

/** `history` has the writes of each deploy. Those of the last one include a change to every key. */
export function breachOf(history: Writes[], { before, after, keyless }: Expected): Breach | undefined {
  const last = history.at(-1)!;
  const { schema } = last;
  const breach = (kind: Breach["kind"], [wrong, missing]: [Row[], Row[]]): Breach | undefined => {
    const texts = (rows: Row[]) => rows.map((row) => textOf(row, schema.columns)).sort();
    return wrong.length + missing.length === 0 ? undefined : { kind, wrong: texts(wrong), missing: texts(missing) };
  };
  const rowsOf = (changes: Change[]) => changes.map((change) => rowOf(change, schema));
  const actual = contentsOf(history);
  const oracleAt = (changes: Change[]) =>
    contentsOf([{ schema: keyless ? { ...schema, primaryKey: [] } : schema, changes }]).rows;
  const expected = oracleAt([...before, ...after]);
  if (actual.neverWritten.length > 0) return breach("took back rows never written", [actual.neverWritten, []]);

  // Appended rows were final, so only those since the deploy are the new SQL's. A new source may add earlier ones.
  if ([...before, ...after, ...history.flatMap(({ changes }) => changes)].every(({ kind }) => kind === "+I")) {
    const written = history.flatMap(({ schema, changes }) => changes.map((change) => rowOf(change, schema)));
    return (
      breach("wrong rows appended", unmatched(written, rowsOf([...before, ...after]), schema.columns)) &&
      breach("wrong rows appended", unmatched(rowsOf(last.changes), rowsOf(after), schema.columns))
    );
  }

  const [wrong, missing] = unmatched(actual.rows, expected, schema.columns);
  if (schema.primaryKey.length === 0) return breach("wrong rows left", [wrong, missing]);

  // A key that has not changed since the deploy need not be right yet, but it must be one that the new SQL has.
  const keyOf = (row: Row) => textOf(row, schema.primaryKey);
  const moved = unmatched(oracleAt(before), expected, schema.columns).flat();
  const changed = new Set([...moved, ...rowsOf(last.changes)].map(keyOf));
  const known = new Set(expected.map(keyOf));
  return breach("wrong rows left", [
    wrong.filter((row) => changed.has(keyOf(row)) || !known.has(keyOf(row))),
    missing.filter((row) => changed.has(keyOf(row))),
  ]);
}

export function formatBreach({ kind, wrong, missing }: Breach): string {
  const some = (rows: string[]) =>
    `${rows.slice(0, 8).join(" ")}${rows.length > 8 ? ` ... ${rows.length} in all` : ""}`;
  return [kind, `  has:   ${some(wrong)}`, `  lacks: ${some(missing)}`].join("\n");
}
