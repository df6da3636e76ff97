import { plainPath, plainUrl } from "../addresses";
import { isSource, type Connector } from "../connector";
import { cluster, naming } from "../judgements";
import type { Dataset, Options, Table } from "../table";

export const plainPlace = (place: string): string => plainPath(plainUrl(place));

/** Two jobs may give one catalog two names, so it is known by where it is. */
export function placeOfCatalog({ path: [name], catalogOptions = {} }: Table): string {
  const place = catalogOptions.warehouse ?? catalogOptions.uri ?? catalogOptions["base-url"];
  return place === undefined ? name : plainPlace(place);
}

export function tableIn(place: string, database = "", name = ""): Dataset {
  return { id: `catalog:${place}/${database}/${name}`, name: `table ${database}.${name} in ${place}` };
}

/** A table with no `connector`, which its catalog reads and writes. */
export const catalogTable: Connector = {
  names: ["hive"],
  implied: (table): Options => ({ catalog: placeOfCatalog(table), table: table.path.slice(1).join(".") }),
  datasets: (_options, table) => [tableIn(placeOfCatalog(table), table.path[1], table.path[2])],
  rules: [
    naming(/^(catalog|table|branch)$/),
    cluster(/^bootstrap\.servers$/),
    { keys: /^streaming-source\.enable$/, when: isSource, effect: "other-data", fallback: "false" },
    { keys: /^scan\.startup\.|^streaming-source\.consume-start-offset$/, when: isSource, effect: "start" },
    { keys: /^scan\.bounded\./, when: isSource, effect: "ignored" },
  ],
  holdsPendingWrites: true,
};
