// Gives each operator of the new plan its uid, and what there is to remember of its state.
import { newUid, type OperatorHistory, type OperatorIdentity } from "../plan/identity";
import { isSink, type Traced } from "../plan/meaning/trace";
import type { Operator } from "../plan/model";
import type { Judgement } from "./state/judgement";

/** `restarted` has the nodes whose operators must not inherit that they had finished. */
export function identitiesOf(judgement: Judgement, restarted: Set<Traced>): Record<string, OperatorIdentity> {
  const { edit, circumstances } = judgement;
  const identities: Record<string, OperatorIdentity> = {};
  for (const traced of edit.nodes) {
    const before = edit.oldOf(traced);
    const heldState = new Set(before?.states.flatMap((state) => state.operators));
    // Even a sink with nothing pending may leave bytes that another connector cannot read.
    const isSameWork = !restarted.has(traced) && (!isSink(traced) || before?.fingerprint === traced.fingerprint);
    const isFree = (operator: Operator | undefined): boolean =>
      operator !== undefined && !heldState.has(operator) && isSameWork;
    for (const operator of traced.operators) {
      const oldOperator = edit.operators.get(operator.id);
      const old = edit.previous.identity.operators[oldOperator?.id ?? ""];
      const states = traced.states.filter((state) => state.operators.includes(operator));
      const maxParallelism = judgement.keyGroups.countFor(operator);
      const keepsUid =
        states.length > 0
          ? states.every((state) => judgement.goesOn(state))
          : isFree(oldOperator) && old?.maxParallelism === maxParallelism;
      const uid = keepsUid && old !== undefined ? old.uid : newUid(operator.id, circumstances.generation);
      const own = states.find((state) => state.operators[0] === operator && judgement.histories.has(state));
      const history = compact(own && judgement.histories.get(own));
      const label = edit.labels.get(operator.id) ?? operator.id;
      identities[operator.id] = { uid, label, origin: old?.origin ?? uid, maxParallelism, ...(history && { history }) };
    }
  }
  return identities;
}

/** Pulumi refuses a stored value that holds `undefined`. */
function compact({ since, filters, added }: OperatorHistory = {}): OperatorHistory | undefined {
  const history = {
    ...(since !== undefined && { since }),
    ...(filters?.length && { filters }),
    ...(added?.length && { added }),
  };
  return Object.keys(history).length > 0 ? history : undefined;
}
