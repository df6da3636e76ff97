// Tries a listed edit for real: the old job is restored as the new one, beside a job that always ran the new SQL.
import type { Plan } from "../../../provider/plan/model";
import { compareState, type CompareOptions, type StateComparison } from "../../../provider/verdicts/compare";
import { Bench, type InputFile } from "./bench";
import { breachOf, type Breach } from "./promise";
import { restoring, type Decided, type Deployed } from "./restore";
import { inputOf } from "./rows";
import { contentsOf, sinksOf, textOf, type Change } from "./tables";

export interface Trial {
  before: string;
  after: string;
  from: string;
  to: string;
  choice?: CompareOptions["choice"];
  /** Takes the place of what the verdicts decided, as for a mapping that is written by hand. */
  decide?(comparison: StateComparison, old: Deployed, plan: Plan): Decided;
  /** The files before the savepoint, and after it. */
  input?: [InputFile[], InputFile[]];
  /** The SQL whose rows are right, where that is not `after`. */
  oracle?: string;
}

export interface Outcome {
  comparison: StateComparison;
  /** What the job wrote after its restore. */
  changes: Change[];
  /** Each table's rows at the end, sorted, as `(a, 1)`. */
  tables: Record<string, string[]>;
  /** In the tables that both versions write. */
  breaches: Breach[];
}

export async function tryEdit(trial: Trial): Promise<Outcome> {
  const [from, to] = await Promise.all([Bench.of(trial.from), Bench.of(trial.to)]);
  const [earlier, later] = trial.input ?? [inputOf("before"), inputOf("after")];
  const folder = Bench.newFolder();
  const [oldPlan, plan] = [await from.plan(trial.before), await to.plan(trial.after)];
  const deployed = { plan: oldPlan, identity: compareState(undefined, oldPlan, { generation: 1 }).identity };
  const [old] = await from.run({ sql: trial.before, folder, deployment: deployed, phases: [earlier, []] });

  const comparison = compareState(deployed, plan, { generation: 2, choice: trial.choice });
  const decided = trial.decide?.(comparison, deployed, plan) ?? comparison;
  const deployment = restoring({ ...deployed, savepoint: old!.savepoint }, plan, decided);
  const [restored] = await to.run({ sql: trial.after, folder, deployment, history: earlier, phases: [later] });
  const [before, after] = await to.run({ sql: trial.oracle ?? trial.after, folder, phases: [earlier, later] });

  const outcome: Outcome = { comparison, changes: restored!.changes, tables: {}, breaches: [] };
  for (const [table, schema] of sinksOf(plan)) {
    const own = (changes: Change[]) => changes.filter((change) => change.table === table);
    const oldSchema = sinksOf(oldPlan).get(table);
    const history = [
      { schema: oldSchema ?? schema, changes: own(old!.changes) },
      { schema, changes: own(restored!.changes) },
    ];
    outcome.tables[table] = contentsOf(history)
      .rows.map((row) => textOf(row, schema.columns))
      .sort();
    const breach = oldSchema && breachOf(history, { before: own(before!.changes), after: own(after!.changes) });
    if (breach) outcome.breaches.push(breach);
  }
  return outcome;
}

/** Gives each operator its predecessor's uid, whatever the verdict: at a second deploy, that is its origin. */
export function withOldUids({ identity }: StateComparison): Decided {
  const operators = Object.entries(identity.operators).map(([id, it]) => [id, { ...it, uid: it.origin }]);
  return { identity: { ...identity, operators: Object.fromEntries(operators) }, mayDrop: [] };
}
