/** A topic, a path or an external table, whatever the jobs' own tables call it. */
export interface Dataset {
  /** Equal for two tables over the same thing. */
  id: string;
  /** Such as `topic orders`. */
  name: string;
}

export interface RuleScript {
  /** The job's name: its file's, without `.sql`. */
  name: string;
  file: string;
  text: string;
  layer?: string;
}

export interface RuleTable {
  use: "source" | "lookup" | "sink";
  /** Catalog, database and name. */
  path: [string, string, string];
  /** With hints and variables applied. Secrets and passwords are masked. */
  options: Record<string, string>;
  columns: { name: string; type: string }[];
  primaryKey: string[];
  /** The line of the statement that uses it. */
  line?: number;
}

export interface RulePlan {
  mode: "streaming" | "batch";
  /** The Flink options in force, under their current names. */
  config: Record<string, string>;
  /** Flink's optimised plan. A `type` is such as `stream-exec-join`. */
  nodes: { id: number; type: string; description: string; inputs: number[] }[];
  tables: RuleTable[];
  functions: { name: string; className: string }[];
  reads: Dataset[];
  writes: Dataset[];
}

export type Objection = string | { message: string; line?: number };

/** Gives what is wrong with a job: nothing, one objection or several. */
export type Rule = (script: RuleScript, plan: RulePlan) => Objection | Objection[] | undefined;
