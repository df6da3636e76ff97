// The edits that a chain is made of. Each changes a copy of the job, or finds that it does not fit.
import { frames, settle, sinkTexts } from "./draw";
import { Editor } from "./editor";
import { deduplicates, type Job } from "./job";
import { firstFit, Unfit, type Random } from "./random";
import { columnOf, relationOf } from "./relations";
import { sourceColumns } from "./sources";
import { scriptOf } from "./sql";

/** `migrations` draws mostly those edits that change what an operator stores. */
export const FOCUSES = ["all", "migrations"] as const;
export type Focus = (typeof FOCUSES)[number];

function remove<T>(items: T[], item: T): void {
  items.splice(items.indexOf(item), 1);
  if (items.length === 0) throw new Unfit("it was the last");
}

type Edit = [weight: number, weightForMigrations: number, apply: (editor: Editor) => unknown];

const edits: Record<string, Edit> = {
  "input filter": [12, 1, (e) => (e.someBranch().where = e.random.chance(0.2) ? undefined : e.rowFilter())],
  "pinned value": [
    4,
    0,
    (e) => {
      const branch = e.someBranch();
      if (!/^\w = /.test(branch.where ?? "")) throw new Unfit("nothing is pinned");
      branch.where = branch.where!.replace(
        /'a'|'b'|-?1/,
        (value) => ({ "'a'": "'b'", "'b'": "'a'", "1": "-1" })[value] ?? "1",
      );
    },
  ],
  "result filter": [
    8,
    1,
    (e) => {
      const stage = e.random.pick(e.query.stages);
      stage.where = e.random.chance(0.2) ? undefined : e.resultFilter(e.relationAt(stage, 1));
    },
  ],
  "join condition": [
    4,
    0,
    (e) => {
      const join = e.someStage("join");
      join.on = e.random.chance(0.2) ? undefined : e.joinCondition(e.relationAt(join), join.id);
    },
  ],
  "input expression": [
    2,
    1,
    (e) => {
      const input = e.someInput();
      input.values = input.values
        ? undefined
        : e.random.pick<Record<string, string>>([
            { a: "a + 100" },
            { g: "UPPER(g)" },
            { b: "COALESCE(b, 0)" },
            { x: "x * 2" },
          ]);
    },
  ],
  "split in two": [
    2,
    0,
    (e) => {
      const { branches } = e.someInput();
      const [whole] = branches.splice(0, 1);
      const part = (id: string, half: string) => ({
        ...whole!,
        id,
        where: whole!.where ? `${whole!.where} AND ${half}` : half,
      });
      branches.unshift(part(whole!.id, "a < 30"), part(e.name("b"), "a >= 30"));
    },
  ],
  "branch added": [
    2,
    0,
    (e) => {
      const { branches } = e.someInput();
      if (branches.length > 1) throw new Unfit("it has both");
      e.insert(branches, { id: e.name("b"), table: branches[0]!.table === "r" ? "src" : "r" });
    },
  ],
  "branch removed": [
    2,
    0,
    (e) => {
      const { branches } = e.someInput();
      remove(branches, e.random.pick(branches));
    },
  ],
  "same files, other table": [
    2,
    0,
    (e) => {
      const branch = e.someBranch();
      branch.table = { src: "plain", plain: "src", cdc: "keyless", keyless: "cdc" }[branch.table] ?? branch.table;
    },
  ],
  "output expression": [
    6,
    1,
    (e) => {
      const output = e.random.pick(e.query.outputs);
      output.form = output.column
        ? e.form(columnOf(relationOf(e.query), output.column))
        : e.random.pick(["'eu'", "'emea'"]);
    },
  ],
  "column added": [
    6,
    12,
    (e) => {
      const unwritten = relationOf(e.query).columns.filter(({ name }) =>
        e.query.outputs.every(({ column }) => column !== name),
      );
      e.write(e.random.pick(unwritten.filter(({ role }) => role === "extra" || e.random.chance(0.5))).name);
    },
  ],
  "column removed": [4, 12, (e) => remove(e.query.outputs, e.someValue())],
  "columns reordered": [2, 3, (e) => (e.query.outputs = e.random.shuffled(e.query.outputs))],
  "columns swapped": [
    1,
    1,
    (e) => {
      const [one, other] = [e.someValue(), e.someValue()];
      const relation = relationOf(e.query);
      if (columnOf(relation, one.column!).type !== columnOf(relation, other.column!).type)
        throw new Unfit("types differ");
      [one.name, other.name] = [other.name, one.name];
    },
  ],
  "sink type": [2, 2, (e) => (e.query.text = e.random.pick(sinkTexts))],
  "table moved": [1, 0, (e) => (e.query.table = e.name("o"))],
  "call added": [
    7,
    20,
    (e) => {
      const stage = e.someStage("aggregate", "over");
      let call = e.call(e.relationAt(stage), stage.calls, stage.kind === "over");
      e.insert(stage.calls, call);
      for (const later of e.query.stages.slice(e.query.stages.indexOf(stage) + 1)) {
        if (later.kind !== "aggregate") continue;
        call = { name: e.name("m"), fn: e.random.pick(["SUM", "MAX"] as const), column: call.name };
        e.insert(later.calls, call);
      }
      e.write(call.name);
    },
  ],
  "COUNT(*) added": [
    1,
    3,
    (e) => {
      const { calls } = e.someStage("aggregate");
      if (calls.some(({ column, filter }) => !column && !filter)) throw new Unfit("it has one");
      const name = e.name("m");
      e.insert(calls, { name, fn: "COUNT" });
      e.write(name);
    },
  ],
  "call removed": [
    3,
    10,
    (e) => {
      const { calls } = e.someStage("aggregate", "over");
      remove(calls, e.random.pick(calls));
    },
  ],
  "calls reordered": [
    2,
    6,
    (e) => {
      const stage = e.someStage("aggregate", "over");
      stage.calls = e.random.shuffled(stage.calls);
    },
  ],
  "call changed": [
    3,
    3,
    (e) => {
      const stage = e.someStage("aggregate", "over");
      const index = stage.calls.indexOf(e.random.pick(stage.calls));
      stage.calls[index] = {
        ...e.call(e.relationAt(stage), stage.calls, stage.kind === "over"),
        name: stage.calls[index]!.name,
      };
    },
  ],
  keys: [
    2,
    0,
    (e) => {
      const stage = e.random.pick(e.query.stages);
      stage.keys = stage.keys.length > 1 ? stage.keys.toReversed() : e.keys(e.relationAt(stage));
    },
  ],
  window: [
    1,
    0,
    (e) => {
      const stage = e.someStage("aggregate");
      stage.window &&= e.window();
    },
  ],
  frame: [
    1,
    0,
    (e) => {
      const stage = e.someStage("over");
      stage.frame = e.random.pick(stage.order === "ts" ? frames : frames.slice(0, 2));
    },
  ],
  "join type": [2, 2, (e) => (e.someStage("join").type = e.random.pick(["INNER", "LEFT", "LEFT", "FULL"] as const))],
  "join interval": [1, 0, (e) => (e.someStage("join").seconds = e.random.pick([4, 10]))],
  ranking: [
    2,
    0,
    (e) => {
      const stage = e.someStage("rank");
      if (deduplicates(stage) || e.random.chance(0.3)) stage.descending = !stage.descending;
      else stage.limit = e.random.between(2, 4);
    },
  ],
  "stage added": [
    3,
    0,
    (e) => {
      e.query.stages.push(e.stage(e.query));
      const added = e.query.stages.at(-1)!;
      if ("calls" in added) added.calls.forEach(({ name }) => e.write(name));
    },
  ],
  "stage removed": [2, 0, (e) => e.query.stages.splice(e.random.between(0, e.query.stages.length), 1)],
  "INSERT added": [7, 1, (e) => e.edited.queries.length < 3 && e.insert(e.edited.queries, e.newQuery())],
  "INSERT removed": [2, 0, (e) => remove(e.edited.queries, e.query)],
  "INSERTs reordered": [2, 0, (e) => e.edited.queries.reverse()],
  "type widened": [
    4,
    14,
    (e) => {
      const { widened, queries } = e.edited;
      const isUsed = (name: string) => new RegExp(`["_]${name}"`).test(JSON.stringify(queries));
      widened.push(e.random.pick(sourceColumns.filter(({ name }) => isUsed(name) && !widened.includes(name))).name);
    },
  ],
  "type narrowed": [1, 0, (e) => e.edited.widened.pop()],
  "mini-batch": [3, 1, (e) => e.toggle("mini-batch")],
  parallelism: [3, 2, (e) => e.toggle("parallelism")],
  backend: [2, 1, (e) => e.toggle("RocksDB")],
  TTL: [3, 5, (e) => e.toggle("TTL")],
  "planner option": [
    3,
    0,
    (e) => e.toggle(e.random.pick(["one phase", "distinct split", "normalisation", "materialiser"] as const)),
  ],
};

export interface Version {
  job: Job;
  /** The names of the edits that led to it. */
  edits: string[];
}

/** One deploy's worth after `jobs`: mostly one edit, at times several at once, or the way back. */
export function drawEdit(jobs: Job[], random: Random, focus: Focus): Version {
  const job = jobs.at(-1)!;
  if (jobs.length > 1 && random.chance(0.06))
    return { job: { ...jobs.at(-2)!, serial: job.serial }, edits: ["reverted"] };
  const weights = Object.entries(edits).map(([name, edit]) => [name, edit[focus === "all" ? 0 : 1]] as const);
  const once = (from: Version): Version => {
    const name = random.weighted(weights);
    const edited = structuredClone(from.job);
    edits[name]![2](new Editor(random, edited));
    for (const query of edited.queries) settle(query, edited);
    if (scriptOf(edited, "") === scriptOf(from.job, "")) throw new Unfit("it changes nothing");
    return { job: edited, edits: [...from.edits, name] };
  };
  let version: Version = { job, edits: [] };
  do version = firstFit(() => once(version));
  while (version.edits.length < 3 && random.chance(focus === "all" ? 0.2 : 0.35));
  return version;
}
