import type { z } from "zod";
import type { Plan, PlanNode, TableUse } from "../model";
import type { Field } from "./row-type";
import { composed, listed, type Term } from "./term";

export interface Column extends Term, Field {}

/** One conjunct of a condition that rows had to meet. */
export interface Filter extends Term {
  /** It also sees retractions, so changing it unbalances them and the rows that they take back. */
  retracting: boolean;
  /** It may leave a column only one value, as `g = 'x'` does. */
  pins?: boolean;
}

/** What flows out of a node, in terms of the sources' columns. */
export interface Stream {
  columns: Column[];
  /** What a row stands for, before any filter: a row of a table, a pair from a join. */
  rows: Term;
  updating: boolean;
  /** Those since the nearest state upstream. */
  filters: Filter[];
  watermarks: Term[];
  /** The nearest nodes upstream that hold state, in an order that edits do not disturb. */
  feeders: number[];
  /** Of everything upstream, to the letter. */
  exact: string;
  /** Set on a union, so that unions of unions are flat. */
  branches?: Stream[];
  /** Set after the first phase of an aggregate: its input, which the second phase's arguments refer to. */
  firstPhase?: { input: Stream; spec: Record<string, unknown> };
}

/** One aspect of what state means. Two facets agree if their meanings are equal or they share one of `anyOf`. */
export interface Facet extends Term {
  anyOf?: string[];
}

export interface State {
  /** In the user's terms: `aggregates`. */
  holds: string;
  /**
   * `positions` and `writes` belong to a connector. `keyed` and `opaque` state sums up the rows so far.
   * `passing` state holds rows only on their way through, so starting without it misses nothing.
   */
  nature: "positions" | "writes" | "keyed" | "opaque" | "passing";
  facets: Record<string, Facet | undefined>;
  /** The role of the operator that holds it, if that is not the node's main one. */
  role?: string;
  /** In milliseconds, where a TTL wraps each stored value. 0 is none. */
  ttls?: number[];
  /** It grows with every new key, unless a TTL bounds it. */
  grows?: boolean;
  /** It waits for watermarks. */
  eventTime?: boolean;
}

export interface Context {
  plan: Plan;
  node: PlanNode;
  table: TableUse | undefined;
  inputs: Stream[];
  /** The first of `inputs`; empty for a source. */
  input: Stream;
  fields: Field[];
}

/** What a node does. What it leaves out is as in its inputs. */
export interface Reading extends Partial<Omit<Stream, "columns" | "filters" | "exact">> {
  /** The meaning of each output column, or `opaque` where only the letter of the plan can tell. */
  values?: Term[] | "opaque";
  /** The filters that reach the node, if not simply those of its inputs. */
  arriving?: Filter[];
  /** The filters that it applies to its own output. */
  applied?: Filter[];
  states?: State[];
  /** Tells it from others of its kind: `by word`. */
  subject?: string;
}

export interface Reader {
  /** Nodes of one kind may take over each other's state. */
  kind: string;
  /** The fields of the node's JSON that `read` accounts for. */
  fields: string[];
  read(context: Context): Reading;
}

/** The node is not written the way that its reader expects. */
export class Unreadable extends Error {}

export function reader<Schema extends z.ZodObject>(
  kind: string,
  schema: Schema,
  read: (spec: z.infer<Schema>, context: Context) => Reading,
): Reader {
  return {
    kind,
    fields: Object.keys(schema.shape),
    read: (context) => read(parsed(schema, context.node.spec), context),
  };
}

export function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw new Unreadable();
  return result.data;
}

export function at<T>(items: readonly T[], index: number): T {
  const item = items[index];
  if (item === undefined) throw new Unreadable();
  return item;
}

export function pick<T>(items: readonly T[], indexes: number[]): T[] {
  return indexes.map((index) => at(items, index));
}

/** A column as state holds it, where its exact type counts too. */
export function typed(column: Term, type: string): Term {
  return { ...composed(type, [column], (texts) => texts.join()), detail: `${column.detail} ${type}` };
}

export function storedAs(lead: string, columns: Column[]): Term {
  return listed(
    lead,
    columns.map((column) => typed(column, column.type)),
  );
}

/** Such as `EXPR$1` or `f0`. They say nothing, and shift with every edit. */
export function isPlannersName(name: string): boolean {
  return /\$|^f\d+$/.test(name);
}

export function subjectOf(lead: string, keys: Column[]): string | undefined {
  const names = keys.map((key) => key.name).filter((name) => !isPlannersName(name));
  return names.length === 0 ? undefined : `${lead} ${names.join(", ")}`;
}
