// Draws jobs, and the parts of jobs, at random.
import { isDeepStrictEqual } from "node:util";
import { namesUsedIn } from "./job";
import type { Call, Input, Job, Join, Output, Query, Stage, Window } from "./job";
import { drawOptions } from "./options";
import { firstFit, Unfit, type Random } from "./random";
import { relationOf, type Relation } from "./relations";
import { sourceColumns, type Column } from "./sources";
import { scriptOf, statementsOf } from "./sql";

export const frames = [
  "ROWS UNBOUNDED PRECEDING",
  "ROWS BETWEEN 2 PRECEDING AND CURRENT ROW",
  "RANGE BETWEEN INTERVAL '10' SECOND PRECEDING AND CURRENT ROW",
];

export const sinkTexts = ["VARCHAR(20)", "VARCHAR(50)", "STRING"];

const rowFilters = ["a > 10", "a > 40", "a < 70", "b > 1", "b <> 3", "b IS NOT NULL", "g <> 'e'", "n >= 0"];
const pins = ["k = 'a'", "k = 'b'", "g = 'a'", "g = 'b'", "n = -1", "n = 1", "k IN ('a', 'c')"];

export function drawJob(random: Random): Job {
  const job: Job = {
    options: drawOptions(random),
    widened: sourceColumns.filter(() => random.chance(0.2)).map(({ name }) => name),
    queries: [],
    serial: 0,
  };
  const draw = new Draw(random, job);
  do job.queries.push(draw.newQuery());
  while (job.queries.length < 3 && random.chance(0.2));
  return job;
}

/** Makes a query whole after a change: its outputs exist and hold its key, and nothing in it is unused. */
export function settle(query: Query, job: Job): void {
  const { columns, key } = relationOf(query);
  query.outputs = query.outputs.filter(({ column }) => !column || columns.some(({ name }) => name === column));
  if (query.sink !== "plain") {
    for (const column of key.filter((name) => !query.outputs.some((output) => output.column === name)))
      query.outputs.push({ name: `${column}_${++job.serial}`, column });
    if (key.length === 0 && query.outputs.every(({ column }) => column))
      query.outputs.push({ name: "tag", form: "'eu'" });
    for (const output of query.outputs) output.key = !output.column || key.includes(output.column) || undefined;
  }
  for (const stage of query.stages.toReversed())
    if ("calls" in stage) stage.calls = stage.calls.filter(({ name }) => namesUsedIn(query).has(name));
  if (query.outputs.every(({ column }) => !column)) throw new Unfit("it writes nothing");
  statementsOf(query, false);
}

export class Draw {
  constructor(
    readonly random: Random,
    private readonly job: Job,
  ) {}

  name(prefix: string): string {
    return `${prefix}${++this.job.serial}`;
  }

  /** Some share the first stages of another query, and so its operators. */
  newQuery(): Query {
    const { random, job } = this;
    return firstFit(() => {
      const other =
        job.queries.length > 0 && random.chance(0.5) ? structuredClone(random.pick(job.queries)) : undefined;
      const input =
        other?.input ??
        this.input(
          random.weighted([
            ["src", 18],
            ["plain", 3],
            ["cdc", 5],
            ["keyless", 1],
          ]),
        );
      const stages = other?.stages.slice(0, random.between(0, other.stages.length)) ?? [];
      if (other && random.chance(0.3)) input.branches[0]!.where = this.rowFilter();
      const count = other
        ? random.between(0, 1)
        : random.weighted([
            [0, 2],
            [1, 12],
            [2, 7],
            [3, 1],
          ]);
      for (let added = 0; added < count; added++) stages.push(this.stage({ input, stages }));
      const sink = random.weighted([
        ["upsert", 5],
        ["keyed", 1],
        ["plain", 4],
      ] as const);
      const outputs = this.outputs(relationOf({ input, stages }));
      const query: Query = { table: this.name("o"), sink, text: random.pick(sinkTexts), input, stages, outputs };
      settle(query, job);
      scriptOf({ ...job, queries: [query] }, "");
      return query;
    });
  }

