import type { Code } from "../../../provider/verdicts/causes";

/** `kept` asks nothing, and `asks` keeps all state but needs approval. */
type Expected = "kept" | "asks" | "migrated" | "lost";

export interface Edit {
  name: string;
  before: string;
  after: string;
  expect: Expected;
  expectOnFlink2?: Expected;
  /** Kept within a version, but its operator stores something else on Flink 2. */
  lostFromFlink1?: boolean;
  /** The verdicts rest on these, among others. */
  codes?: Code[];
  /** What the verdicts have to say. */
  says?: RegExp;
  /** Restored under the old uids, it gives wrong rows without an error. */
  silentlyWrong?: boolean;
  /** The differential test deploys its approved reset, which has to restore all else. */
  reset?: boolean;
  /** Its rows cannot be compared: they depend on the clock, or on a connector that the differential test lacks. */
  planOnly?: boolean;
}

type Extras = Omit<Edit, "name" | "before" | "after" | "expect" | "codes">;

const expecting =
  (expect: Expected) =>
  (name: string, before: string, after: string, codes: Code[], extras: Extras = {}): Edit => ({
    name,
    before,
    after,
    expect,
    codes,
    ...extras,
  });

export const [asks, migrated, lost] = [expecting("asks"), expecting("migrated"), expecting("lost")];

export const kept = (name: string, before: string, after: string, extras: Extras = {}): Edit =>
  expecting("kept")(name, before, after, [], extras);

export function expectedOn(version: string, edit: Edit): Expected {
  // Flink 2.2 can turn a TTL on and off. Flink 2.1 brought the second operator for keeping the earliest row.
  const since = edit.expectOnFlink2 === "kept" ? "2.2" : "2.1";
  return (version.localeCompare(since, "en", { numeric: true }) >= 0 && edit.expectOnFlink2) || edit.expect;
}

const watching = (name: string, format: string) =>
  `'connector' = 'filesystem', 'path' = '/data/${name}', 'format' = '${format}', 'source.monitor-interval' = '100ms'`;
const columns = "k STRING, g STRING, a INT, b INT, ts TIMESTAMP(3)";
const watermark = "WATERMARK FOR ts AS ts - INTERVAL '30' SECOND";

const tables = `
CREATE TABLE src (${columns}, pt AS PROCTIME(), ${watermark}) WITH (${watching("src", "csv")});
CREATE TABLE r (${columns}, pt AS PROCTIME(), ${watermark}) WITH (${watching("r", "csv")});
CREATE TABLE plain (${columns}) WITH (${watching("src", "csv")});
CREATE TABLE cdc (${columns}, ${watermark}, PRIMARY KEY (k) NOT ENFORCED) WITH (${watching("cdc", "debezium-json")});
`;

const types: Record<string, string> = {
  S: "STRING",
  L: "BIGINT",
  T: "TIMESTAMP(3)",
  K: "STRING PRIMARY KEY NOT ENFORCED",
};

/**
 * A script with an INSERT for each query, into print tables `o1`, `o2` and so on. A query begins with its
 * columns' types, a letter each: `SL: SELECT k, SUM(a) ...`. `K` is a primary key. `o3 SL: ...` names the table.
 */
export function job(...queries: string[]): string {
  const inserts = queries.map((query, index) => {
    const [, table = `o${index + 1}`, letters, select] = /^(?:(o\d) )?([A-Z]+): (.*)$/s.exec(query)!;
    const schema = [...letters!].map((letter, column) => `c${column} ${types[letter]}`).join(", ");
    return {
      ddl: `CREATE TABLE ${table} (${schema}) WITH ('connector' = 'print');\n`,
      dml: `INSERT INTO ${table} ${select};\n`,
    };
  });
  return tables + [...new Set(inserts.map(({ ddl }) => ddl))].join("") + inserts.map(({ dml }) => dml).join("");
}

export function set(options: Record<string, string | number | boolean>, script: string): string {
  const statements = Object.entries(options).map(([key, value]) => `SET '${key}' = '${value}';\n`);
  return statements.join("") + script;
}

/** The script with every `from` changed. */
export function swap(script: string, from: string, to: string): string {
  if (!script.includes(from)) throw new Error(`The script has no ${from}`);
  return script.replaceAll(from, to);
}

export const miniBatch = {
  "table.exec.mini-batch.enabled": true,
  "table.exec.mini-batch.allow-latency": "100ms",
  "table.exec.mini-batch.size": 100,
};
export const onePhase = { "table.optimizer.agg-phase-strategy": "ONE_PHASE" };
export const ttl = { "table.exec.state.ttl": "1h" };
export const rocksDb = { "state.backend.type": "rocksdb" };
export const twoTasks = { "parallelism.default": 2 };
