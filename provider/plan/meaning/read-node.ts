import { digestOfValue, sortedJson } from "../../digest";
import type { PlanNode } from "../model";
import { jobTtl, timeZoneOf } from "./options";
import { readers } from "./readers";
import { positionsOf } from "./scan";
import { Unreadable, type Context, type Reading, type State, type Stream } from "./stream";
import { phrase, qualified, term } from "./term";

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

export function contextOf(given: Omit<Context, "input">): Context {
  return { ...given, input: given.inputs[0] ?? nothing };
}

export function kindOf(node: PlanNode): string {
  const name = nameOf(node);
  return readers[name]?.kind ?? name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
}

function nameOf({ type }: PlanNode): string {
  return type.replace(/^(stream|batch)-exec-/, "");
}

/** Nothing, if the node is of an unknown type or written in an unknown way. */
export function readNode(context: Context): Reading | undefined {
  const reader = readers[nameOf(context.node)];
  if (reader === undefined) return undefined;
  let reading: Reading;
  try {
    reading = reader.read(context);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
  if (reader.kind === "Sink") return reading;
  const values = reading.values ?? context.input.columns;
  if (values !== "opaque" && values.length !== context.fields.length) return undefined;
  // A field that a later Flink adds may change what the node does, in a way that no reader here knows.
  const isSet = (value: unknown): boolean => value !== null && value !== false && JSON.stringify(value) !== "[]";
  const unread = Object.entries(context.node.spec).filter(
    ([key, value]) => !reader.fields.includes(key) && !withoutBearing.includes(key) && isSet(value),
  );
  if (unread.length === 0 || context.inputs.length === 0) return reading;
  const settings = phrase(sortedJson(Object.fromEntries(unread)));
  return {
    ...reading,
    rows: qualified(reading.rows ?? context.input.rows, settings.meaning),
    states: reading.states?.map((state) => ({ ...state, facets: { ...state.facets, settings } })),
  };
}

/** It may hold anything, so its state is good only while neither it nor anything upstream changes. */
export function unknownNode({ node, table }: Context, exact: string): Reading {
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

export function letterOf({ node, inputs, table, plan }: Context): string {
  const { id, description, ...spec } = node.spec;
  const written = Object.keys(spec).length > 0 ? sortedJson(spec) : node.description;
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
