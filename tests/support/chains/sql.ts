// Writes a generated job as a script.
import { inputsOf, type Job, type Output, type Query } from "./job";
import { Unfit } from "./random";
import { columnOf, relationOf, type Relation } from "./relations";
import { sourceColumns, sourceDdl } from "./sources";

export function scriptOf(
  { options, widened, queries }: Omit<Job, "serial">,
  version: string,
  forOracle = false,
): string {
  // Flink 2.3 would otherwise refuse what earlier versions materialise.
  const settings = version < "2.3" ? options : { ...options, "table.exec.sink.require-on-conflict": "false" };
  const branches = queries.flatMap((query) => [...inputsOf(query).values()].flatMap((input) => input.branches));
  if ("table.exec.source.cdc-events-duplicate" in options && branches.some(({ table }) => table === "keyless"))
    throw new Unfit("normalising needs a key");
  return [
    ...Object.entries(settings).map(([key, value]) => `SET '${key}' = '${value}';`),
    ...[...new Set(branches.map(({ table }) => table))].map((table) => sourceDdl(table, widened)),
    ...queries.map((query) => statementsOf(query, forOracle)),
  ].join("\n");
}

/** With the widest types and no options, which change no result. */
export function oracleScriptOf(queries: Query[], version: string): string {
  return scriptOf({ options: {}, widened: sourceColumns.map(({ name }) => name), queries }, version, true);
}

export function statementsOf(query: Query, forOracle: boolean): string {
  const { table, sink, text, outputs } = query;
  const relation = relationOf(query, forOracle);
  const types = { number: "BIGINT", decimal: "DECIMAL(38, 2)", time: "TIMESTAMP(3)", text };
  const columns = outputs.map(
    ({ name, column }) => `${name} ${types[column ? columnOf(relation, column).type : "text"]}`,
  );
  const key = outputs.filter((output) => output.key).map(({ name }) => name);
  const schema = sink === "plain" ? columns : [...columns, `PRIMARY KEY (${key.join(", ")}) NOT ENFORCED`];
  const connector =
    sink === "upsert" ? `'jdbc', 'url' = 'jdbc:postgresql://db/shop', 'table-name' = '${table}'` : "'print'";
  return [
    `CREATE TABLE ${table} (${schema.join(", ")}) WITH ('connector' = ${connector});`,
    `INSERT INTO ${table} WITH`,
    relation.definitions.map((definition) => `  ${definition}`).join(",\n"),
    `SELECT ${outputs.map((output) => valueOf(output, relation)).join(", ")} FROM ${relation.name};`,
  ].join("\n");
}

function valueOf({ column, form = "%", key }: Output, relation: Relation): string {
  if (column === undefined) return form;
  const { type, nullable } = columnOf(relation, column);
  const standIn = type === "text" ? "'none'" : type === "time" ? "TIMESTAMP '2000-01-01 00:00:00'" : "9999";
  return form.replace("%", key && nullable ? `COALESCE(${column}, ${standIn})` : column);
}
