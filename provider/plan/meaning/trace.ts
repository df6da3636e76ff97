// Follows a plan from its sources, to learn what each node's columns and state mean.
import { digestOfValue } from "../../digest";
import type { Operator, Plan, PlanNode, TableUse } from "../model";
import { locationOf } from "./connector";
import { constantOf, timeZoneOf } from "./expression";
import { readers } from "./readers";
import { fieldsOf } from "./row-type";
import { positionsOf } from "./scan";
import { Unreadable, type Context, type Filter, type Reading, type State, type Stream } from "./stream";
import { listed, phrase, qualified, term, type Term } from "./term";
import { jobTtl } from "./ttl";

export interface Holding extends State {
  operators: Operator[];
  /** The filters whose constant stands in for a column of the stored rows. */
  pinned?: Filter[];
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
const statelessRole = /^(constraint-validator|partitioner|timestamp-inserter|end|(filter|pad)-(left|right))$/;
const withoutBearing = ["id", "type", "description", "inputProperties", "outputType", "configuration", "state"];

const nothing: Stream = {
  columns: [],
  rows: phrase("nothing"),
  updating: false,
  filters: [],
  watermarks: [],
  feeders: [],
  exact: "",
};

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
  all.forEach(addPinnedColumns);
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
export function remembers({ states }: Pick<Traced, "states">): boolean {
  return states.some((state) => state.nature !== "passing");
}

function traceNode(plan: Plan, node: PlanNode, inputs: Traced[]): Traced {
  const streams = inputs.map((input) => input.output);
  const table = plan.tables.find((use) => use.node === node.id);
  const operators = plan.operators.filter((operator) => operator.node === node.id);
  const fields = fieldsOf(node.spec.outputType);
  const context: Context = { plan, node, table, inputs: streams, input: streams[0] ?? nothing, fields };
  const exact = letterOf(context);
  const name = node.type.replace(/^(stream|batch)-exec-/, "");
  const kind = readers[name]?.kind ?? name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
  const reading = read(context, name) ?? unknownNode(context, exact);

  const arriving = {
    filters:
      reading.arriving ?? streams.flatMap((stream, side) => stream.filters.map((filter) => onSide(filter, side))),
    watermarks: streams.flatMap((stream) => stream.watermarks),
    feeders: reading.feeders ?? streams.flatMap((stream) => stream.feeders),
    rows: listed(
      "reading",
      streams.map((stream) => stream.rows),
    ),
  };
  const states = (plan.mode === "batch" ? [] : (reading.states ?? [])).map((state) =>
    holding(state, reading.states ?? [], operators),
  );
  const isFeeder = remembers({ states });
  const values = reading.values ?? context.input.columns;
  const applied = reading.applied ?? [];
  const output: Stream = {
    columns: fields.map((field, index) => {
      const { meaning, text, detail } =
        (values === "opaque" ? undefined : values[index]) ?? term([exact, index], field.name);
      return { ...field, meaning, text, detail };
    }),
    rows: reading.rows ?? context.input.rows,
    updating: reading.updating ?? streams.some((stream) => stream.updating),
    filters: [...(isFeeder ? [] : arriving.filters), ...applied],
    watermarks: [...new Map((reading.watermarks ?? arriving.watermarks).map((mark) => [mark.meaning, mark])).values()],
    feeders: isFeeder ? [node.id] : arriving.feeders,
    exact,
    branches: reading.branches,
    firstPhase: reading.firstPhase,
  };
  const facets = states.map((state) => Object.values(state.facets).map((facet) => facet?.meaning));
  const work = [output.rows, ...output.columns, ...applied].map((part) => part.meaning);
  const own = kind === "Sink" && table ? locationOf(table).meaning : isFeeder ? [facets, arriving.rows.meaning] : work;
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

function onSide(filter: Filter, side: number): Filter {
  return side === 0 ? filter : qualified(filter, side);
}

function read(context: Context, name: string): Reading | undefined {
  const reader = readers[name];
  if (reader === undefined) return undefined;
  let reading: Reading;
  try {
    reading = reader.read(context);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
  if (name === "sink") return reading;
  const values = reading.values ?? context.input.columns;
  if (values !== "opaque" && values.length !== context.fields.length) return undefined;
  // A field that a later Flink adds may change what the node does, in a way that no reader here knows.
  const isSet = (value: unknown): boolean => value !== null && value !== false && JSON.stringify(value) !== "[]";
  const unread = Object.entries(context.node.spec).filter(
    ([key, value]) => !reader.fields.includes(key) && !withoutBearing.includes(key) && isSet(value),
  );
  if (unread.length === 0 || context.inputs.length === 0) return reading;
  const settings = phrase(JSON.stringify(Object.fromEntries(unread)));
  return {
    ...reading,
    rows: qualified(reading.rows ?? context.input.rows, settings.meaning),
    states: reading.states?.map((state) => ({ ...state, facets: { ...state.facets, settings } })),
  };
}

/** It may hold anything, so its state is good only while neither it nor anything upstream changes. */
function unknownNode({ node, table }: Context, exact: string): Reading {
  const letter = term(
    exact,
    "a plan that cannot be analysed",
    `${node.description.slice(0, 120)} #${exact.slice(0, 6)}`,
  );
  const opaque: State = { holds: "state of an unknown kind", nature: "opaque", facets: { letter } };
  const isStateless = /-(calc|exchange|union|expand|correlate|assigner)$/.test(node.type) && !/async/.test(node.type);
  return {
    values: "opaque",
    rows: letter,
    updating: true,
    states: isStateless ? [] : [table?.use === "source" ? positionsOf(table) : opaque],
  };
}

function letterOf({ node, inputs, table, plan }: Context): string {
  const { id, description, ...spec } = node.spec;
  const written = Object.keys(spec).length > 0 ? JSON.stringify(spec) : node.description;
  const code = plan.functions.filter(({ name, className }) =>
    [name, className].some((word) => written.toLowerCase().includes(word.toLowerCase())),
  );
  return digestOfValue([
    node.type,
    // Correlation variables are numbered across the whole job.
    written.replace(/\$cor\d+/g, "$cor"),
    inputs.map((input) => input.exact),
    table && [table.options, table.columns, table.primaryKey],
    code,
    jobTtl(plan),
    timeZoneOf(plan),
  ]);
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

/**
 * After `WHERE g = 'x'` the planner stores no `g`, and writes 'x' into the output. Were that to become 'y',
 * all that is stored for 'x' would come out labelled 'y'.
 */
function addPinnedColumns(traced: Traced): void {
  const projections = traced.consumers.flatMap(({ node }): unknown[] =>
    Array.isArray(node.spec.projection) ? node.spec.projection : [],
  );
  const constants = new Set(projections.map(constantOf));
  const pinned = traced.arriving.filters.filter(({ pins }) => pins !== undefined && constants.has(pins));
  for (const state of traced.states) if (state.nature === "keyed") state.pinned = pinned;
}
