import { isRead, type Rule } from "./connector";
import type { Table } from "./table";

/** What is known of one format. Its rules see an option without its prefix. */
export interface Format {
  names: string[];
  /** How a column finds its field. */
  fieldsBy: "name" | "position" | "both";
  /** Where that differs for files, which may carry their schema. */
  fieldsInFilesBy?: "name";
  rules: Rule[];
}

const value = (keys: RegExp, fallback?: string, types?: RegExp): Rule => ({ keys, chooses: "values", fallback, types });
// What the format is not known to leave alone may change any value.
const anyOther = value(/./);

const jsonRules: Rule[] = [
  value(/^timestamp-format\.standard$/, "SQL", /TIMESTAMP/),
  { keys: /^(ignore-parse-errors|fail-on-missing-field|decode\.json-parser\.enabled|map-null-key\..*|encode\..*)$/ },
];

const tab = (delimiter: string): string => delimiter.replace(/^(\t|\\u0009)$/, "\\t");

const formats: Format[] = [
  { names: ["json", "maxwell-json", "ogg-json"], fieldsBy: "name", rules: [...jsonRules, anyOther] },
  { names: ["debezium-json"], fieldsBy: "name", rules: [...jsonRules, value(/^schema-include$/, "false"), anyOther] },
  {
    names: ["canal-json"],
    fieldsBy: "name",
    rules: [...jsonRules, { keys: /^(database|table)\.include$/, when: isRead, chooses: "rows" }, anyOther],
  },
  {
    names: ["csv"],
    fieldsBy: "position",
    rules: [
      { ...value(/^field-delimiter$/, ","), plain: tab },
      value(/^quote-character$/, '"'),
      value(/^(disable-quote-character|trim-spaces|empty-string-as-null)$/, "false"),
      value(/^array-element-delimiter$/, ";", /ARRAY|ROW/),
      { keys: /^(ignore-parse-errors|allow-comments|write-bigdecimal-in-scientific-notation)$/ },
      { keys: /^(ignore-trailing-unmappable|allow-trailing-comma|fail-on-missing-columns)$/ },
      anyOther,
    ],
  },
  {
    names: ["raw"],
    fieldsBy: "position",
    rules: [
      { ...value(/^charset$/, "UTF-8", /CHAR|STRING/), plain: (name) => name.toUpperCase().replace(/^UTF8$/, "UTF-8") },
      value(/^endianness$/, "big-endian", /SMALLINT|^INT|BIGINT|FLOAT|DOUBLE/),
      anyOther,
    ],
  },
  {
    names: ["avro"],
    fieldsBy: "position",
    fieldsInFilesBy: "name",
    rules: [
      value(/^encoding$/, "binary"),
      value(/^timestamp_mapping\.legacy$/, "true", /TIMESTAMP/),
      { keys: /^codec$/ },
      anyOther,
    ],
  },
  // Their options say how to reach the registry, which gives the writer's schema.
  { names: ["avro-confluent", "debezium-avro-confluent"], fieldsBy: "name", rules: [] },
  // Other options go to the library's writer or tune its reader.
  { names: ["parquet"], fieldsBy: "name", rules: [value(/^utc-timezone$/, "false", /TIMESTAMP/)] },
  { names: ["orc"], fieldsBy: "both", rules: [] },
  {
    names: ["protobuf"],
    fieldsBy: "name",
    rules: [
      value(/^read-default-values$/, "false"),
      { keys: /^(ignore-parse-errors|write-null-string-literal)$/ },
      anyOther,
    ],
  },
];

const unknownFormat: Format = {
  names: [],
  fieldsBy: "both",
  rules: [{ keys: /ignore-parse-errors|^encode\.|url|subject|auth|ssl|^properties|compression/i }, anyOther],
};

/** A format as one table uses it, for its messages' keys or for its values. */
export interface FormatUse {
  name: string;
  format: Format;
  /** Of its options, such as `value.csv.`. */
  prefix: string;
}

export function formatOf({ options }: Table, part: "key" | "value"): FormatUse | undefined {
  const key = part === "value" && options["value.format"] === undefined ? "format" : `${part}.format`;
  const name = options[key];
  if (name === undefined) return undefined;
  const format = formats.find(({ names }) => names.includes(name)) ?? unknownFormat;
  return { name, format, prefix: `${key.replace(/format$/, "")}${name}.` };
}
