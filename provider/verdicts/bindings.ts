// A resources file names operators by their place in a plan, and edits shift those places.
import type { Identity } from "../plan/identity";
import type { Operator, Plan } from "../plan/model";

interface Selector {
  uid?: string;
  name?: string;
}

/** For each entry that selected an operator at the last deploy, by its index, the id of that operator now. */
export function rebindResources(
  previous: Identity | undefined,
  entries: Selector[],
  next: Plan,
  nextIdentity: Identity,
): Record<string, string> {
  const ids = new Map(Object.entries(nextIdentity.operators).map(([id, { origin }]) => [origin, id]));
  const readings = entries.map((entry) => {
    const bound = previous?.bindings.find(({ uid, name }) => uid === entry.uid && name === entry.name);
    const literal = next.operators.find((operator) => isNamedBy(entry, operator))?.id;
    return { isKnown: bound !== undefined, followed: ids.get(bound?.origin ?? ""), literal };
  });
  // A file written for the new plan shows itself by calling an operator that it sized before by another name.
  const sized = new Set(previous?.bindings.map(({ origin }) => ids.get(origin)));
  const claimed = new Set(
    readings.flatMap(({ isKnown, literal }) => (isKnown || literal === undefined ? [] : [literal])),
  );
  const isRenumbered = [...claimed].some((id) => sized.has(id));
  if (isRenumbered && readings.every(({ literal }) => literal !== undefined)) return {};
  return Object.fromEntries(
    readings.flatMap(({ followed }, index) =>
      followed === undefined || claimed.has(followed) ? [] : [[index, followed]],
    ),
  );
}

/** Records which operator each entry selected in `plan`, which was planned with those entries. */
export function withBindings(identity: Identity, entries: Selector[], plan: Plan): Identity {
  const bindings = entries.flatMap(({ uid, name }, index) => {
    const [operator, ...others] = plan.operators.filter(({ resourceEntry }) => resourceEntry === index);
    const origin = identity.operators[operator?.id ?? ""]?.origin;
    if (origin === undefined || others.length > 0) return [];
    // Pulumi refuses a stored value that holds `undefined`.
    return [{ ...(uid === undefined ? {} : { uid }), ...(name === undefined ? {} : { name }), origin }];
  });
  return { ...identity, bindings };
}

function isNamedBy({ uid, name }: Selector, operator: Operator): boolean {
  return name === undefined ? uid === operator.id : name === operator.name;
}
