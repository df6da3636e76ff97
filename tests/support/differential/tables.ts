// What a sink's changes leave in its table.
import type { Plan } from "../../../provider/plan/model";

export interface Change {
  table: string;
  kind: "+I" | "-U" | "+U" | "-D";
  values: string[];
}

/** By column name. A row that was written before its table got a column lacks that column. */
export type Row = Record<string, string>;

export interface Schema {
  columns: string[];
  primaryKey: string[];
}

/** From a printed line such as `o1:2> +I[a, 1]`. */
export function changeOf(line: string): Change {
  const [, table, kind, values] = /^(\w+)[:\d]*> (..)\[(.*)\]$/.exec(line)!;
  return { table: table!, kind: kind as Change["kind"], values: values!.split(", ") };
}

/** By the name of each table that the plan writes. */
export function sinksOf(plan: Plan): Map<string, Schema> {
  const sinks = plan.tables.filter(({ use }) => use === "sink");
  return new Map(
    sinks.map(({ path, columns, primaryKey }) => [path[2], { columns: columns.map(({ name }) => name), primaryKey }]),
  );
}

export function rowOf({ values }: Change, { columns }: Schema): Row {
  return Object.fromEntries(columns.map((column, index) => [column, values[index]!]));
}

export function textOf(row: Row, columns: string[]): string {
  return `(${columns.map((column) => row[column] ?? "?").join(", ")})`;
}

/** Pairs rows off, and gives those of each side that are left. A column that a row lacks matches any value. */
export function unmatched(left: Row[], right: Row[], columns: string[]): [Row[], Row[]] {
  const open = new Map<string, Row[]>();
  for (const row of right) {
    const text = textOf(row, columns);
    open.set(text, [...(open.get(text) ?? []), row]);
  }
  const inexact = left.filter((row) => open.get(textOf(row, columns))?.pop() === undefined);
  const others = [...open.values()].flat();
  const fits = (a: Row, b: Row) => columns.every((name) => !(name in a && name in b) || a[name] === b[name]);
  // The rows with the most columns choose first, or one that fits many could take another's only match.
  inexact.sort((a, b) => Object.keys(b).length - Object.keys(a).length);
  const lonely = inexact.filter((row) => {
    const index = others.findIndex((other) => fits(row, other));
    return index < 0 || others.splice(index, 1).length === 0;
  });
  return [lonely, others];
}

/** The changes that one version of a job made to one table. */
export interface Writes {
  schema: Schema;
  changes: Change[];
}

/** The table's rows at the end, and the rows that a table without a key was told to take back and never had. */
export function contentsOf(history: Writes[]): { rows: Row[]; neverWritten: Row[] } {
  let rows: Row[] = [];
  const neverWritten: Row[] = [];
  for (const { schema, changes } of history) {
    // A column that the table has lost takes its values with it.
    rows = rows.map((row) => Object.fromEntries(Object.entries(row).filter(([name]) => schema.columns.includes(name))));
    const signed = (sign: string) => changes.filter(({ kind }) => kind[0] === sign).map((it) => rowOf(it, schema));
    if (schema.primaryKey.length === 0) {
      const [left, missed] = unmatched([...rows, ...signed("+")], signed("-"), schema.columns);
      rows = left;
      neverWritten.push(...missed);
      continue;
    }
    const byKey = new Map(rows.map((row) => [textOf(row, schema.primaryKey), row]));
    for (const change of changes) {
      const row = rowOf(change, schema);
      if (change.kind[0] === "+") byKey.set(textOf(row, schema.primaryKey), row);
      else byKey.delete(textOf(row, schema.primaryKey));
    }
    rows = [...byKey.values()];
  }
  return { rows, neverWritten };
}
