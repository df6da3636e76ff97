import { plainPath } from "../addresses";
import { isRead, isSource, type Connector } from "../connector";
import { cluster, naming } from "../judgements";
import type { Options, Table } from "../table";
import { placeOfCatalog, tableIn } from "./catalog";
import { filesAt } from "./filesystem";

const isInCatalog = (table: Table): boolean => table.catalogOptions?.type?.startsWith("paimon") === true;
const hasConsumer = (table: Table): boolean => isSource(table) && "consumer-id" in table.options;

/** A system table such as `orders$audit_log` reads the files of `orders`. */
const folderOf = (path = ""): string => plainPath(path).replace(/\$\w[^/]*$/, "");

export const paimon: Connector = {
  names: ["paimon"],
  catalogType: "paimon",
  implied(table): Options {
    if (!isInCatalog(table)) return {};
    const [, database, name] = table.path;
    const uri = table.catalogOptions?.uri;
    return { path: `${placeOfCatalog(table)}/${database}.db/${name}`, ...(uri === undefined ? {} : { uri }) };
  },
  datasets: ({ path = "" }, table) => [
    isInCatalog(table)
      ? { ...tableIn(placeOfCatalog(table), table.path[1], table.path[2]), folder: folderOf(path) }
      : filesAt(path),
  ],
  rules: [
    naming(/^path$/, { plain: plainPath }),
    naming(/^branch$/, { fallback: "main" }),
    cluster(/^uri$/),
    // These choose between sources with other state.
    {
      keys: /^consumer-id$/,
      when: isSource,
      effect: (was, now) => [was === undefined || now === undefined ? "other-data" : "start"],
    },
    { keys: /^consumer\.mode$/, when: hasConsumer, effect: "other-data", fallback: "exactly-once" },
    {
      keys: /^(source\.checkpoint-align\.enabled|scan\.dedicated-split-generation|scan\.bounded)$/,
      when: isSource,
      effect: "other-data",
      fallback: "false",
    },
    { keys: /^streaming-read-mode$/, when: isSource, effect: "other-data" },
    { keys: /^scan\.mode$/, when: isSource, effect: "start", fallback: "default" },
    { keys: /^consumer\.ignore-progress$/, when: isSource, effect: "start", fallback: "false" },
    {
      keys: /^scan\.(snapshot-id|timestamp(-millis)?|tag-name|watermark|version|(file-)?creation-time-millis)$|^log\.scan/,
      when: isSource,
      effect: "start",
    },
    { keys: /^incremental-(between|to-auto-tag)/, when: isSource, effect: "ignored" },
    {
      keys: /^scan\.partitions$/,
      when: isRead,
      chooses: "rows",
      plain: (partitions) => partitions.split(";").sort().join(";"),
    },
    { keys: /^scan\.bounded\.watermark$/, when: isSource, chooses: "rows" },
    { keys: /^streaming-read-(append-)?overwrite$/, when: isSource, chooses: "rows", fallback: "false" },
  ],
  start: "the table's latest snapshot, in full",
  holdsPendingWrites: true,
};
