import { connectorOf } from "./rows";
import { differ, optionsOf, settingOf } from "./settings";
import type { Effect, OptionChange, Table } from "./table";

/** The edits between two uses of one kind that matter to a restore, beyond what rows and fields show. */
export function optionChanges(before: Table, after: Table): OptionChange[] {
  const [was, now] = [connectorNameOf(before), connectorNameOf(after)];
  if (was !== now) return [{ key: "connector", was, now, effect: "other-data" }];
  const keys = new Set([before, after].flatMap((table) => Object.keys(optionsOf(table))));
  return [...keys].sort().flatMap((key) => changesOf(key, before, after));
}

function connectorNameOf(table: Table): string {
  return table.options.connector ?? connectorOf(table).catalogType ?? table.catalogOptions?.type ?? "catalog";
}

function changesOf(key: string, before: Table, after: Table): OptionChange[] {
  const [was, now] = [settingOf(before, key), settingOf(after, key)];
  const rule = now?.rule ?? was?.rule;
  if (rule === undefined) return [];
  const [old, current] = [was?.value ?? rule.fallback, now?.value ?? rule.fallback];
  const change = (effect: Effect): OptionChange => ({ key, was: was?.written, now: now?.written, effect });
  if (old === current) {
    if (!differ(was?.digest, now?.digest)) return [];
    const effect = typeof rule.effect === "string" ? rule.effect : "other-data";
    return [{ ...change(effect), now: `${now?.written} (another hidden value)` }];
  }
  if (rule.effect === undefined) return [];
  return (typeof rule.effect === "string" ? [rule.effect] : rule.effect(old, current, before, after)).map(change);
}
