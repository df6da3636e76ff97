import { jdbcAddressOf, overlap, plainUrl, secretsIn } from "../addresses";
import { isRead, isSource, type Connector, type Judgement } from "../connector";
import { naming } from "../judgements";
import type { Dataset, Options } from "../table";

const urlChange: Judgement = (was = "", now = "") => {
  const [before, after] = [jdbcAddressOf(was), jdbcAddressOf(now)];
  if (before === undefined || after === undefined) return ["unverified"];
  const isSameDatabase = before.dialect === after.dialect && before.within === after.within;
  if (!isSameDatabase) return [secretsIn(before.within + after.within).length > 0 ? "unverified" : "other-data"];
  return overlap(before.servers, after.servers) ? [] : ["unverified"];
};

/** As a reader of the change log would name the table: with its database and, in PostgreSQL, its schema. */
function relationOf({ url = "", "table-name": table = "" }: Options): Dataset["relation"] {
  const address = jdbcAddressOf(url);
  if (address === undefined) return undefined;
  const [database = ""] = address.within.split(";");
  const schema = /currentSchema=([^;,]+)/.exec(address.within)?.[1] ?? "public";
  const qualified = (outer: string): string => (table.includes(".") ? table : `${outer}.${table}`);
  const name = address.dialect === "postgresql" ? `${database}.${qualified(schema)}` : qualified(database);
  return { servers: address.servers, name, isPattern: false };
}

export const jdbc: Connector = {
  names: ["jdbc"],
  datasets(options) {
    const id = `${plainUrl(options.url ?? "")}/${options["table-name"]}`;
    return [{ id, name: `table ${id.replace(/^jdbc:/, "")}`, relation: relationOf(options) }];
  },
  rules: [
    { keys: /^url$/, locates: true, plain: plainUrl, effect: urlChange },
    naming(/^table-name$/),
    { keys: /^scan\.query$/, when: isRead, effect: "other-data" },
    // They become a BETWEEN, whatever the number of partitions.
    { keys: /^scan\.partition\.(column|lower-bound|upper-bound)$/, when: isSource, chooses: "rows" },
  ],
  start: "the first row",
  startsOver: true,
  holdsPendingWrites: false,
};
