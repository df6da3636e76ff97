// Turns each part of a query into a SELECT, and says what its rows are like. It refuses what would not be
// deterministic. For an oracle, inserted rows also carry `p`: the phase in which they come out.
import { deduplicates } from "./job";
import type { Aggregate, Call, Input, Join, Over, Query, Rank, Stage, Window } from "./job";
import { Unfit } from "./random";
import { MOST_EDITS, timeOf, watermarkAfter } from "./rows";
import { sourceColumns, sources, type Column } from "./sources";

export interface Relation {
  name: string;
  /** Its own and all that it reads, as `name AS (SELECT ...)`. */
  definitions: string[];
  columns: Column[];
  key: string[];
  updating: boolean;
  /** `ts` is event time, `pt` processing time, and `p` the phase. */
  hidden: string[];
  /** No two rows have the same `ts`. */
  ordered?: boolean;
  /** The seconds by which its watermark lags the sources'. */
  lag: number;
  /** The columns of the window that each row is in. */
  window?: string[];
  /** Sums and columns that no filter can be pushed below. */
  filterable: string[];
}

export function relationOf({ input, stages }: Pick<Query, "input" | "stages">, forOracle = false): Relation {
  return stages.reduce((from, stage) => after(from, stage, forOracle), read(input, "", forOracle));
}

export function columnOf({ columns }: Pick<Relation, "columns">, name: string): Column {
  return columns.find((column) => column.name === name) ?? unfit(`there is no column ${name}`);
}

function unfit(reason: string): never {
  throw new Unfit(reason);
}

const namesOf = (columns: Column[]) => columns.map(({ name }) => name);
const seconds = (count: number) => `INTERVAL '${count}' SECOND`;
const list = (...items: (string | false | undefined)[]) => items.filter(Boolean).join(", ");

function checked(sql: string, { columns, hidden }: Pick<Relation, "columns" | "hidden">): string {
  const names = sql.replace(/'[^']*'/g, "").match(/\b[a-z]\w*/g) ?? [];
  for (const name of names) if (!hidden.includes(name)) columnOf({ columns }, name);
  return sql;
}

function needs(from: Relation, hidden: string): void {
  if (from.updating || !from.hidden.includes(hidden)) unfit(`${from.name} has no ${hidden}`);
}

/** The phase whose watermark passes the given time. */
function phaseAt(time: string, { lag }: Relation): string {
  const cases = Array.from({ length: MOST_EDITS }, (_, phase) => {
    return `WHEN CAST(${time} AS TIMESTAMP(3)) <= TIMESTAMP '${timeOf(watermarkAfter(phase) - lag * 1000)}' THEN ${phase}`;
  });
  return `CASE ${cases.join(" ")} ELSE ${MOST_EDITS} END`;
}

function read(input: Input, prefix: string, forOracle: boolean): Relation {
  const tables = input.branches.map(({ table }) => sources[table]!);
  const updating = tables.some((table) => table.updating);
  if (tables.length > 1 && updating) unfit("the keys of a changelog and another table could clash");
  if (tables.length > 1 && tables.some((table) => table.bounded)) unfit("the bench waits for one bounded source only");
  const timed = !updating && tables.every((table) => table.timed);
  const hidden = [
    ...(timed ? ["ts"] : []),
    ...(timed && tables.length === 1 ? ["pt"] : []),
    ...(forOracle ? ["p"] : []),
  ];
  const items = [...namesOf(sourceColumns), ...hidden].map((name) => {
    const value = carried(input, name, input.values?.[name] ?? name);
    return value === prefix + name ? value : `${value} AS ${prefix}${name}`;
  });
  const selects = input.branches.map(
    ({ table, where }) => `SELECT ${items.join(", ")} FROM ${table}${where ? ` WHERE ${where}` : ""}`,
  );
  const name = `${prefix}input`;
  return {
    name,
    definitions: [`${name} AS (${selects.join(" UNION ALL ")})`],
    columns: sourceColumns.map((column) => ({ ...column, name: prefix + column.name })),
    key: [prefix + tables[0]!.key],
    updating,
    hidden,
    ordered: true,
    lag: 0,
    filterable: [],
  };
}

function carried({ since }: Pick<Input, "since">, name: string, value: string, phase = "p"): string {
  return since?.[name] === undefined ? value : `CASE WHEN ${phase} >= ${since[name]} THEN ${value} END`;
}

