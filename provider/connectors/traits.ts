// What a table's options say about it as a whole.
import { secretsIn } from "./addresses";
import { asText } from "./fields";
import { formatOf } from "./formats";
import { connectorOf } from "./rows";
import { tuning } from "./rows/unknown";
import { optionsOf, settingOf, settingsOf } from "./settings";
import type { Table } from "./table";

/** The options that choose which rows a source gives, and that apply after a restore too. */
export function rowFiltersOf(table: Table): string[] {
  return settingsOf(table)
    .filter(({ rule }) => rule.chooses === "rows")
    .map(asText);
}

/** What a row of the source stands for, wherever it is. */
export function recordsOf(table: Table): unknown {
  const format = connectorOf(table).catalogType === undefined ? formatOf(table, "value")?.name : undefined;
  const settings = settingsOf(table).filter(({ rule }) => rule.chooses === "records");
  return [format ?? null, ...settings.map(asText)];
}

/** Where the source begins when it has no positions. */
export function startOf(table: Table): string {
  const isStart = (key: string, effect: unknown): boolean =>
    effect === "start" || /^(scan\.startup\.mode|consumer-id)$/.test(key);
  const given = settingsOf(table).filter(({ key, rule }) => isStart(key, rule.effect));
  const usual = connectorOf(table).start ?? "its configured start";
  if (given.length === 0) return usual;
  const options = given.map(asText).join(", ");
  // The reset only says what to do for a group that has no offsets.
  return given.every(({ key }) => key.endsWith("offset.reset")) ? `${usual}, or else ${options}` : options;
}

/** What a source that had not finished does after a restore. */
export function resumptionOf(table: Table): "positions" | "starts-over" {
  return connectorOf(table).startsOver ? "starts-over" : "positions";
}

/** Whether a source that is restored from older state reads the input since then again. */
export function canRewind(table: Table): boolean {
  return connectorOf(table).skipsAhead !== true;
}

export function transactionLifetimeMs(table: Table): number | undefined {
  return connectorOf(table).transactionLifetimeMs?.(optionsOf(table), table);
}

/** Whether an option cannot change what is read or written, or where. False where that is not sure. */
export function isTuning(table: Table, key: string): boolean {
  // The name of a column, which may be any word, is part of such a key.
  const namesColumn = key.startsWith("fields.");
  const soundsHarmless = tuning.test(key) || /rolling-policy|server-id|rows-per-second|jaas/.test(key);
  return soundsHarmless && !namesColumn && settingOf(table, key) === undefined;
}

export function holdsPendingWrites(table: Table): boolean {
  return connectorOf(table).holdsPendingWrites;
}

/** The secrets that say where the data is, so that another value may point elsewhere. */
export function addressSecretsOf(table: Table): string[] {
  const addresses = settingsOf(table).filter(({ rule }) => rule.locates);
  return [...new Set(addresses.flatMap(({ value = "" }) => secretsIn(value)))].sort();
}
