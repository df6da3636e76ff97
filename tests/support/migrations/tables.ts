// The tables and rows that migrations are tried on. `fresh` is true in the rows that come after the deploy.
import type { InputFile } from "../differential/bench";
import { set } from "../edits/edit";

const columns = {
  id: "INT",
  k: "VARCHAR(10)",
  n: "INT",
  a: "INT",
  b: "INT",
  d: "DECIMAL(10, 2)",
  micros: "TIMESTAMP(6)",
  fresh: "BOOLEAN",
  ts: "TIMESTAMP(3)",
};
export type Types = Partial<typeof columns>;

/** Flink 2.3 wants ON CONFLICT wherever it materialises upserts, which earlier versions cannot parse. */
export function forFlink(version: string, sql: string): string {
  const wantsClause = version.localeCompare("2.3", "en", { numeric: true }) >= 0;
  return wantsClause ? set({ "table.exec.sink.require-on-conflict": false }, sql) : sql;
}

/** A script that writes the query to the print table `o1`. */
export function into(sink: string, query: string, types: Types = {}): string {
  const schema = Object.entries({ ...columns, ...types }).map((column) => column.join(" "));
  const table = (name: string, format: string, extra: string) =>
    `CREATE TABLE ${name} (${schema.join(", ")}, WATERMARK FOR ts AS ts - INTERVAL '30' SECOND, ${extra}) WITH (` +
    `'connector' = 'filesystem', 'path' = '/data/${name}', 'format' = '${format}', 'source.monitor-interval' = '100ms');`;
  return [
    table("l", "json", "pt AS PROCTIME()"),
    table("r", "json", "pt AS PROCTIME()"),
    table("cdc", "debezium-json", "PRIMARY KEY (id) NOT ENFORCED"),
    `CREATE TABLE o1 (${sink}) WITH ('connector' = 'print');`,
    `INSERT INTO o1 ${query};`,
  ].join("\n");
}

const perPart = 24;

/**
 * Every value of `k`, `n`, `b` and `d` recurs on both sides of the savepoint, nulls too. Only a negative INT has
 * other bytes as a BIGINT, so `n` has some. `a` and `ts` are unique, so ranks have no ties. Windows span the savepoint.
 */
function rowOf(index: number, table: number) {
  const fresh = index >= perPart;
  const second = fresh ? 40 + (index - perPart) * 1.5 : index * 2;
  return {
    id: index + 1,
    k: "abc"[(index + table + Math.floor(index / 5)) % 3]!,
    n: index === 2 * perPart - 1 ? 55 : [-7, 3, -1, null, -200, -31][(index + table) % 6]!,
    a: ((index * 37 + table * 11) % 97) - 20,
    b: [1, 2, null, 3][(index + Math.floor(index / 7)) % 4]!,
    d: [1.25, null, -30.5, 99999999.99][(index + table) % 4]!,
    micros: index % 2 === 0 ? null : "2024-01-01 00:00:00.000001",
    fresh,
    ts: new Date(second * 1000 + index * 3 + table).toISOString().replace("T", " ").replace("Z", ""),
  };
}

/** Inserts, updates and deletes of seven rows. Times only go forward, as versions must. */
function changes(): string[] {
  const current = new Map<number, object>();
  return Array.from({ length: 2 * perPart }, (_, index) => {
    const ts = new Date(index * 1500).toISOString().replace("T", " ").replace("Z", "");
    const after = { ...rowOf(index, 2), id: (index % 7) - 3, ts };
    const before = current.get(after.id) ?? null;
    if (before !== null && index % 5 === 4) {
      current.delete(after.id);
      return JSON.stringify({ op: "d", before, after: null });
    }
    current.set(after.id, after);
    return JSON.stringify({ op: before === null ? "c" : "u", before, after });
  });
}

function part(name: string, start: number): InputFile[] {
  const rows = (table: number) => Array.from({ length: perPart }, (_, at) => JSON.stringify(rowOf(start + at, table)));
  const lines = { l: rows(0), r: rows(1), cdc: changes().slice(start, start + perPart) };
  return Object.entries(lines).map(([folder, lines]) => ({ folder, name, lines }));
}

export const input: [InputFile[], InputFile[]] = [part("before", 0), part("after", perPart)];