  outputs({ columns, key }: Relation): Output[] {
    const isResult = (name: string) => /^m\d|_place$/.test(name);
    const chance = Math.min(0.5, 3 / columns.length);
    const chosen = columns.filter(
      ({ name }) => isResult(name) || this.random.chance(key.includes(name) ? 0.85 : chance),
    );
    const constant = this.random.chance(0.1) ? [{ name: "tag", form: "'eu'" }] : [];
    const formOf = (column: Column) => (this.random.chance(0.08) ? this.form(column) : undefined);
    return [...constant, ...chosen.map((column) => ({ name: column.name, column: column.name, form: formOf(column) }))];
  }

  /** None makes two values one, so a key stays a key. */
  form({ type }: Column): string | undefined {
    const forms = { number: ["% * 2", "% + 1"], text: ["UPPER(%)", "CONCAT(%, '!')"], decimal: ["% + 1"], time: [] };
    return this.random.pick([undefined, ...forms[type]]);
  }

  input(table: string): Input {
    const branch = (table: string) => ({
      id: this.name("b"),
      table,
      where: this.random.chance(0.35) ? this.rowFilter() : undefined,
    });
    const isUnion = ["src", "plain"].includes(table) && this.random.chance(0.12);
    return { branches: isUnion ? [branch(table), branch("r")] : [branch(table)] };
  }

  rowFilter(): string {
    return this.random.pick(this.random.chance(0.3) ? pins : rowFilters);
  }

  resultFilter({ filterable }: Relation): string {
    // Results vary in size, and a remainder passes some at any.
    const forms = ["% > 2", "% > 30", "% < 60", "% <> 2", "MOD(%, 2) = 0", "MOD(%, 3) <> 1", "MOD(%, 3) <> 2"];
    return this.random.pick(forms).replace("%", this.random.pick(filterable));
  }

  keys({ columns }: Relation, fewest = 1): string[] {
    const groups = columns.filter(
      ({ role, name }) => role === "group" || (["b", "z"].includes(name) && this.random.chance(0.25)),
    );
    const count = this.random.weighted([
      [fewest, 1],
      [1, 7],
      [2, 3],
    ]);
    if (groups.length < fewest) throw new Unfit("there is nothing to group by");
    return this.random
      .shuffled(groups)
      .slice(0, count)
      .map(({ name }) => name);
  }

  call({ columns }: Relation, beside: Call[], inOver: boolean): Call {
    const { random } = this;
    const usable = columns.filter(({ role }) => role === "value" || (role !== "other" && random.chance(0.3)));
    const fn = random.weighted([
      ["COUNT", 3],
      ["SUM", 4],
      ["MIN", 1],
      ["MAX", 2],
      ["AVG", 1],
    ] as const);
    const column = fn === "COUNT" && random.chance(0.5) ? undefined : random.pick(usable).name;
    const distinct =
      column !== undefined && ["COUNT", "SUM"].includes(fn) && random.chance(fn === "COUNT" ? 0.7 : 0.15);
    const filter =
      !inOver && random.chance(0.2)
        ? `${random.pick(columns.filter(({ role }) => role === "value")).name} > ${random.pick([2, 4, 30])}`
        : undefined;
    const call = JSON.parse(JSON.stringify({ fn, column, distinct: distinct || undefined, filter }));
    if (beside.some((other) => isDeepStrictEqual(other, { ...call, name: other.name })))
      throw new Unfit("it has that call");
    return { name: this.name("m"), ...call };
  }

  private calls(from: Relation, inOver: boolean): Call[] {
    const calls: Call[] = [];
    for (let count = this.random.between(1, 3); count > 0; count--)
      calls.push(firstFit(() => this.call(from, calls, inOver)));
    return calls;
  }

  window(): Window {
    const kind = this.random.weighted([
      ["TUMBLE", 4],
      ["HOP", 3],
      ["CUMULATE", 2],
      ["SESSION", 2],
    ] as const);
    const grouped = (kind !== "CUMULATE" && this.random.chance(0.2)) || undefined;
    return { kind, seconds: this.random.pick([10, 20]), grouped };
  }

  joinCondition({ columns }: Relation, id: string): string {
    return `${this.random.pick(columns.filter(({ role }) => role === "value")).name} ${this.random.pick(["<", ">", "<>"])} ${id}_${this.random.pick(["a", "b"])}`;
  }

