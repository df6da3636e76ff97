import type { Claim, Dataset, Effect, Options, Table } from "./table";

/** What is known of one connector. */
export interface Connector {
  /** The values of `'connector'` that select it. */
  names: string[];
  /** The `'type'` of the catalog whose tables it serves. */
  catalogType?: string;
  /** Options that follow from the table's name or catalog, or from other options. */
  implied?(table: Table): Options;
  /** `options` include the implied ones. */
  datasets(options: Options, table: Table): Dataset[];
  /** The first rule that fits an option counts. An option that none fits has no effect. */
  rules: Rule[];
  /** Where a source begins when it has no positions and no option says. */
  start?: string;
  /** A source that stores no positions. */
  startsOver?: boolean;
  /** A source whose server skips ahead, without an error, when it is restored from older state. */
  skipsAhead?: boolean;
  /** How long the server remembers a transaction that a sink has saved. */
  transactionLifetimeMs?(options: Options, table: Table): number | undefined;
  /** A sink that keeps transactions, open files or buffers in state. */
  holdsPendingWrites: boolean;
  /** What a job needs for itself alone on the server. */
  claim?(options: Options, table: Table): Claim | undefined;
  /** How a message's key and value share the columns. */
  keyedMessages?: "key-fields" | "primary-key";
}

/** Both values are in their plain spelling, and differ. */
export type Judgement = (was: string | undefined, now: string | undefined, before: Table, after: Table) => Effect[];

export interface Rule {
  keys: RegExp;
  /** Without it, the rule holds for sources, lookups and sinks. */
  when?(table: Table): boolean;
  /** Without `effect` and `chooses`, the option is harmless. */
  effect?: Effect | Judgement;
  /** What the option decides in a table that is read: what a row stands for, which rows, or columns' values. */
  chooses?: "records" | "rows" | "values";
  /** The types of the columns whose values it chooses. Default: all. */
  types?: RegExp;
  /** It says where the data is. */
  locates?: boolean;
  /** The connector's default. */
  fallback?: string;
  /** One spelling for all values that mean the same, without credentials. */
  plain?: (value: string) => string;
}

export const isSource = (table: Table): boolean => table.use === "source";
export const isSink = (table: Table): boolean => table.use === "sink";
export const isRead = (table: Table): boolean => table.use !== "sink";

/** Only that the option is set matters, and not its value. */
export const presence = (): string => "set";