type Result = Omit<Relation, "name" | "definitions" | "hidden" | "lag"> & {
  items: string[];
  rest: string;
  /** The expression for each hidden column that it has. */
  hidden: Record<string, string | false | undefined>;
  reads?: string[];
  lag?: number;
};

function after(from: Relation, stage: Stage, forOracle: boolean): Relation {
  const { items, rest, reads = [], hidden: given, ...result } = resultOf(from, stage, forOracle);
  const values = Object.entries(given).filter(([name, value]) => value && (forOracle || name !== "p"));
  const hidden = values.map(([name]) => name);
  const select = `SELECT ${list(...items, ...values.map(([name, value]) => (name === value ? name : `${value} AS ${name}`)))} ${rest}`;
  const where = stage.where && checked(stage.where, { ...result, hidden });
  if (stage.nulled && !hidden.includes("p")) unfit("it is not known when its rows come out");
  const kept = [...namesOf(result.columns), ...hidden].map(
    (name) => `${carried({ since: stage.nulled }, name, name)} AS ${name}`,
  );
  const shown = stage.nulled ? `SELECT ${kept.join(", ")} FROM (${select})` : select;
  const definition = `${stage.id} AS (${where ? `SELECT * FROM (${shown}) WHERE ${where}` : shown})`;
  return { lag: from.lag, ...result, name: stage.id, definitions: [...from.definitions, ...reads, definition], hidden };
}

function resultOf(from: Relation, stage: Stage, forOracle: boolean): Result {
  for (const key of stage.keys) columnOf(from, key);
  switch (stage.kind) {
    case "aggregate":
      return aggregate(from, stage);
    case "over":
      return over(from, stage);
    case "rank":
      return rank(from, stage);
    case "join":
      return join(from, stage, forOracle);
  }
}

function callOf({ fn, column, distinct, filter, since }: Call, from: Relation, phase = "p"): string {
  if (since !== undefined) needs(from, "p");
  const argument = since === undefined ? (column ?? "*") : `CASE WHEN ${phase} >= ${since} THEN ${column ?? 1} END`;
  return `${fn}(${distinct ? "DISTINCT " : ""}${argument})${filter ? ` FILTER (WHERE ${checked(filter, from)})` : ""}`;
}

function columnFor({ name, fn, column }: Call, from: Relation): Column {
  const type = column === undefined ? "number" : columnOf(from, column).type;
  if (fn === "AVG" ? type !== "number" : fn === "SUM" && type === "text") unfit(`there is no ${fn} of ${type}`);
  const result = fn === "COUNT" ? "number" : type;
  return { name, type: result, role: result === "number" ? "value" : "extra", nullable: true };
}

const valuesIn = (columns: Column[]) => namesOf(columns.filter(({ role }) => role === "value"));

function windowColumns(id: string): Column[] {
  return ["start", "end"].map((edge) => ({ name: `${id}_${edge}`, type: "time", role: "other", nullable: false }));
}

function argumentsOf({ kind, seconds: size }: Window): string {
  if (kind === "SESSION") return seconds(size / 2 - 1);
  return kind === "TUMBLE" ? seconds(size) : `${seconds(size)}, ${seconds(size * (kind === "HOP" ? 2 : 4))}`;
}

function windowed(table: string, window: Window, keys: string[] = [], time = "ts"): string {
  const partition = window.kind === "SESSION" && keys.length > 0 ? ` PARTITION BY (${keys.join(", ")})` : "";
  return `TABLE(${window.kind}(TABLE ${table}${partition}, DESCRIPTOR(${time}), ${argumentsOf(window)}))`;
}

