// Follows a plan from its sources, to learn what each node's columns and state mean.
import { digestOfValue } from "../../digest";
import type { Operator, Plan, PlanNode, TableUse } from "../model";
import { contextOf, kindOf, letterOf, readNode, unknownNode } from "./read-node";
import { fieldsOf } from "./row-type";
import { isPlannersName, type Context, type Filter, type Reading, type State, type Stream } from "./stream";
import { identityOf } from "./table";
import { copyOf, listed, phrase, qualified, term, type Term } from "./term";

export interface Holding extends State {
  operators: Operator[];
}

export interface Traced {
  node: PlanNode;
  kind: string;
  subject: string | undefined;
  table: TableUse | undefined;
  operators: Operator[];
  states: Holding[];
  inputs: Traced[];
  consumers: Traced[];
  /** What reaches the node. */
  arriving: { filters: Filter[]; watermarks: Term[]; feeders: number[]; rows: Term };
  /** The filters that it applies itself. */
  applied: Filter[];
  output: Stream;
  /** Equal for two nodes that hold the same state or, holding none, do the same. */
  fingerprint: string;
}

/** Operators that a node may add around the one that does its work. */
const statelessRole =
  /^(constraint-validator|partitioner|timestamp-inserter|discarding-sink|end|(filter|pad)-(left|right))$/;

/** A longer one is called by its alias. */
const longestExpression = 40;

const traces = new WeakMap<Plan, Traced[]>();

/** Inputs come before their readers. */
export function trace(plan: Plan): Traced[] {
  const known = traces.get(plan);
  if (known !== undefined) return known;
  const byId = new Map<number, Traced>();
  for (const node of plan.nodes) {
    const inputs = node.inputs.flatMap((id) => byId.get(id) ?? []);
    const traced = traceNode(plan, node, inputs);
    for (const input of inputs) input.consumers.push(traced);
    byId.set(node.id, traced);
  }
  const all = [...byId.values()];
  traces.set(plan, all);
  return all;
}

export function isSource(traced: Traced): boolean {
  return traced.inputs.length === 0;
}

export function isSink(traced: Traced): boolean {
  return traced.kind === "Sink";
}

/** Whether what the node emits depends on what it has seen. */
export function remembers({ states }: { states: State[] }): boolean {
  return states.some((state) => state.nature !== "passing");
}

/** Whether the state stands for the rows so far, and not for a connector's progress. */
export function sumsUp({ nature }: State): boolean {
  return nature === "keyed" || nature === "opaque";
}

/** The line of the statement that uses a table, or of the INSERT that a node serves. */
export function lineOf({ table, consumers: [consumer] }: Traced): number | undefined {
  return table?.line ?? (consumer && lineOf(consumer));
}

/** The node and all that lies in that direction. */
export function reach(start: Traced, direction: "inputs" | "consumers"): Traced[] {
  const found = new Set([start]);
  for (const traced of found) for (const neighbour of traced[direction]) found.add(neighbour);
  return [...found];
}

function traceNode(plan: Plan, node: PlanNode, inputs: Traced[]): Traced {
  const table = plan.tables.find((use) => use.node === node.id);
  const operators = plan.operators.filter((operator) => operator.node === node.id);
  const streams = inputs.map((input) => input.output);
  const context = contextOf({ plan, node, table, inputs: streams, fields: fieldsOf(node.spec.outputType) });
  const exact = letterOf(context);
  const kind = kindOf(node);
  const { reading, arriving, output } = flowThrough(context, exact);
  const states = (plan.mode === "batch" ? [] : (reading.states ?? [])).map((state) =>
    holding(state, reading.states ?? [], operators),
  );
  const isFeeder = remembers({ states });
  if (inputs.length === 1 && !isFeeder && reading.firstPhase === undefined) {
    output.branches ??= context.input.branches?.map(
      (branch) => flowThrough(contextOf({ ...context, inputs: [branch] }), exact).output,
    );
  }
  const applied = reading.applied ?? [];
  const facets = states.map((state) => Object.values(state.facets).map((facet) => facet?.meaning));
  const work = [output.rows, ...output.columns, ...applied].map((part) => part.meaning);
  const own = kind === "Sink" && table ? identityOf(table).meaning : isFeeder ? [facets, arriving.rows.meaning] : work;
  const subject = table?.path[2] ?? reading.subject;
  const fingerprint = digestOfValue([kind, reading.firstPhase ? [subject, output.rows.meaning] : own]);
  return {
    node,
    kind,
    subject,
    table,
    operators,
    states,
    inputs,
    consumers: [],
    arriving,
    applied,
    output,
    fingerprint,
  };
}

function flowThrough(context: Context, exact: string): { reading: Reading } & Pick<Traced, "arriving" | "output"> {
  const { inputs, node, plan, fields } = context;
  const reading = readNode(context) ?? unknownNode(context, exact);
  const arriving = {
    filters: reading.arriving ?? inputs.flatMap((stream, side) => stream.filters.map((filter) => onSide(filter, side))),
    watermarks: inputs.flatMap((stream) => stream.watermarks),
    feeders: reading.feeders ?? inputs.flatMap((stream) => stream.feeders),
    rows: listed(
      "reading",
      inputs.map((stream) => stream.rows),
    ),
  };
  const isFeeder = plan.mode !== "batch" && remembers({ states: reading.states ?? [] });
  const values = reading.values ?? context.input.columns;
  const output: Stream = {
    columns: fields.map((field, index) => {
      const value: Term = (values === "opaque" ? undefined : values[index]) ?? {
        ...term([exact, index], field.name),
        parts: inputs.flatMap((stream) => stream.columns),
      };
      const isAliased = value.text.length > longestExpression && !isPlannersName(field.name);
      return { ...copyOf(value), time: undefined, ...field, text: isAliased ? field.name : value.text };
    }),
    rows: reading.rows ?? context.input.rows,
    updating: reading.updating ?? inputs.some((stream) => stream.updating),
    filters: [...(isFeeder ? [] : arriving.filters), ...(reading.applied ?? [])],
    watermarks: [...new Map((reading.watermarks ?? arriving.watermarks).map((mark) => [mark.meaning, mark])).values()],
    feeders: isFeeder ? [node.id] : arriving.feeders,
    exact,
    branches: reading.branches,
    firstPhase: reading.firstPhase,
  };
  return { reading, arriving, output };
}

function onSide(filter: Filter, side: number): Filter {
  return side === 0 ? filter : { ...qualified(filter, side), side };
}

function holding(state: State, siblings: State[], operators: Operator[]): Holding {
  const own = operators.filter(({ role }) =>
    state.role === undefined
      ? !statelessRole.test(role) && !siblings.some((sibling) => sibling.role === role)
      : role === state.role,
  );
  if (state.nature !== "positions" && state.nature !== "writes") return { ...state, operators: own };
  // A connector lays out its own operators, and another layout holds other state.
  const parts = phrase(`made of (${own.map(({ role }) => role).join(", ")})`);
  return { ...state, facets: { ...state.facets, parts }, operators: own };
}
