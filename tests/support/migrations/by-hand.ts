// Migrates between two plans of one shape without the verdicts, so that the jar is tried on all that it can do.
import assert from "node:assert/strict";
import { trace } from "../../../provider/plan/meaning/trace";
import type { Plan } from "../../../provider/plan/model";
import { compareState } from "../../../provider/verdicts/compare";
import type { Side } from "../../../provider/verdicts/edit";
import { migrationOf, type Migration, type StateMapping } from "../../../provider/verdicts/migrations";
import type { Decided, Deployed } from "../differential/restore";

export interface Hints {
  /** For each aggregate, from the sources down. */
  calls?: StateMapping["calls"][];
  /** By the name of a new column. Others are filled with null. */
  fills?: Record<string, string>;
}

function sidesOf(plan: Plan): Side[] {
  return trace(plan).flatMap((traced) => traced.states.map((state) => ({ plan, traced, state })));
}

function storedNames({ traced }: Side): string[][] {
  const rows = traced.kind === "Sink" ? [traced.table!] : traced.inputs.map(({ output }) => output);
  return rows.map(({ columns }) => columns.map(({ name }) => name));
}

/** States are paired by their order, and columns by their names. */
export function mappedByHand(old: Plan, plan: Plan, { calls = [], fills = {} }: Hints = {}) {
  const [before, after] = [sidesOf(old), sidesOf(plan)];
  const kinds = (sides: Side[]) => sides.map(({ traced }) => traced.kind);
  assert.deepEqual(kinds(after), kinds(before));
  const unused = [...calls];
  return after.map((fresh, index) => {
    const was = before[index]!;
    const inputs = storedNames(fresh).map((names, input) =>
      names.map((name) => {
        const from = storedNames(was)[input]!.indexOf(name);
        return from < 0 ? { fill: fills[name] ?? null } : { from };
      }),
    );
    const mapping = { inputs, calls: /Aggregate$/.test(fresh.traced.kind) ? unused.shift() : undefined };
    return { was, fresh, migration: migrationOf(was, fresh, mapping) };
  });
}

/** Every keyed state is rewritten, whether it has to be or not. */
export function decideByHand(old: Deployed, plan: Plan, hints?: Hints, generation = 2): Required<Decided> {
  const { identity } = compareState(undefined, plan, { generation });
  const migrations: Record<string, Migration> = {};
  for (const { was, fresh, migration } of mappedByHand(old.plan, plan, hints)) {
    for (const [part, { id }] of fresh.state.operators.entries()) {
      identity.operators[id]!.uid = old.identity.operators[was.state.operators[part]!.id]!.uid;
    }
    if (fresh.state.nature !== "keyed") continue;
    assert(migration, `${fresh.traced.kind} has no migration`);
    migrations[fresh.state.operators[0]!.id] = migration;
  }
  return { identity, mayDrop: [], migrations };
}
