// The tables that generated jobs read. All are real filesystem sources.
import { WATERMARK_DELAY_SECONDS } from "./rows";

export interface Column {
  name: string;
  type: "number" | "text" | "decimal" | "time";
  /** A `group` has few values. An `extra` is only ever carried or aggregated. */
  role: "group" | "value" | "extra" | "other";
  nullable: boolean;
}

export const sourceColumns: (Column & { types: [narrow: string, wide: string] })[] = [
  { name: "id", type: "number", role: "other", nullable: false, types: ["INT", "BIGINT"] },
  { name: "k", type: "text", role: "group", nullable: false, types: ["VARCHAR(10)", "STRING"] },
  { name: "n", type: "number", role: "group", nullable: false, types: ["INT NOT NULL", "BIGINT"] },
  { name: "g", type: "text", role: "group", nullable: false, types: ["STRING NOT NULL", "STRING"] },
  { name: "a", type: "number", role: "value", nullable: false, types: ["INT NOT NULL", "BIGINT NOT NULL"] },
  { name: "b", type: "number", role: "value", nullable: true, types: ["INT", "BIGINT"] },
  { name: "x", type: "number", role: "extra", nullable: true, types: ["INT", "BIGINT"] },
  { name: "y", type: "text", role: "extra", nullable: true, types: ["VARCHAR(20)", "STRING"] },
  { name: "z", type: "decimal", role: "extra", nullable: true, types: ["DECIMAL(10, 2)", "DECIMAL(20, 2)"] },
];

interface Source {
  folder: string;
  /** What tells its rows apart. */
  key: string;
  updating?: boolean;
  declaresKey?: boolean;
  /** Without a watermark, filters are pushed into the source, which parts it. */
  timed?: boolean;
  /** It reads its folder once, and has finished by the first savepoint. */
  bounded?: boolean;
}

export const sources: Record<string, Source> = {
  src: { folder: "src", key: "id", timed: true },
  r: { folder: "r", key: "id", timed: true },
  plain: { folder: "src", key: "id" },
  once: { folder: "once", key: "id", bounded: true },
  cdc: { folder: "cdc", key: "id", updating: true, declaresKey: true, timed: true },
  keyless: { folder: "cdc", key: "id", updating: true },
  dim: { folder: "dim", key: "k", updating: true, declaresKey: true, timed: true },
};

export function sourceDdl(table: string, widened: string[]): string {
  const { folder, key, updating, declaresKey, timed, bounded } = sources[table]!;
  const parts = [
    ...sourceColumns.map(({ name, types }) => `${name} ${types[widened.includes(name) ? 1 : 0]}`),
    "ts TIMESTAMP(3), p INT",
    ...(timed && !updating ? ["pt AS PROCTIME()"] : []),
    ...(timed ? [`WATERMARK FOR ts AS ts - INTERVAL '${WATERMARK_DELAY_SECONDS}' SECOND`] : []),
    ...(declaresKey ? [`PRIMARY KEY (${key}) NOT ENFORCED`] : []),
  ];
  const watching = bounded ? "" : ", 'source.monitor-interval' = '25ms'";
  const place = `'connector' = 'filesystem', 'path' = '/data/${folder}'${watching}`;
  return `CREATE TABLE ${table} (${parts.join(", ")}) WITH (${place}, 'format' = '${updating ? "debezium-" : ""}json');`;
}
