import { newUid, type Identity, type OperatorIdentity } from "../plan/identity";
import { Judgement, type Deployed } from "./judge";
import { matchNodes, type Preference } from "./match";
import { trace } from "../plan/meaning/trace";
import type { Plan } from "../plan/model";
import { markPartialResults } from "./partial-results";
import type { Choice } from "./choices";
import type { Verdicts } from "./verdicts";

export interface StateComparison extends Verdicts {
  /** What to deploy. Operators whose state is not kept have new uids, so that state is never loaded. */
  identity: Identity;
  /** Every old uid that vanishes, those of operators without state too. */
  mayDrop: string[];
  state: "kept" | "migrated" | "lost";
  needsApproval: boolean;
  /** Those that are sound for this change, best first. None unless it needs approval. */
  choices: Choice[];
}

export interface CompareOptions {
  /** Goes into each new uid, so the job must never have used it. */
  generation: number;
  /** False for a checkpoint or a native savepoint, which cannot be rewritten or move to another backend. */
  canonicalSavepoint?: boolean;
  /** The one that was approved. It decides which operators start empty. */
  choice?: Choice;
}

/** What deploying `next` does to the state of `previous`. Without one, as in a replay, every operator is new. */
export function compareState(previous: Deployed | undefined, next: Plan, options: CompareOptions): StateComparison {
  const deployed = previous ?? {
    plan: { ...next, nodes: [], operators: [], tables: [] },
    identity: { version: 1, operators: {}, bindings: [] },
  };
  // Look-alike operators can be paired in more than one way. Each way is judged in full, so any is safe to take.
  const first = compareUnder("consumers", deployed, next, options);
  if (first.cost === 0) return first.comparison;
  const second = compareUnder("filters", deployed, next, options);
  return second.cost < first.cost ? second.comparison : first.comparison;
}

const costOfApproval = 1000;

function compareUnder(
  preference: Preference,
  previous: Deployed,
  next: Plan,
  { generation, canonicalSavepoint = true }: CompareOptions,
): { comparison: StateComparison; cost: number } {
  const judgement = new Judgement(previous, next, matchNodes(previous.plan, next, preference), canonicalSavepoint);
  const overwrittenTables = markPartialResults(judgement, previous.plan, next);
  const verdicts = [...judgement.verdicts.values()];
  const operators = identitiesOf(judgement, previous.identity, next, generation);
  const staying = new Set(Object.values(operators).map(({ uid }) => uid));
  const mayDrop = Object.values(previous.identity.operators).flatMap(({ uid }) => (staying.has(uid) ? [] : [uid]));
  const approvals = verdicts.filter((verdict) => verdict.needsApproval).length;
  const identity: Identity = { version: 1, operators, bindings: [] };
  return {
    comparison: {
      verdicts,
      tables: overwrittenTables,
      identity,
      mayDrop,
      state: approvals > 0 ? "lost" : "kept",
      needsApproval: approvals > 0,
      choices: approvals > 0 ? ["replay", "reset"] : [],
    },
    cost: approvals * costOfApproval + [...judgement.histories.values()].flat().length,
  };
}

function identitiesOf(
  judgement: Judgement,
  previous: Identity,
  next: Plan,
  generation: number,
): Record<string, OperatorIdentity> {
  const identities: Record<string, OperatorIdentity> = {};
  for (const traced of trace(next)) {
    const heldState = new Set(judgement.matching.get(traced)?.states.flatMap((state) => state.operators));
    for (const operator of traced.operators) {
      const oldOperator = judgement.operators.get(operator.id);
      const old = previous.operators[oldOperator?.id ?? ""];
      const states = traced.states.filter((state) => state.operators.includes(operator));
      const maxParallelism = judgement.keyGroups.countFor(operator);
      const keepsUid =
        states.length > 0
          ? states.every((state) => judgement.verdicts.get(state)?.verdict === "kept")
          : oldOperator !== undefined && !heldState.has(oldOperator) && old?.maxParallelism === maxParallelism;
      const uid = keepsUid && old !== undefined ? old.uid : newUid(operator.id, generation);
      const label = judgement.labels.get(operator.id) ?? operator.id;
      const { fingerprint } = traced;
      identities[operator.id] = { uid, fingerprint, label, origin: old?.origin ?? uid, maxParallelism };
    }
  }
  return identities;
}

/** A job that was started elsewhere runs this very plan, so all of its state goes on. */
export function adoptState(plan: Plan, generation: number): StateComparison {
  const comparison = compareState(undefined, plan, { generation });
  const verdicts = comparison.verdicts.map((verdict) => ({
    ...verdict,
    verdict: "kept" as const,
    reason: "adopted",
    notes: [],
  }));
  return { ...comparison, verdicts };
}
