import { locationOf } from "../../connectors";
import type { TableUse } from "../model";
import { term, type Term } from "./term";

/** A table that continues one of an earlier plan under another address, or with a further topic. */
export interface ContinuedTable extends TableUse {
  knownAs?: string;
}

export function knownAs(table: ContinuedTable): string {
  return table.knownAs ?? locationOf(table);
}

/** Equal for two tables over the same data. */
export function identityOf(table: TableUse): Term {
  return term(knownAs(table), locationOf(table));
}

/** The columns that a sink stores, in the order of the query's. Metadata follows them. */
export function physicalColumns(table: TableUse | undefined): TableUse["columns"] {
  return table?.columns.filter(({ expression, metadata }) => expression === undefined && metadata === undefined) ?? [];
}

export function optionsText({ options }: TableUse, wanted: (key: string) => boolean): string {
  const chosen = Object.keys(options).filter(wanted).sort();
  return chosen.map((key) => `${key}=${options[key]}`).join(", ");
}
