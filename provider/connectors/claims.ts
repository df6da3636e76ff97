import { overlap } from "./addresses";
import { connectorOf } from "./rows";
import { optionsOf } from "./settings";
import type { Claim, Table } from "./table";

export function claimOf(table: Table): Claim | undefined {
  return connectorOf(table).claim?.(optionsOf(table), table);
}

export function collide(one: Claim, other: Claim): boolean {
  if (one.option !== other.option || !overlap(one.servers, other.servers)) return false;
  if (one.ids === undefined || other.ids === undefined) return one.value === other.value;
  return one.ids[0] <= other.ids[1] && other.ids[0] <= one.ids[1];
}