function aggregate(from: Relation, { id, keys, calls, window }: Aggregate): Result {
  if (keys.length + calls.length === 0) unfit("it would have no columns");
  const results = calls.map((call) => columnFor(call, from));
  const columns = [...keys.map((key) => columnOf(from, key)), ...results];
  // A window's sum that cannot be null is 0 until it gets a row.
  const isRequired = ({ role, nullable }: Column) => role === "value" && !nullable;
  const startsAtZero = ({ fn, column, filter, since }: Call) =>
    window && fn === "SUM" && since !== undefined && !filter && isRequired(columnOf(from, column!));
  const valueOf = (call: Call) => (startsAtZero(call) ? `COALESCE(${callOf(call, from)}, 0)` : callOf(call, from));
  const items = [...keys, ...calls.map((call) => `${valueOf(call)} AS ${call.name}`)];
  const common = { columns, items, key: keys, filterable: valuesIn(results) };
  if (window === undefined) {
    const rest = `FROM ${from.name}${keys.length > 0 ? ` GROUP BY ${keys.join(", ")}` : ""}`;
    return { ...common, rest, updating: true, hidden: {} };
  }

  needs(from, "ts");
  const call = (suffix: string) => `${window.kind}${suffix}(ts, ${argumentsOf(window)})`;
  const [start, end, time] = window.grouped
    ? [call("_START"), call("_END"), call("_ROWTIME")]
    : ["window_start", "window_end", "window_time"];
  const edges = windowColumns(id);
  return {
    ...common,
    columns: [...columns, ...edges],
    items: [...items, `${start} AS ${id}_start`, `${end} AS ${id}_end`],
    rest: window.grouped
      ? `FROM ${from.name} GROUP BY ${list(...keys, call(""))}`
      : `FROM ${windowed(from.name, window, keys)} GROUP BY ${list(...keys, start, end, time)}`,
    key: [...keys, `${id}_end`],
    updating: false,
    hidden: { ts: time, p: phaseAt(end, from) },
    window: window.grouped || window.kind === "SESSION" ? undefined : namesOf(edges),
  };
}

/** Rows of one `k` arrive in order, and no others. */
function needsOrder(from: Relation, order: string, keys: string[]): void {
  needs(from, order);
  if (order === "pt" ? !keys.includes("k") : !from.ordered) unfit("its rows have no fixed order");
}

function over(from: Relation, { keys, calls, order, frame }: Over): Result {
  needsOrder(from, order, keys);
  if (calls.length === 0 || calls.some(({ filter }) => filter)) unfit("OVER needs calls, and takes no FILTER");
  const phase = order === "ts" ? phaseAt("ts", from) : "p";
  const results = calls.map((call) => columnFor(call, from));
  const clause = `OVER (PARTITION BY ${keys.join(", ")} ORDER BY ${order} ${frame})`;
  return {
    columns: [...from.columns, ...results],
    items: [...namesOf(from.columns), ...calls.map((call) => `${callOf(call, from, phase)} ${clause} AS ${call.name}`)],
    rest: `FROM ${from.name}`,
    key: from.key,
    updating: false,
    hidden: { ts: order === "ts" && "ts", p: from.hidden.includes("p") && phase },
    ordered: true,
    filterable: valuesIn(results),
  };
}

function rank(from: Relation, stage: Rank): Result {
  const { id, keys, order, descending, limit, numbered, window } = stage;
  if (deduplicates(stage)) needsOrder(from, order, keys);
  else columnOf(from, order);
  if (window) needs(from, "ts");
  const edges = window ? windowColumns(id) : [];
  const windows = window ? namesOf(edges) : (from.window ?? []);
  const partition = [...keys, ...windows];
  const ties = deduplicates(stage) ? [] : from.key.filter((key) => key !== order && !partition.includes(key));
  const table = window
    ? `(SELECT *, window_start AS ${id}_start, window_end AS ${id}_end FROM ${windowed(from.name, window)})`
    : from.name;
  const clause = `${partition.length > 0 ? `PARTITION BY ${partition.join(", ")} ` : ""}ORDER BY ${list(`${order}${descending ? " DESC" : ""}`, ...ties)}`;
  const place: Column = { name: `${id}_place`, type: "number", role: "other", nullable: false };
  const columns = [...from.columns, ...edges, ...(numbered ? [place] : [])];
  const isFirstSeen = order === "pt" && !descending;
  const identity = limit === 1 ? partition : [...new Set([...from.key, ...windows.slice(1)])];
  return {
    columns,
    items: namesOf(columns),
    rest: `FROM (SELECT *, ROW_NUMBER() OVER (${clause}) AS ${place.name} FROM ${table}) WHERE ${place.name} ${limit === 1 ? "=" : "<="} ${limit}`,
    key: numbered ? [...partition, place.name] : identity,
    updating: windows.length === 0 && !isFirstSeen,
    hidden: { p: windows.length > 0 ? phaseAt(windows[1]!, from) : isFirstSeen && from.hidden.includes("p") && "p" },
    filterable: valuesIn(from.columns).filter((name) => !keys.includes(name)),
  };
}

