// The connectors of Flink CDC. Their splits hold chunk bounds, offsets and schemas, and nothing of the connection.
import { plainHost, plainUrl } from "../addresses";
import type { Connector, Judgement, Rule } from "../connector";
import { branchesOf, cluster, compareSelections, otherName, type Selection } from "../judgements";
import type { Claim, Dataset, Options } from "../table";
import { locatedBy, tuning } from "./unknown";

/** A table that a wider pattern takes in is read from its snapshot only on request. */
const tablesChange: Judgement = (was = "", now = "", _before, after) => {
  const selection = (pattern: string): Selection => ({ items: branchesOf(pattern), isPattern: true });
  const relation = compareSelections(selection(was), selection(now));
  if (relation === "same") return [];
  if (relation !== "wider") return [otherName(was, now)];
  return [after.options["scan.newly-added-table.enabled"]?.toLowerCase() === "true" ? "more-input" : "ignored"];
};

const startChange: Judgement = (was, now) =>
  // Under `snapshot` the source ends, and its split of the log stores where.
  [was, now].some((mode) => mode?.toLowerCase() === "snapshot") ? ["ignored"] : ["start"];

const debeziumRules: Rule[] = [
  { keys: /^debezium\.snapshot\.mode$/, effect: "start", fallback: "initial" },
  { keys: /^debezium\.skipped\.operations$/, chooses: "rows" },
  { keys: /^debezium\.snapshot\.select\.statement\.overrides/, effect: "ignored" },
  { keys: /^debezium\.decimal\.handling\.mode$/, chooses: "values", fallback: "precise" },
  { keys: /^debezium\.(event|inconsistent)\..*handling\.mode$/ },
  { keys: /^debezium\.(.*\.handling\.mode|time\.precision\.mode|converters|column\..*)$/, chooses: "values" },
  { keys: /^debezium\.(snapshot\.|log\.mining\.|(database|schema)\.history|connect\.|slot\.(drop|max|retry))/ },
  { keys: /^debezium\.(publication\.autocreate|include\.schema\.changes|min\.row\.count|tombstones|database\.tcp)/ },
];

interface Traits {
  port?: string;
  incremental: boolean;
}

function cdc(name: string, { port, incremental }: Traits): Connector {
  return {
    names: [name],
    implied: ({ options }): Options => (port === undefined ? {} : { port: options.port ?? port }),
    datasets: (options, table) => locatedBy(options, table).map((found) => ({ ...found, ...relationOf(options) })),
    rules: [
      { keys: /^hostname$/, locates: true, plain: plainHost, effect: "unverified" },
      { keys: /^(port|slot\.name|pd-addresses|tenant-name)$/, locates: true, effect: "unverified" },
      { keys: /^url$/, locates: true, plain: plainUrl, effect: "unverified" },
      cluster(/^hosts$/),
      { keys: /^((database|schema|table)-name|database|collection|table-list)$/, locates: true, effect: tablesChange },
      // A slot is made for one plugin.
      { keys: /^decoding\.plugin\.name$/, effect: "unverified", fallback: "decoderbufs" },
      // It chooses between two sources with other state.
      { keys: /^scan\.incremental\.snapshot\.enabled$/, effect: "other-data", fallback: String(incremental) },
      // The chunks that are cut keep their bounds.
      { keys: /^scan\.incremental\.snapshot\.chunk\.key-column$/, effect: "ignored" },
      { keys: /^scan\.startup\.mode$/, effect: startChange, fallback: "initial" },
      { keys: /^scan\.startup\.|^vitess\.gtid$/, effect: "start" },
      // It chooses the tables of the snapshot, which is taken once.
      { keys: /^scan\.include-partitioned-tables\.enabled$/, effect: "ignored", fallback: "false" },
      { keys: /^changelog-mode$/, chooses: "records", fallback: "all" },
      {
        keys: /^scan\.(read-changelog-as-append-only\.enabled|full-changelog)$/,
        chooses: "records",
        fallback: "false",
      },
      { keys: /^server-time-zone$/, chooses: "values", types: /TIMESTAMP/ },
      { keys: /^use\.legacy\.json\.format$/, chooses: "values", types: /CHAR|STRING/, fallback: "true" },
      ...debeziumRules,
      { keys: /^(scan|jdbc\.properties|chunk-key|chunk-meta|split-key|connect|connection|heartbeat|poll)\./ },
      { keys: /^(scheme|server-id|copy\.existing\.queue\.size|initial\.snapshotting\.(queue\.size|max\.threads))$/ },
      { keys: tuning },
      { keys: /./, effect: "unverified" },
    ],
    start: "a snapshot of the table",
    holdsPendingWrites: false,
  };
}

const serverOf = ({ hostname = "", port }: Options): string[] => [`${plainHost(hostname)}:${port}`];

function relationOf(options: Options): Pick<Dataset, "relation"> {
  if (options.hostname === undefined) return {};
  const parts = ["database-name", "schema-name", "table-name"].flatMap((key) => options[key] ?? []);
  const name = parts.map((part) => `(?:${part})`).join("\\.");
  return { relation: { servers: serverOf(options), name, isPattern: true } };
}

export const mysqlCdc: Connector = {
  ...cdc("mysql-cdc", { port: "3306", incremental: true }),
  claim(options): Claim | undefined {
    const value = options["server-id"];
    if (value === undefined) return undefined;
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(value) ?? [];
    const ids: Claim["ids"] = first === undefined ? undefined : [Number(first), Number(last)];
    return { option: "server-id", value, servers: serverOf(options), ids };
  },
};

export const postgresCdc: Connector = {
  ...cdc("postgres-cdc", { port: "5432", incremental: false }),
  // PostgreSQL starts at the slot's confirmed position if that is later.
  skipsAhead: true,
  // A slot's name holds for all databases of a server.
  claim(options): Claim | undefined {
    const value = options["debezium.slot.name"] ?? options["slot.name"];
    return value === undefined ? undefined : { option: "slot.name", value, servers: serverOf(options) };
  },
};

export const otherCdcs = [
  cdc("oracle-cdc", { port: "1521", incremental: true }),
  cdc("sqlserver-cdc", { port: "1433", incremental: true }),
  cdc("db2-cdc", { port: "50000", incremental: true }),
  cdc("mongodb-cdc", { incremental: false }),
  cdc("tidb-cdc", { incremental: false }),
  cdc("oceanbase-cdc", { incremental: false }),
  cdc("vitess-cdc", { port: "15991", incremental: false }),
];
