import { formatOf } from "./formats";
import type { Table } from "./table";

const changelogFormat = /^(debezium|canal|maxwell|ogg)-/;

/**
 * Whether a retraction's values matter to a sink, or to those who read it. Others find the row by its key. A changelog
 * format writes the retraction out, as Paimon may, whose `aggregation` engine also subtracts it.
 */
export function readsRetractedValues(table: Table): boolean {
  const { primaryKey, options } = table;
  return (
    primaryKey.length === 0 ||
    changelogFormat.test(formatOf(table, "value")?.name ?? "") ||
    options["changelog-producer"]?.toLowerCase() === "input" ||
    options["merge-engine"]?.toLowerCase() === "aggregation"
  );
}
