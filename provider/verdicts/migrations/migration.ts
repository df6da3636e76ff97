// What the verdicts ask for, and what the jar is told. flinksql.restore.OperatorMigration reads the latter.

/** The index of an old column, or a constant of the new column's type as text, such as "0". */
export type ColumnSource = { from: number } | { fill: string | null };

/** What is left out stays in its place, so an empty mapping changes only types and TTLs. */
export interface StateMapping {
  /** For each aggregate call of the new node, the index of the old call that it continues, or null if it is new. */
  calls?: (number | null)[];
  /** For each input of the node, the source of each column that it now stores. For a materialiser: the sink's row. */
  inputs?: ColumnSource[][];
}

export interface RowMapping {
  /** How many fields an old row has. */
  width: number;
  /** Null starts an accumulator as a new group does. */
  fields: (ColumnSource | null)[];
  /** For errors. */
  names?: string[];
}

/** The map that the DISTINCT calls on one argument list share. Its values have a slot for each call. */
export interface DistinctMapping {
  /** The index of the old map. */
  from: number;
  /** A slot is a count, where rows may be taken back. Otherwise it is a bit. */
  counts: boolean;
  /** How many slots an old value has. */
  width: number;
  /** For each slot, the old one. */
  slots: (number | null)[];
}

export interface AggregateMigration {
  /** Views are named after the index of their call. */
  calls: (number | null)[];
  accumulators: RowMapping;
  /** Null for a map that starts empty. */
  distinct: (DistinctMapping | null)[];
  viewsExpire: boolean;
  /** What a window that fires more than once has last emitted. */
  results?: RowMapping;
}

export interface Migration {
  /** By input. Empty if the operator stores no rows. */
  inputs: RowMapping[];
  aggregates?: AggregateMigration;
  /** By input, in milliseconds. 0 is none. */
  ttls: { was: number; now: number }[];
}
