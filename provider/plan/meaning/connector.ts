// What a table's options say about the state of its source or sink, and about the values in its columns.
import { brokersOf, datasetsOfTable, isKafka } from "../lineage";
import type { TableUse } from "../model";
import type { Facet } from "./stream";
import { phrase, term, type Term } from "./term";

const tuningOption =
  /password|secret|token|user|credential|auth|ssl|sasl|security|timeout|interval|retr(y|ies)|backoff|buffer|batch|fetch|cache|pool|parallelism|startup|watermark|server-id/;
const harmlessFormatOption =
  /ignore-parse-errors|fail-on-missing-field|allow-comments|\.encode\.|json-parser|url|subject|auth|ssl|\.properties|compression/;
const positionalFormat = /^(csv|raw|avro)$/;
const namedFormat = /json$|^(parquet|protobuf|avro-confluent|debezium-avro-confluent)$/;

/** What the table is over, without the cluster that holds it. */
export function locationOf(table: TableUse): Term {
  const names = datasetsOfTable(table).map((dataset) => dataset.name);
  return phrase(names.length > 0 ? names.join(", ") : `${table.options.connector} table ${table.path.join(".")}`);
}

export function connectionFacets(table: TableUse): Record<string, Facet | undefined> {
  const { connector, branch } = table.options;
  const brokers = brokersOf(table);
  const isKnown = connector === undefined || isKafka(table) || /^(filesystem|jdbc|datagen|paimon)$/.test(connector);
  const formats = Object.entries(table.options).flatMap(([key, value]) => (/(^|\.)format$/.test(key) ? [value] : []));
  const isFormat = (key: string): boolean => key.split(".").some((part) => [...formats, "format"].includes(part));
  return {
    location: locationOf(table),
    connector: phrase(`connector ${connector ?? "of its catalog"}`),
    branch: branch === undefined ? undefined : phrase(`branch ${branch}`),
    // One broker in common shows that two lists name the same cluster.
    cluster: isKafka(table) ? { ...phrase(`on ${brokers.join()}`), anyOf: brokers } : undefined,
    options: isKnown ? undefined : optionsOf(table, (key) => !tuningOption.test(key) && !isFormat(key)),
  };
}

export function optionsOf({ options }: TableUse, wanted: (key: string) => boolean): Term {
  const chosen = Object.keys(options).filter(wanted).sort();
  return phrase(chosen.map((key) => `${key}=${options[key]}`).join(", ") || "default options");
}

/** What a physical column is in the stored records: a name in JSON, but a position in CSV. */
export function fieldOf(table: TableUse, name: string, type: string, partitionKeys: string[]): Term {
  const { options } = table;
  const keyFields = options.connector === "upsert-kafka" ? table.primaryKey : (options["key.fields"]?.split(";") ?? []);
  const isKey = keyFields.includes(name);
  const format = isKey ? options["key.format"] : (options["value.format"] ?? options.format);
  const location = locationOf(table).meaning;
  const column = `${table.path[2]}.${name}`;
  if (format === undefined || partitionKeys.includes(name)) return term([location, name], name, column);

  const elsewhere = [...partitionKeys, ...(options["value.fields-include"] === "EXCEPT_KEY" ? keyFields : [])];
  const valueFields = table.columns
    .filter((other) => other.expression === undefined && other.metadata === undefined)
    .map((other) => other.name)
    .filter((other) => !elsewhere.includes(other));
  const position = (isKey ? keyFields : valueFields).indexOf(name) + 1;
  const isOwnOption = (key: string): boolean =>
    key.startsWith("key.") === isKey && key.split(".").includes(format) && !harmlessFormatOption.test(key);
  const settings = Object.keys(options)
    .filter(isOwnOption)
    .map((key) => `${key.replace(/^(key|value)\./, "")}=${options[key]}`)
    .sort();
  // Avro files carry their schema, and Avro messages do not. Of a format not known here, both must stay.
  const byName = !positionalFormat.test(format) || (format === "avro" && options.connector === "filesystem");
  const byPosition = !namedFormat.test(format);
  const meaning = [
    location,
    isKey,
    format,
    settings,
    byName && name,
    byPosition && [position, /ROW</.test(type) && type],
  ];
  const place = `${format} ${isKey ? "key " : ""}field${byPosition ? ` ${position}` : ""}`;
  return term(meaning, name, `${column} [${[place, ...settings].join(", ")}]`);
}

/** Where the source begins when it has no positions. */
export function startOf(table: TableUse): string {
  const { connector } = table.options;
  const isStartOption = (key: string): boolean =>
    /^scan\.(startup\.|mode$|timestamp|snapshot-id)|offset\.reset/.test(key);
  if (Object.keys(table.options).some(isStartOption)) return optionsOf(table, isStartOption).text;
  if (connector === "filesystem") return "the first file";
  if (connector === "upsert-kafka") return "the earliest offsets";
  if (connector === "kafka") return "its consumer group's offsets";
  return "its configured start";
}
