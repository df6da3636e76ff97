// Rebuilds a generated job after a generated edit, and holds its tables against a job that always ran the new SQL.
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { compareState } from "../../../provider/verdicts/compare";
import {
  aggregatesToMute,
  aggregatesToResume,
  judgeRebuild,
  sinksWithOtherKeys,
} from "../../../provider/verdicts/rebuild";
import { needsOneReader } from "../../../provider/verdicts/rebuild/reading";
import { Bench, type Phase } from "../differential/bench";
import { JobFailure } from "../differential/driver";
import { contentsOf, rowOf, sinksOf, textOf, type Schema } from "../differential/tables";
import { drawJob } from "./draw";
import { drawEdit } from "./edits";
import { optionSets, without } from "./options";
import { Random } from "./random";
import { Rows } from "./rows";
import { scriptOf } from "./sql";

/** The kinds of gate that a job was rebuilt with, and the work that its shadow was spared; or why it was not rebuilt. */
type Outcome = { gates?: string[]; isMuted?: boolean; isResumed?: boolean; obstacles?: string[] };

/** It throws if a table is wrong. */
export async function tryRebuild(seed: string, version: string): Promise<Outcome> {
  const job = drawJob(new Random(`job ${seed}`));
  const { job: edited } = drawEdit([job], new Random(`rebuild ${seed}`), "all");
  // One reader sets the order of the rows, and with it the watermark.
  const oracle = { ...edited, options: without(edited.options, optionSets.parallelism) };
  const [before, sql, right] = [job, edited, oracle].map((each) => scriptOf(each, version)) as [string, string, string];

  const bench = await Bench.of(version);
  const plans = await Promise.all([bench.plan(before), bench.plan(sql)]).catch((error) => {
    if (!(error instanceof JobFailure)) throw error;
  });
  if (plans === undefined) return {};
  const [old, fresh] = plans.map((plan, index) => ({
    plan,
    identity: compareState(undefined, plan, { generation: index + 1 }).identity,
  }));
  const { obstacles, gates, keyed, appended } = judgeRebuild(old!, fresh!.plan);
  if (obstacles.length > 0) return { obstacles: obstacles.map(({ code }) => code) };
  const kinds = gates.map((gate) => ("cuts" in gate ? "cut" : "endColumn" in gate ? "windows" : "keyed"));
  // With one file for two readers, the old job has no watermark, which is not what the oracle is cut at.
  if (kinds.includes("windows") && "parallelism.default" in job.options) return {};

  const [rows, folder] = [new Rows(seed), Bench.newFolder()];
  const [history, meanwhile, rest] = [rows.phase(0, 1), rows.phase(1, 1), rows.phaseAndEnding(2)];
  // A shadow reads on after the old job has stopped, unless it halts at that job's positions.
  const [early, late] = kinds.includes("cut") ? [[history], [meanwhile, rest]] : [[history, meanwhile], [rest]];
  const run = { sql, folder, fixed: rows.fixed };
  const story = `\n\nSeed ${seed} on Flink ${version}:\n${before}\n\n${sql}`;
  const attempt = <T>(work: Promise<T>) => work.catch((error) => assert.fail(`${error.message}${story}`));

  const [served] = await attempt(bench.run({ ...run, sql: before, deployment: old, phases: [history, []] }));
  const [snapshot, savepoints] = [served!.savepoint, path.join(folder, "cuts")];
  cpSync(fileURLToPath(snapshot), path.join(savepoints, "cut-1", "savepoint"), { recursive: true });
  const others = sinksWithOtherKeys(old!.plan, fresh!.plan, false);
  const sinks = Object.fromEntries(others.map(({ was, now }) => [was.table.path.join("."), now.node.id]));
  const earlier = others.length > 0 ? { ...old!, sql: before, sinks } : undefined;
  const [oneReader, muted] = [plans.some(needsOneReader), aggregatesToMute(fresh!.plan)];
  const mayResume = earlier && !oneReader && isDeepStrictEqual(old!.plan.config, fresh!.plan.config);
  const resumed = mayResume ? aggregatesToResume(old!, [], fresh!.plan, false) : undefined;
  const rebuild = { gates, earlier, snapshot, savepoints, oneReader, muted, resumed };
  const input = resumed ? { history, phases: [early[1] ?? []] } : { phases: early };
  const shadow = await attempt(bench.run({ ...run, deployment: { ...fresh!, rebuild }, ...input }));
  const hasResumed = readdirSync(fileURLToPath(snapshot)).some((name) => name.startsWith("_metadata-"));
  assert.equal(hasResumed, resumed !== undefined, `The old SQL has read history.${story}`);
  const from = { savepoint: shadow.at(-1)!.savepoint, identity: fresh!.identity };
  const takeover = { ...fresh!, from, rebuild: { gates, snapshot, open: true } };
  const rebuilt = await attempt(bench.run({ ...run, deployment: takeover, phases: [[], ...late] }));
  const expected = await attempt(
    bench.run({ ...run, sql: right, folder: Bench.newFolder(), phases: [...early, ...late] }),
  );

  assert.deepEqual(
    shadow.flatMap(({ changes }) => changes),
    [],
    `The shadow has written.${story}`,
  );
  for (const [table, schema] of sinksOf(fresh!.plan)) {
    const writes = (phases: Phase[], schema: Schema) => ({
      schema,
      changes: phases.flatMap(({ changes }) => changes).filter((it) => it.table === table),
    });
    const rowsAfter = (...history: ReturnType<typeof writes>[]) =>
      contentsOf(history)
        .rows.map((row) => textOf(row, schema.columns))
        .sort();
    const mustEqual = (actual: string[], wanted: string[], when: string) =>
      assert.deepEqual(actual, wanted, `${table} has ${actual} ${when}, and not ${wanted}.${story}`);

    if (!keyed.includes(table)) {
      const missed = appended.includes(table) ? 1 : early.length;
      mustEqual(rowsAfter(writes(rebuilt, schema)), rowsAfter(writes(expected.slice(missed), schema)), "after the cut");
      continue;
    }
    const keys = writes(rebuilt.slice(0, 1), schema).changes.map((it) => textOf(rowOf(it, schema), schema.primaryKey));
    assert.equal(new Set(keys).size, keys.length, `The switch has written a key of ${table} twice.${story}`);
    const oldSchema = sinksOf(old!.plan).get(table);
    const oldWrites = oldSchema ? [writes([served!], oldSchema)] : [];
    for (const count of [0, late.length]) {
      mustEqual(
        rowsAfter(...oldWrites, writes(rebuilt.slice(0, 1 + count), schema)),
        rowsAfter(writes(expected.slice(0, early.length + count), schema)),
        count === 0 ? "at the switch" : "in the end",
      );
    }
  }
  return { gates: kinds, isMuted: muted.length > 0, isResumed: hasResumed };
}
