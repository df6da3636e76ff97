import { isSink, type Rule } from "./connector";
import { formatOf, type FormatUse } from "./formats";
import { connectorOf } from "./rows";
import { filesystem } from "./rows/filesystem";
import type { Options, Table } from "./table";

const MASK = "******";

/** An option that matters. */
export interface Setting {
  key: string;
  rule: Rule;
  /** In its plain spelling, or the default. */
  value?: string;
  /** As it was written. */
  written?: string;
  /** Of what is masked in `value`. */
  digest?: string;
  /** The part of a message whose format has the option. */
  part?: "key" | "value";
}

export function optionsOf(table: Table): Options {
  return { ...table.options, ...connectorOf(table).implied?.(table) };
}

/** The options that are set to something other than their default, and that matter, by key. */
export function settingsOf(table: Table): Setting[] {
  return Object.keys(optionsOf(table))
    .sort()
    .flatMap((key) => settingOf(table, key) ?? [])
    .filter(({ value, rule }) => value !== rule.fallback);
}

export function settingOf(table: Table, key: string): Setting | undefined {
  const { rule, part } = ruleOf(table, key);
  if (rule === undefined || (rule.effect === undefined && rule.chooses === undefined)) return undefined;
  const written = optionsOf(table)[key];
  const value = written === undefined ? rule.fallback : plain(written, rule);
  return { key, rule, value, written, part, digest: value?.includes(MASK) ? digestOf(table, key) : undefined };
}

function ruleOf(table: Table, key: string): { rule?: Rule; part?: "key" | "value" } {
  const find = (rules: Rule[], name: string): Rule | undefined =>
    rules.find((rule) => rule.keys.test(name) && (rule.when?.(table) ?? true));
  for (const part of ["key", "value"] as const) {
    const use = formatOf(table, part);
    if (use === undefined || !key.startsWith(use.prefix)) continue;
    const rule = find(use.format.rules, key.slice(use.prefix.length));
    return { rule: isSink(table) ? whenWriting(rule, table, part, use) : rule, part };
  }
  return { rule: key === "connector" ? undefined : find(connectorOf(table).rules, key) };
}

/** Another encoding matters in a file that stays open, and in a key that has to replace an earlier message. */
function whenWriting(rule: Rule | undefined, table: Table, part: "key" | "value", use: FormatUse): Rule | undefined {
  const connector = connectorOf(table);
  const isOpenFile = connector === filesystem && /^(csv|json|raw)$/.test(use.name);
  const matters = part === "key" ? connector.keyedMessages === "primary-key" : isOpenFile;
  const columns = table.columns.filter(({ name }) => part === "value" || table.primaryKey.includes(name));
  if (!matters || rule?.chooses !== "values" || !columns.some(({ type }) => rule.types?.test(type) ?? true)) return;
  return { ...rule, chooses: undefined, effect: "other-data" };
}

function plain(written: string, { plain, fallback }: Rule): string {
  const value = plain?.(written) ?? written;
  // Flink reads booleans and enumerations in any case.
  if (/^(true|false)$/i.test(value)) return value.toLowerCase();
  return fallback !== undefined && value.toLowerCase() === fallback.toLowerCase() ? fallback : value;
}

/** An implied option has the mask of the catalog's place. */
function digestOf({ optionDigests, catalogOptionDigests }: Table, key: string): string | undefined {
  return catalogOptionDigests?.[key] ?? catalogOptionDigests?.warehouse ?? optionDigests?.[key];
}

/** A plan of version 0.1 has no digests, and so shows no difference. */
export function differ(one: string | undefined, other: string | undefined): boolean {
  return one !== undefined && other !== undefined && one !== other;
}
