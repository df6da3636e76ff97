// How sources read their history.
import { digestOfValue } from "../digest";
import { keyFieldsOf } from "./fields";
import { formatOf } from "./formats";
import { connectorOf } from "./rows";
import type { Table } from "./table";

/** Options that override a table's own. `null` removes one. */
export type Overrides = Record<string, string | null>;

export const connectorNameOf = (table: Table): string => table.options.connector ?? connectorOf(table).names[0] ?? "";

export const isFolder = (table: Table): boolean => connectorNameOf(table) === "filesystem";
const isWatched = (table: Table): boolean => isFolder(table) && "source.monitor-interval" in table.options;
const isTopic = (table: Table): boolean => /^(upsert-)?kafka$/.test(connectorNameOf(table));
const isCdc = (table: Table): boolean => connectorNameOf(table).endsWith("-cdc");
const isPaimon = (table: Table): boolean => connectorNameOf(table) === "paimon";
const isKinesis = (table: Table): boolean => connectorNameOf(table) === "kinesis";

/** Whether its history is its table as that is now, in no order. */
export const startsWithSnapshot = (table: Table): boolean => isCdc(table) || isPaimon(table);

/** Whether a second reader can stop exactly where the first has. */
export const canHalt = (table: Table): boolean => isTopic(table) || isWatched(table);

/** Whether a second reader can go on from the positions of the first. */
export const canResumeBeside = (table: Table): boolean => canHalt(table) || isPaimon(table);

/** Whether rows come as they were written, without the columns that were added since. */
export const keepsOldRows = (table: Table): boolean =>
  isTopic(table) || isFolder(table) || isPaimon(table) || isKinesis(table);

/** Changes from some time on would take back rows that were never read. */
export function canStartAtTime(table: Table & { updating?: boolean }): boolean {
  const seeks = connectorNameOf(table) === "kafka" || isWatched(table) || isPaimon(table) || isKinesis(table);
  return seeks && !table.updating;
}

/** Why it may no longer hold what a job once read, where the jar cannot ask. */
export function expiryOf(table: Table): string | undefined {
  if (isKinesis(table)) return "its retention period";
  const keys = ["partition.expiration-time", "record-level.expire-time"];
  return isPaimon(table) ? keys.filter((key) => key in table.options).map((key) => `its '${key}'`)[0] : undefined;
}

/** Where the jar can see that a row lacks a field, how its JSON holds the row. */
export function jsonLayoutOf(table: Table): "rows" | "changes" | undefined {
  const format = isTopic(table) || isFolder(table) ? formatOf(table, "value")?.name : undefined;
  return format === "json" ? "rows" : /^(debezium|canal|maxwell|ogg)-json$/.test(format ?? "") ? "changes" : undefined;
}

export function valueColumnsOf(table: Table): string[] {
  const stored = table.columns.filter(({ expression, metadata }) => expression === undefined && metadata === undefined);
  return stored.map(({ name }) => name).filter((name) => !keyFieldsOf(table).notInValue.includes(name));
}

export function without({ options }: Table, keys: RegExp): Overrides {
  return Object.fromEntries(Object.keys(options).flatMap((key) => (keys.test(key) ? [[key, null]] : [])));
}

/** Has a source start from the earliest that it holds, or from a time in milliseconds. No option does that for files. */
export function historyStartOf(table: Table, from?: number): Overrides {
  if (connectorNameOf(table) === "kafka") {
    const time = from !== undefined && { "scan.startup.timestamp-millis": String(from) };
    return {
      ...without(table, /^scan\.startup\./),
      "scan.startup.mode": time ? "timestamp" : "earliest-offset",
      ...time,
    };
  }
  if (isPaimon(table)) {
    const time = from !== undefined && { "scan.timestamp-millis": String(from) };
    return {
      ...without(table, /^scan\.(snapshot-id|timestamp(-millis)?|tag-name|watermark|version|.*creation-time-millis)$/),
      ...("consumer-id" in table.options && { "consumer.ignore-progress": "true" }),
      "scan.mode": time ? "from-timestamp" : "latest-full",
      ...time,
    };
  }
  if (isKinesis(table)) {
    // Version 5 of the connector names its stream by ARN, and has other options.
    const [keys, position, timestamp] =
      "stream.arn" in table.options
        ? [/^source\.init\./, "source.init.position", "source.init.timestamp"]
        : [/^scan\.stream\.initpos/, "scan.stream.initpos", "scan.stream.initpos-timestamp"];
    const time = from !== undefined && { [timestamp]: new Date(from).toISOString() };
    return { ...without(table, keys), [position]: time ? "AT_TIMESTAMP" : "TRIM_HORIZON", ...time };
  }
  // A change log has no start before its snapshot, which is the default.
  const endsWithSnapshot = table.options["scan.startup.mode"]?.toLowerCase() === "snapshot";
  return isCdc(table) && !endsWithSnapshot ? without(table, /^scan\.startup\.|^debezium\.snapshot\.mode$/) : {};
}

