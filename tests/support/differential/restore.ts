import type { Identity } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import type { StateComparison } from "../../../provider/verdicts/compare";
import type { Deployment } from "./bench";

export type Decided = Pick<StateComparison, "identity" | "mayDrop">;

/** The deployment that carries out a comparison. */
export function restoring(old: { identity: Identity; savepoint: string }, plan: Plan, decided: Decided): Deployment {
  const { identity, mayDrop } = decided;
  return { plan, identity, from: { savepoint: old.savepoint, identity: old.identity, mayDrop } };
}
