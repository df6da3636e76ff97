import { formatOf } from "./formats";
import { connectorOf } from "./rows";
import { filesystem } from "./rows/filesystem";
import { settingsOf, type Setting } from "./settings";
import type { Table } from "./table";

/** Which part of the stored record a column reads, and under which options. */
export interface Field {
  meaning: unknown;
  /** For people: `csv field 3, csv.field-delimiter=;`. Empty if the name says it all. */
  place: string;
}

export const asText = ({ key, value }: Setting): string => `${key.replace(/^(key|value)\./, "")}=${value}`;

/** What a physical column is in the stored records: a name in JSON, but a position in CSV. */
export function fieldOf(table: Table, name: string, type: string, partitionKeys: string[]): Field {
  const { options, primaryKey } = table;
  const connector = connectorOf(table);
  const settings = settingsOf(table).filter(
    ({ rule }) => rule.chooses === "values" && (rule.types?.test(type) ?? true),
  );
  const settingsOfPart = (part?: "key" | "value"): string[] =>
    settings.filter((setting) => setting.part === part).map(asText);
  // A lake's `format` is that of files which carry the table's schema.
  if (formatOf(table, "value") === undefined || connector.catalogType !== undefined || partitionKeys.includes(name)) {
    const own = settingsOfPart();
    return { meaning: [name, own], place: own.join(", ") };
  }

  const fieldIn = (part: "key" | "value", fields: string[], storedName: string): Field[] => {
    const use = formatOf(table, part);
    if (use === undefined) return [];
    const by = (connector === filesystem ? use.format.fieldsInFilesBy : undefined) ?? use.format.fieldsBy;
    const position = by === "name" ? undefined : fields.indexOf(name) + 1;
    const chosen = settingsOfPart(part);
    const byPosition = position !== undefined && [position, /ROW[<(]/.test(type) && type];
    const where = [use.name, part === "key" && "key", "field", position ?? (storedName !== name && storedName)];
    return [
      {
        meaning: [part, use.name, chosen, by !== "position" && storedName, byPosition],
        place: [where.filter(Boolean).join(" "), ...chosen].join(", "),
      },
    ];
  };

  const isUpsert = connector.keyedMessages === "primary-key";
  const listed = connector.keyedMessages === undefined ? [] : (options["key.fields"]?.split(";") ?? []);
  const keyFields = isUpsert ? primaryKey : listed.map((field) => field.trim());
  const notInValue = options["value.fields-include"]?.toUpperCase() === "EXCEPT_KEY" ? keyFields : [];
  const valueFields = table.columns
    .filter((column) => column.expression === undefined && column.metadata === undefined)
    .map((column) => column.name)
    .filter((other) => !partitionKeys.includes(other) && !notInValue.includes(other));
  // The value's fields are written over the key's, but a tombstone has only its key.
  const readsKey = notInValue.includes(name) || (isUpsert && keyFields.includes(name));
  const parts = [
    ...(readsKey ? fieldIn("key", keyFields, name.slice(options["key.fields-prefix"]?.length ?? 0)) : []),
    ...(notInValue.includes(name) ? [] : fieldIn("value", valueFields, name)),
  ];
  return { meaning: parts.map((part) => part.meaning), place: parts.map((part) => part.place).join(" and ") };
}