function join(from: Relation, stage: Join, forOracle: boolean): Result {
  const { id, style, type, keys, on, seconds: size, since } = stage;
  const right = read(stage.right, `${id}_`, forOracle);
  const both = { columns: [...from.columns, ...right.columns], hidden: [] };
  const conditions = [
    ...keys.map((key) => `${key} = ${columnOf(right, `${id}_${key}`).name}`),
    ...(on ? [checked(on, both)] : []),
  ];
  if (type === "SEMI" || type === "ANTI") {
    if (style !== "regular") unfit("only a regular join is written with EXISTS");
    return {
      columns: from.columns,
      items: namesOf(from.columns),
      rest: `FROM ${from.name} WHERE ${type === "ANTI" ? "NOT " : ""}EXISTS (SELECT * FROM ${right.name} WHERE ${conditions.join(" AND ")})`,
      reads: right.definitions,
      key: from.key,
      updating: from.updating || right.updating || type === "ANTI",
      hidden: {},
      filterable: [],
    };
  }

  const padded = (columns: Column[], pads: boolean) => columns.map((it) => ({ ...it, nullable: it.nullable || pads }));
  const [keepsLeft, keepsRight] = [["LEFT", "FULL"].includes(type), ["RIGHT", "FULL"].includes(type)];
  const columns = [...padded(from.columns, keepsRight), ...padded(right.columns, keepsLeft)];
  const isLookup = !keepsRight && keys.includes(right.key[0]!.slice(id.length + 1));
  const hasPhases = from.hidden.includes("p");
  if (since !== undefined) needs(from, "p");
  const unpadded = since === undefined ? "" : ` WHERE p + ${id}_p >= 0 OR COALESCE(p, ${id}_p) >= ${since}`;
  const joining = (left: string, other: string, ...more: string[]) =>
    `FROM ${left} ${type} JOIN ${other} ON ${[...conditions, ...more].join(" AND ")}${unpadded}`;
  const common = {
    columns,
    items: namesOf(columns),
    reads: right.definitions,
    key: isLookup ? from.key : [...from.key, ...right.key],
    updating: false,
    filterable: valuesIn(from.columns).map((name) => `${name} + ${id}_a`),
  };
  const meeting = type === "INNER" && hasPhases && `GREATEST(p, ${id}_p)`;
  if (style === "regular") {
    const updating = from.updating || right.updating || type !== "INNER";
    return { ...common, rest: joining(from.name, right.name), updating, hidden: { p: !updating && meeting } };
  }

  needs(from, "ts");
  if (style === "temporal") {
    const [{ table, where }, ...others] = stage.right.branches as [Input["branches"][0]];
    if (table !== "dim" || where || others.length > 0 || stage.right.values || !isLookup) unfit("it has no versions");
    const inDim = (sql: string) =>
      sql.replaceAll(`${id}_`, `${id}_dim.`).replace(/(?<![\w.'])([a-z]\w*)(?![\w.'])/g, `${from.name}.$1`);
    const taken = sourceColumns.map(
      ({ name }) => `${carried(stage.right, name, `${id}_dim.${name}`, `${id}_dim.p`)} AS ${id}_${name}`,
    );
    return {
      ...common,
      items: [...namesOf(from.columns).map((name) => `${from.name}.${name}`), ...taken],
      reads: [],
      rest: `FROM ${from.name} ${type} JOIN dim FOR SYSTEM_TIME AS OF ${from.name}.ts AS ${id}_dim ON ${inDim(conditions.join(" AND "))}`,
      hidden: { ts: `${from.name}.ts`, p: phaseAt(`${from.name}.ts`, from) },
      ordered: from.ordered,
    };
  }

  needs(right, "ts");
  if (style === "interval") {
    const within = `ts BETWEEN ${id}_ts - ${seconds(size)} AND ${id}_ts + ${seconds(size)}`;
    const hidden = { ts: type === "INNER" && "ts", p: meeting };
    return { ...common, rest: joining(from.name, right.name, within), hidden, lag: from.lag + size };
  }
  const window: Window = { kind: "TUMBLE", seconds: size };
  const sides = [
    `(SELECT * FROM ${windowed(from.name, window)}) lw`,
    `(SELECT * FROM ${windowed(right.name, window, [], `${id}_ts`)}) rw`,
  ] as const;
  return {
    ...common,
    rest: joining(...sides, "lw.window_start = rw.window_start", "lw.window_end = rw.window_end"),
    hidden: { p: phaseAt("COALESCE(lw.window_end, rw.window_end)", from) },
  };
}