  stage(query: Pick<Query, "input" | "stages">): Stage {
    const from = relationOf(query);
    return firstFit(() => {
      const stage = this.anyStage(from, query.stages);
      const result = relationOf({ ...query, stages: [...query.stages, stage] });
      return result.filterable.length > 0 && this.random.chance(0.2)
        ? { ...stage, where: this.resultFilter(result) }
        : stage;
    });
  }

  private anyStage(from: Relation, earlier: Stage[]): Stage {
    const { random } = this;
    const id = this.name("s");
    const tumbling = (chance: number) =>
      !from.window && random.chance(chance) ? { kind: "TUMBLE" as const, seconds: 20 } : undefined;
    const kind = random.weighted([
      ["totals", 4],
      ["distinct", 1],
      ["window", 10],
      ["over", 4],
      ["top", 2],
      ["first", 5],
      ["join", 13],
    ] as const);
    switch (kind) {
      case "totals":
      case "window":
        return {
          kind: "aggregate",
          id,
          keys: this.keys(from, 0),
          calls: this.calls(from, false),
          window: kind === "window" ? this.window() : undefined,
        };
      case "distinct":
        return { kind: "aggregate", id, keys: this.keys(from), calls: [] };
      case "over": {
        const order = random.pick(["ts", "ts", "pt"] as const);
        const frame = random.pick(order === "ts" ? frames : frames.slice(0, 2));
        return {
          kind: "over",
          id,
          keys: order === "pt" ? ["k"] : this.keys(from),
          calls: this.calls(from, true),
          order,
          frame,
        };
      }
      case "top": {
        const order = random.pick(from.columns.filter(({ role }) => role === "value")).name;
        const keys = this.keys(from, 0)
          .filter((key) => key !== order)
          .slice(0, from.key.length === 1 && from.key[0] !== "id" ? 0 : 1);
        const limit = random.between(1, 3);
        const numbered = (limit > 1 && random.chance(0.5)) || undefined;
        return {
          kind: "rank",
          id,
          keys,
          order,
          descending: random.chance(0.7),
          limit,
          numbered,
          window: tumbling(0.25),
        };
      }
      case "first": {
        const order = random.pick(["ts", "pt"]);
        const keys = order === "pt" ? random.pick([["k"], ["k", "g"], ["k", "n"]]) : this.keys(from);
        return {
          kind: "rank",
          id,
          keys,
          order,
          descending: random.chance(0.6),
          limit: 1,
          window: order === "ts" ? tumbling(0.25) : undefined,
        };
      }
      case "join":
        // Flink's key for a ranking in windows leaves the window out, so a join would overwrite its rows.
        if (!from.updating && earlier.some((it) => it.kind === "rank" && it.order !== "pt"))
          throw new Unfit("it is racy");
        return this.join(
          from,
          id,
          earlier.some((stage) => stage.kind === "join"),
        );
    }
  }

  /** A second join looks one row up, or its result would be large. */
  private join(from: Relation, id: string, isSecond: boolean): Join {
    const { random } = this;
    const style = random.weighted([
      ["regular", 3],
      ["interval", 3],
      ["temporal", 2],
      ["window", 2],
    ] as const);
    const type = random.weighted([
      ["INNER", 9],
      ["LEFT", 6],
      ["RIGHT", 1],
      ["FULL", 1],
      ["SEMI", 1],
      ["ANTI", 1],
    ] as const);
    const table =
      style === "temporal" || isSecond
        ? "dim"
        : style !== "regular"
          ? random.pick(["r", "r", "r", "src"])
          : random.weighted([
              ["r", 6],
              ["src", 1],
              ["cdc", 3],
              ["keyless", 1],
              ["dim", 3],
              ["once", 2],
            ]);
    const right = style === "temporal" ? { branches: [{ id: this.name("b"), table }] } : this.input(table);
    const keys = table === "dim" ? ["k"] : random.pick([["k"], ["k"], ["n"], ["k", "g"]]);
    const on = random.chance(0.25) ? this.joinCondition(from, id) : undefined;
    return { kind: "join", id, style, type, keys, right, on, seconds: 10 };
  }
}
