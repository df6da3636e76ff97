// What a change of a table's options means for a job that goes on.
import { addressSecretsOf, optionChanges, startOf, type Effect } from "../connectors";
import type { TableUse } from "../plan/model";
import type { Cause } from "./causes";

const CODES = {
  "more-input": "more-input",
  ignored: "option-ignored",
  unverified: "address-changed",
  "other-data": "other-data",
} as const satisfies Record<Exclude<Effect, "start">, Cause["code"]>;

export function optionCauses(old: TableUse, fresh: TableUse, rotatedSecrets: string[]): Cause[] {
  const edits = optionChanges(old, fresh).map(({ effect, ...edit }): Cause =>
    effect === "start"
      ? { code: "setting-changed", setting: "start", was: startOf(old), now: startOf(fresh) }
      : { code: CODES[effect], ...edit },
  );
  const rotated = addressSecretsOf(fresh).filter((name) => rotatedSecrets.includes(name));
  return [...edits, ...rotated.map((name): Cause => ({ code: "address-changed", key: `\${secret:${name}}` }))];
}
