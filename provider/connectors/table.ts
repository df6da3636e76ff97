export type Options = Record<string, string>;

/** One use of a table, as far as its connector is concerned. */
export interface Table {
  use: "source" | "lookup" | "sink";
  /** Catalog, database and name. */
  path: [string, string, string];
  /** Masked. */
  options: Options;
  /** For each masked option, a digest of what is hidden. Plans of version 0.1 have none. */
  optionDigests?: Options;
  columns: { name: string; type: string; expression?: string; metadata?: string }[];
  primaryKey: string[];
  catalogOptions?: Options;
  catalogOptionDigests?: Options;
}

/** What a changed option means for a job that restores its state. */
export type Effect =
  /** A start position, which a restore rightly ignores. */
  | "start"
  /** Positions go on, and the further input is read from its beginning. */
  | "more-input"
  /** The state restores, but the connector would ignore the edit. */
  | "ignored"
  /** The state restores, and is right only if the same data is behind the new value, which no plan shows. */
  | "unverified"
  /** Other data, or state that would be misread or fail. */
  | "other-data";

export interface OptionChange {
  key: string;
  was?: string;
  now?: string;
  effect: Effect;
}

/** A physical thing that jobs read or write, whatever their tables call it. */
export interface Dataset {
  /** Equal for two tables over the same thing. It is masked, so `sameDataset` has the last word. */
  id: string;
  /** For people: `topic orders`. */
  name: string;
  /** Of what the mask hides in `id`. */
  digest?: string;
  topic?: { brokers: string[]; name: string; isPattern: boolean };
  /** Where its files are. */
  folder?: string;
  /** A table of a database server, which a reader of the change log may name by patterns. */
  relation?: { servers: string[]; name: string; isPattern: boolean };
}

/** Something on a server that only one source or sink can use at a time. */
export interface Claim {
  /** The option that gives it. */
  option: "sink.transactional-id-prefix" | "slot.name" | "server-id";
  value: string;
  servers: string[];
  /** The first and the last of a range, of which each task takes one. */
  ids?: [number, number];
}
