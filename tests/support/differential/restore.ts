import { randomUUID } from "node:crypto";
import type { Identity } from "../../../provider/plan/identity";
import type { Plan } from "../../../provider/plan/model";
import type { Migration } from "../../../provider/verdicts/migrations";
import type { Deployment } from "./bench";

export interface Deployed {
  plan: Plan;
  identity: Identity;
}

/** The part of a comparison that a launch needs. */
export interface Decided {
  identity: Identity;
  mayDrop: string[];
  migrations?: Record<string, Migration>;
}

export function restoring(old: Deployed & { savepoint: string }, plan: Plan, decided: Decided): Deployment {
  const { identity, mayDrop, migrations = {} } = decided;
  const migrate = { id: randomUUID(), operators: migrations };
  return { plan, identity, from: { savepoint: old.savepoint, identity: old.identity, mayDrop, migrate } };
}
