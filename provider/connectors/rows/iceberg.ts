import { plainServers } from "../addresses";
import { isSource, type Connector } from "../connector";
import { cluster, naming } from "../judgements";
import type { Options, Table } from "../table";
import { plainPlace, tableIn } from "./catalog";

const isInCatalog = (table: Table): boolean => table.catalogOptions?.type === "iceberg";
const catalogOf = (table: Table): Options => (isInCatalog(table) ? table.catalogOptions : ownOptions(table)) ?? {};

/** A table that was made `LIKE` one of a catalog has that catalog's options as JSON. */
function ownOptions({ options }: Table): Options {
  const fields = [...(options["src-catalog"] ?? "").matchAll(/"([\w.-]+)":"([^"]*)"/g)];
  return { ...Object.fromEntries(fields.map(([, key = "", value = ""]) => [key, value])), ...options };
}

/** `hive`, `hadoop`, `rest`, `glue` and so on, whether it is given by that name or by its class. */
function kindOf(table: Table): string {
  const { "catalog-impl": className, "catalog-type": type = "hive" } = catalogOf(table);
  return (className?.replace(/^.*\.|Catalog$/g, "") ?? type).toLowerCase();
}

/** A metastore knows where its tables are, and uses the warehouse only for new ones. */
const isFoundByWarehouse = (table: Table): boolean => kindOf(table) !== "hive" || catalogOf(table).uri === undefined;

export const iceberg: Connector = {
  names: ["iceberg"],
  catalogType: "iceberg",
  implied(table): Options {
    const [, database, name] = table.path;
    const own = isInCatalog(table) ? {} : ownOptions(table);
    const place = Object.entries(catalogOf(table)).filter(([key]) => key === "uri" || key === "warehouse");
    return {
      ...Object.fromEntries(place),
      "catalog-type": kindOf(table),
      "catalog-database": own["catalog-database"] ?? database,
      "catalog-table": own["catalog-table"] ?? name,
    };
  },
  datasets(options, table) {
    const { uri, warehouse, "catalog-database": database, "catalog-table": name } = options;
    const server = uri === undefined ? undefined : plainServers(uri);
    const folder = warehouse !== undefined && isFoundByWarehouse(table) ? plainPlace(warehouse) : undefined;
    // A REST catalog's warehouse may be a mere name.
    const parts = folder?.includes("/") ? [folder] : [server, folder].filter((part) => part !== undefined);
    return [tableIn(parts.join("/") || (options["catalog-name"] ?? table.path[0]), database, name)];
  },
  rules: [
    naming(/^catalog-(database|table)$/),
    naming(/^warehouse$/, { when: isFoundByWarehouse, plain: plainPlace }),
    naming(/^branch$/, { fallback: "main" }),
    cluster(/^uri$/),
    { keys: /^catalog-type$/, effect: "unverified" },
    { keys: /^streaming$/, when: isSource, effect: "other-data", fallback: "false" },
    { keys: /^starting-strategy$/, when: isSource, effect: "start", fallback: "INCREMENTAL_FROM_LATEST_SNAPSHOT" },
    { keys: /^start-(snapshot-id|snapshot-timestamp|tag)$/, when: isSource, effect: "start" },
    // A bounded scan lists its files once, and stores the list.
    { keys: /^(snapshot-id|as-of-timestamp|tag|end-snapshot-id|end-tag)$/, when: isSource, effect: "ignored" },
  ],
  holdsPendingWrites: true,
};