/** These choose another kind of source, or hold rows back. */
const UNPLAIN_SCAN =
  /^(consumer-id|source\.checkpoint-align\.enabled|log\.system|streaming\.read\.snapshot\.delay|scan\.bounded\..*|incremental-.*|stream-scan-mode|scan\.fallback-branch)$/;

/** Whether a second reader can run beside the live one, and tell when it has caught up. */
export function shadowingOf(table: Table): "possible" | "not-incremental" | "impossible" {
  const [name, { options }] = [connectorNameOf(table), table];
  if (name === "mysql-cdc" || name === "postgres-cdc") {
    if (options["scan.read-changelog-as-append-only.enabled"]?.toLowerCase() === "true") return "impossible";
    const isIncremental = options["scan.incremental.snapshot.enabled"]?.toLowerCase() ?? String(name === "mysql-cdc");
    return isIncremental === "true" ? "possible" : "not-incremental";
  }
  const isPlain = !Object.keys(options).some((key) => UNPLAIN_SCAN.test(key)) && !table.path[2].includes("$");
  return isTopic(table) || isFolder(table) || (isPaimon(table) && isPlain) ? "possible" : "impossible";
}

export const usesSlot = (table: Table): boolean => table.use === "source" && connectorNameOf(table) === "postgres-cdc";

/** Of all the replication slots of one shadow. */
export const slotPrefixOf = (jobId: string): string => `flinksql_${digestOfValue(jobId).slice(0, 16)}_`;

/** Far above the ids that people give, and the connector's own choice of 5400 to 6400. */
const FIRST_SERVER_ID = 2 ** 30;

/** For a second reader beside the live one. The switch waits for one more search for input. */
export function shadowOptionsOf(table: Table): Overrides {
  if (isWatched(table)) return { "source.monitor-interval": "500 ms" };
  if (isPaimon(table)) return { "continuous.discovery-interval": "500 ms" };
  if (!isTopic(table)) return {};
  const inGroup = /^properties\.(group\.(instance\.)?id|commit\.offsets\.on\.checkpoint|enable\.auto\.commit)$/;
  const discovery: Overrides =
    connectorNameOf(table) === "kafka"
      ? { "scan.topic-partition-discovery.interval": "5 s" }
      : { "properties.partition.discovery.interval.ms": "5000" };
  return { ...without(table, inGroup), ...discovery };
}

/** For a second reader of a change log. `part` tells a shadow's readers of one table apart. */
export function cdcShadowOptionsOf(table: Table, reader: { jobId: string; part: number; tasks: number }): Overrides {
  if (!isCdc(table)) return {};
  const id = digestOfValue([reader.jobId, reader.part, table.path]).slice(0, 8);
  const shared = { "scan.incremental.snapshot.enabled": "true", "debezium.poll.interval.ms": "50" };
  if (usesSlot(table)) {
    return {
      ...shared,
      // The jar counts on the usual sizes of the queue and its batches.
      ...without(table, /^debezium\.(slot\.(name|drop\.on\.stop)|max\.(queue|batch)\.size.*)$/),
      "slot.name": slotPrefixOf(reader.jobId) + id,
      "debezium.status.update.interval.ms": "100",
    };
  }
  const first = FIRST_SERVER_ID + (parseInt(id, 16) % (FIRST_SERVER_ID / 2));
  return {
    ...shared,
    ...without(table, /^debezium\.(database\.server\.id|heartbeat\.interval\.ms)$/),
    "server-id": `${first}-${first + reader.tasks}`,
    // Only a heartbeat moves a quiet table's position. The server sends them at 80% of the keep-alive interval, after
    // which a client that the job holds up would also reconnect.
    "heartbeat.interval": "100 ms",
    "debezium.connect.keep.alive": "false",
    "debezium.connect.keep.alive.interval.ms": "400",
  };
}
