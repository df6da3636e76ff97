// What an edit after the last stateful operator does to the rows that a table already has.
import { fieldOf } from "../../connectors";
import { readsRetractedValues } from "../../connectors/retractions";
import { dropsNulls } from "../../plan/meaning/options";
import { familyOf, isNullable } from "../../plan/meaning/row-type";
import type { Column, Filter } from "../../plan/meaning/stream";
import { composed, term, type Term } from "../../plan/meaning/term";
import type { Cause } from "../causes";
import { changeOf, differ, filterEdit, missingFrom } from "../changes";
import type { Judgement } from "../state/judgement";
import type { Writer } from "./writers";

/** For a writer whose feeder goes on. */
export function rowCauses(old: Writer, fresh: Writer, judgement: Judgement): Cause[] {
  const updating = old.stream.updating || fresh.stream.updating;
  const isRetracted = updating && readsRetractedValues(fresh.table);
  return [
    ...filterCauses(old, fresh, updating, judgement),
    ...keyCauses(old, fresh),
    ...(isRetracted ? retractionCauses(old, fresh, judgement) : []),
    ...additionCauses(old, fresh, judgement),
  ];
}

function filterCauses(old: Writer, fresh: Writer, updating: boolean, judgement: Judgement): Cause[] {
  const [before, after] = [filtersOf(old, fresh), filtersOf(fresh, old)];
  const stale = filterEdit(before, after, true);
  const [was, now] = [old.stream.rows, fresh.stream.rows];
  const drifts = [...judgement.driftsIn([fresh.feeder.node.id]), filterEdit(before, after, false)];
  return [
    ...(stale ? [{ code: "stale-rows", ...stale.facts } as const] : []),
    // A table function or a lookup decides which rows there are, as a filter does.
    ...(updating && was.meaning !== now.meaning
      ? [{ code: "stale-rows", ...changeOf([was], [now]), digest: now.meaning } as const]
      : []),
    ...drifts
      .flatMap((drift) => drift?.facts ?? [])
      .map(({ was, now }): Cause => ({ code: "filter-from-deploy", was, now, stillJoins: false })),
  ];
}

/** Dropping the rows with a null is a filter too, unless the other plan could write no such row either. */
function filtersOf({ stream, columns, plan }: Writer, other: Writer): Filter[] {
  if (!dropsNulls(plan)) return stream.filters;
  const required = (all: Column[]): Column[] => all.filter(({ type }) => !isNullable(type));
  const dropping = missingFrom(required(other.columns), required(columns))
    .filter((column) => isNullable(stream.columns[columns.indexOf(column)]?.type ?? ""))
    .map((column) => composed("not null", [column], ([text]) => `${text} IS NOT NULL`));
  return [...stream.filters, ...dropping.map((filter) => ({ ...filter, retracting: stream.updating }))];
}

function keyCauses(old: Writer, fresh: Writer): Cause[] {
  const keyOf = ({ table, columns }: Writer, byName: boolean): Term[] =>
    table.primaryKey.flatMap((key, index) =>
      columns
        .filter(({ name }) => name === key)
        .map((column) => {
          // Where a format writes the key, its bytes are what tells two rows apart.
          const field = table.options["key.format"] && fieldOf({ ...table, use: "source" }, key, column.type, []).place;
          const meaning = [column.meaning, familyOf(column.type), byName ? key : index, field];
          return term(meaning, column.text, [column.detail, field].filter(Boolean).join(" as "));
        }),
    );
  if ([true, false].some((byName) => !differ(keyOf(old, byName), keyOf(fresh, byName)))) return [];
  return [{ code: "key-changed", ...changeOf(keyOf(old, false), keyOf(fresh, false), ", ") }];
}

/** The old column of the same name or, if columns were only renamed, in the same place. */
function predecessorOf(column: Column, old: Writer, fresh: Writer): Column | undefined {
  const inPlace = old.columns[fresh.columns.indexOf(column)];
  const isRenamed = inPlace?.meaning === column.meaning && !fresh.columns.some(({ name }) => name === inPlace.name);
  const before = old.columns.find(({ name }) => name === column.name) ?? (isRenamed ? inPlace : undefined);
  // An INSERT that names only some columns fills the others with nulls, so those have no past.
  const wasLeftOut = before?.isLiteral && before.text === "null" && before.meaning !== column.meaning;
  return wasLeftOut ? undefined : before;
}

/** A retraction has to equal the row that was written. */
function retractionCauses(old: Writer, fresh: Writer, judgement: Judgement): Cause[] {
  const changed = fresh.columns.filter((column) => {
    const before = predecessorOf(column, old, fresh);
    const { retracted, retractsTrueValue } = judgement.additions.of(column);
    if (retractsTrueValue) judgement.veto(judgement.additions.freshIn([column]), "retractions", [column.text]);
    if (before === undefined) return retracted !== null;
    return before.meaning !== column.meaning || familyOf(before.type) !== familyOf(column.type);
  });
  return changed.length > 0 ? [{ code: "unmatched-retractions", columns: changed.map(({ name }) => name) }] : [];
}

/** Columns that are computed from what a migration has added. */
function additionCauses(old: Writer, fresh: Writer, judgement: Judgement): Cause[] {
  const { additions } = judgement;
  const partial = fresh.columns.filter((column) => {
    const before = predecessorOf(column, old, fresh);
    const added = additions.freshIn([column]);
    // A corrected formula needs history. A column whose old values have only moved to another one does not.
    const hasMoved = fresh.columns.some((other) => other !== column && other.meaning === before?.meaning);
    if (before !== undefined && !hasMoved) judgement.veto(added, "replaces", [`${fresh.table.path[2]}.${column.name}`]);
    return added.length > 0 || (additions.of(column).additions.length > 0 && before?.meaning !== column.meaning);
  });
  return partial.length > 0 ? [{ code: "partial-columns", columns: partial.map(({ name }) => name) }] : [];
}
