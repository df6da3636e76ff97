// A generated job, as data that edits can change. Conditions and expressions are SQL.

export interface Job {
  options: Record<string, string>;
  /** The source columns that have the wider of their two types. */
  widened: string[];
  queries: Query[];
  /** The last number that went into a name. Names are never used again, so they tell what goes on. */
  serial: number;
}

export interface Query {
  table: string;
  /** `keyed` has a primary key and still takes retractions. `plain` has none: it is appended to, or retracted from. */
  sink: "upsert" | "keyed" | "plain";
  /** The type of the sink's text columns. */
  text: string;
  input: Input;
  stages: Stage[];
  outputs: Output[];
  /** For an oracle: the folders whose rows all arrive after the last deploy. */
  late?: string[];
}

export interface Output {
  name: string;
  /** Absent for a constant. */
  column?: string;
  /** `%` stands for the column. */
  form?: string;
  key?: boolean;
}

export interface Input {
  /** Several make a UNION ALL. */
  branches: Branch[];
  /** Expressions that take the place of columns. */
  values?: Record<string, string>;
  /** For an oracle: columns that are null in rows from before the given deploy. */
  since?: Record<string, number>;
}

export interface Branch {
  id: string;
  table: string;
  where?: string;
}

export interface Call {
  name: string;
  fn: "COUNT" | "SUM" | "MIN" | "MAX" | "AVG";
  /** Absent in `COUNT(*)`. */
  column?: string;
  distinct?: boolean;
  filter?: string;
  /** For an oracle: it counts rows from this deploy. */
  since?: number;
}

export interface Window {
  kind: "TUMBLE" | "HOP" | "CUMULATE" | "SESSION";
  seconds: number;
  /** Written in GROUP BY, and not as a table function. */
  grouped?: boolean;
}

interface Step {
  id: string;
  /** On its result, like HAVING. */
  where?: string;
  /** For an oracle: columns that are null in the rows that it gave out before the given deploy. */
  nulled?: Record<string, number>;
}

export interface Aggregate extends Step {
  kind: "aggregate";
  keys: string[];
  calls: Call[];
  window?: Window;
}

export interface Over extends Step {
  kind: "over";
  keys: string[];
  calls: Call[];
  order: "ts" | "pt";
  frame: string;
}

/** Ordered by `ts` or `pt`, with a limit of 1, it deduplicates. */
export interface Rank extends Step {
  kind: "rank";
  keys: string[];
  order: string;
  descending: boolean;
  limit: number;
  numbered?: boolean;
  window?: Window;
}

export interface Join extends Step {
  kind: "join";
  style: "regular" | "interval" | "temporal" | "window";
  type: "INNER" | "LEFT" | "RIGHT" | "FULL" | "SEMI" | "ANTI";
  keys: string[];
  /** Its columns get the join's id as a prefix. */
  right: Input;
  on?: string;
  /** Of the interval or the window. */
  seconds: number;
  /** For an oracle: rows from before this deploy are never padded. */
  since?: number;
}

export type Stage = Aggregate | Over | Rank | Join;

export const deduplicates = (stage: Rank) => ["ts", "pt"].includes(stage.order);

/** By the prefix of their columns. */
export function inputsOf(query: Query): Map<string, Input> {
  const joins = query.stages.filter((stage) => stage.kind === "join");
  return new Map([["", query.input], ...joins.map(({ id, right }) => [`${id}_`, right] as const)]);
}

export function callsOf(query: Query): Call[] {
  return query.stages.flatMap((stage) => ("calls" in stage ? stage.calls : []));
}

/** Has the name of every column and call that a stage or an output reads. */
export function namesUsedIn({ stages, outputs }: Query): Set<string> {
  const text = JSON.stringify([stages, outputs], (key, value) => (key === "right" || key === "name" ? 0 : value));
  const joined = stages.flatMap((stage) =>
    stage.kind === "join" ? stage.keys.map((key) => `${stage.id}_${key}`) : [],
  );
  return new Set([...(text.match(/\w+(?!\w|":)/g) ?? []), ...joined]);
}

export function kindOf(stage: Stage): string {
  const window = "window" in stage && stage.window && `${stage.window.grouped ? "grouped " : ""}${stage.window.kind} `;
  switch (stage.kind) {
    case "aggregate":
      return `${window || ""}${stage.calls.length > 0 ? "aggregate" : "DISTINCT"}`;
    case "over":
      return "OVER";
    case "rank":
      return `${window || ""}${deduplicates(stage) ? "deduplication" : "Top-N"}`;
    case "join":
      return `${stage.style} ${stage.type} join`;
  }
}
