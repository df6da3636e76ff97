// A value without a past may be shown in a table. It must not decide which rows there are, or fill a NOT NULL column.
import { isNullable } from "../../plan/meaning/row-type";
import type { Term } from "../../plan/meaning/term";
import { reach } from "../../plan/meaning/trace";
import type { Cause } from "../causes";
import { missingFrom } from "../changes";
import type { Judgement } from "../state/judgement";
import type { Writer } from "./writers";

export function selectionCauses(before: Writer[], after: Writer[], judgement: Judgement): Cause[] {
  const { additions } = judgement;
  const known = before.flatMap((writer) => [...selecting(writer), ...required(writer)]);
  return after.flatMap((writer): Cause[] => {
    const name = writer.table.path[2];
    judgement.veto(additions.freshIn(selecting(writer)), "is-read", [name]);
    for (const column of required(writer)) {
      const hasValue = typeof additions.of(column).retracted === "string";
      if (!hasValue) judgement.veto(additions.freshIn([column]), "not-null", [`${name}.${column.name}`]);
    }
    // What an earlier deploy added can no longer be refused.
    const isEarlier = (term: Term): boolean => additions.of(term).additions.some((addition) => addition.isEarlier);
    const isSelected = missingFrom(known, selecting(writer)).some(isEarlier);
    const columns = isSelected ? writer.columns : missingFrom(known, required(writer)).filter(isEarlier);
    return columns.length > 0 ? [{ code: "partial-columns", columns: columns.map((column) => column.name) }] : [];
  });
}

/** The table's key, and the keys and conditions of all that lies above it. */
function selecting({ feeder, stream, columns, table }: Writer): Term[] {
  const above = reach(feeder, "inputs").flatMap(({ arriving }) => arriving.filters);
  return [...columns.filter(({ name }) => table.primaryKey.includes(name)), stream.rows, ...stream.filters, ...above];
}

/** Those that the query may leave null, and the table may not. */
function required({ columns, stream }: Writer): Writer["columns"] {
  return columns.filter(({ type }, index) => !isNullable(type) && isNullable(stream.columns[index]?.type ?? ""));
}
