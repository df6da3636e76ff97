// Judges state and tables together, until nothing further down stands against what was decided above.
import type { Identity } from "../plan/identity";
import type { Holding, Traced } from "../plan/meaning/trace";
import type { Cause } from "./causes";
import type { Edit } from "./edit";
import { identitiesOf } from "./identities";
import type { Migration } from "./migrations";
import { finishedConflicts } from "./state/finished";
import { Judgement, type Circumstances } from "./state/judgement";
import { judgeTables } from "./tables/judge";
import type { Verdict, Verdicts } from "./verdicts";

export interface Outcome extends Verdicts {
  /** What to deploy. Operators whose state does not go on have new uids, so that state is never loaded. */
  identity: Identity;
  /** Every old uid that vanishes, those of operators without state too. */
  mayDrop: string[];
  /** How to rewrite state as it is restored, by the operator's id. */
  migrations: Record<string, Migration>;
}

/** `isReset` picks, from what would otherwise be decided, further operators that start empty. */
export function outcomeOf(
  edit: Edit,
  circumstances: Omit<Circumstances, "emptied">,
  isReset: (verdict: Verdict, state: Holding) => boolean = () => false,
): Outcome {
  const emptied = new Map<Holding, Cause[]>();
  const restarted = new Set<Traced>();
  for (;;) {
    const settled = emptied.size + restarted.size;
    const judgement = new Judgement(edit, { ...circumstances, emptied: new Map(emptied) });
    const { tables, histories } = judgeTables(judgement);
    const operators = identitiesOf(judgement, restarted);
    const old = edit.previous.identity.operators;
    const keepsUid = ({ id }: { id: string }): boolean =>
      operators[id]?.uid === old[edit.operators.get(id)?.id ?? ""]?.uid;

    for (const [state, causes] of judgement.vetoes) emptied.set(state, causes);
    for (const [traced, operator] of finishedConflicts(edit, judgement.keyGroups, keepsUid)) {
      restarted.add(traced);
      const cause: Cause = { code: "finished-source", operator: edit.labels.get(operator.id) ?? operator.id };
      for (const state of traced.states) if (judgement.goesOn(state)) emptied.set(state, [cause]);
    }
    for (const [state, verdict] of judgement.verdicts) {
      if (judgement.goesOn(state) && isReset(verdict, state)) emptied.set(state, []);
    }
    if (emptied.size + restarted.size > settled) continue;

    const staying = new Set(Object.values(operators).map(({ uid }) => uid));
    const migrations = [...judgement.migrations].map(
      ([state, migration]) => [state.operators[0]?.id ?? "", migration] as const,
    );
    return {
      verdicts: [...judgement.verdicts.values()],
      tables,
      identity: {
        version: 2,
        operators,
        ...(Object.keys(histories).length > 0 && { tables: histories }),
        bindings: [],
      },
      mayDrop: Object.values(old).flatMap(({ uid }) => (staying.has(uid) ? [] : [uid])),
      migrations: Object.fromEntries(migrations),
    };
  }
}
