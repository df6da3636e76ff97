// What a changed filter does to state that goes on: the rows that it has are not filtered again.
import type { OperatorHistory } from "../../plan/identity";
import type { Filter } from "../../plan/meaning/stream";
import { partsWhere, qualified, type Term } from "../../plan/meaning/term";
import { isSink, reach, type Traced } from "../../plan/meaning/trace";
import { distinct, type Cause, type Facts } from "../causes";
import { differ, filterEdit, missingFrom } from "../changes";
import type { Side } from "../edit";

/** A changed filter on inserted rows, on its way down the plan. */
export interface Drift {
  facts: Facts["filter-on-updates"];
  /** State further up already asks about it. */
  isAsked: boolean;
}

type Past = NonNullable<OperatorHistory["filters"]>;

export interface FilterOutcome {
  causes: Cause[];
  /** What its output now mixes. */
  drifts: Drift[];
  history: Past;
}

/** `inherited` has the drifts in each input's feeders. */
export function judgeFilters(
  old: Side,
  fresh: Side,
  inherited: Drift[][],
  past: Past,
  generation: number,
): FilterOutcome {
  const outcome: FilterOutcome = { causes: [], drifts: [], history: [] };
  const { causes } = outcome;
  const isJoin = inherited.length > 1;
  const added = inherited.map((drifts, side) => {
    const [before, after] = [filtersOn(old, side), filtersOn(fresh, side)];
    const lasts = fresh.state.lasting?.[side] === true;
    const [onUpdates, onInserts] = [filterEdit(before, after, true), filterEdit(before, after, false)];
    const record = ({ was, now }: Drift["facts"], approved: boolean, filters: Filter[] = []): void => {
      const kind = filters.some(({ pins }) => pins) ? "constant" : "condition";
      outcome.history.push({ generation, side, was, now, ...(filters.length > 0 && { added: kind }), approved });
    };
    for (const entry of past.filter((each) => each.side === side)) {
      // It passed because the rows would expire, and now they would not.
      if (lasts && !entry.approved) {
        const facts = { was: entry.was, now: entry.now, digest: String(entry.generation) };
        causes.push({ code: "filter-before-state", ...facts, isEarlier: true });
      }
      outcome.history.push({ ...entry, approved: entry.approved || lasts });
    }
    if (onUpdates) {
      causes.push({ code: "filter-on-updates", ...onUpdates.facts });
      record(onUpdates.facts, true, onUpdates.added);
    }
    const own = onInserts && { facts: onInserts.facts, isAsked: false };
    for (const drift of distinct([...drifts, ...(own ? [own] : [])])) {
      const { facts, isAsked } = drift;
      const stillJoins = isJoin && drift === own;
      causes.push(
        lasts && !isAsked
          ? { code: "filter-before-state", ...facts, isEarlier: false }
          : { code: "filter-from-deploy", was: facts.was, now: facts.now, stillJoins },
      );
      outcome.drifts.push({ facts, isAsked: isAsked || lasts });
      record(facts, isAsked || lasts, drift === own ? onInserts?.added : []);
    }
    return [onUpdates, onInserts].flatMap((edit) => edit ?? []);
  });

  // Where both sides fix a key, the planner drops it from the condition, and any two stored rows meet.
  added.forEach((edits, side) => {
    const pinned = edits.find((edit) => edit.added.some(({ pins }) => pins));
    const isMirrored =
      filtersOn(fresh, 1 - side).some(({ pins }) => pins) || added[1 - side]?.some((edit) => edit.added.length > 0);
    const isNamed = causes.some(({ code }) => code === "pinned-join-key");
    if (isJoin && pinned && isMirrored && !isNamed) causes.push({ code: "pinned-join-key", ...pinned.facts });
  });
  causes.push(...foldedFilter(old, fresh, outcome.history));
  return outcome;
}

function filtersOn({ traced }: Side, side: number): Filter[] {
  return traced.arriving.filters.filter((filter) => (filter.side ?? 0) === side);
}

/**
 * The planner simplifies what follows a filter by what the filter says: after `WHERE g = 'x'` it stores no `g`, and
 * writes 'x!' for `CONCAT(g, '!')`. Rows stored under another filter would come out as if they had met this one.
 * A plan does not show whether a value was simplified or edited, so both count.
 */
function foldedFilter(old: Side, fresh: Side, history: Past): Cause[] {
  // An aggregate gives out no stored rows, so only a key that became a constant can mislead.
  const isAggregate = "calls" in fresh.state.facets && fresh.traced.kind !== "OverAggregate";
  const unmet = history
    .filter(({ added }) => added === "constant" || (added !== undefined && !isAggregate))
    .flatMap(({ side }) => filtersOn(fresh, side).filter(({ pins }) => pins || !isAggregate));
  if (unmet.length === 0 || isSink(fresh.traced)) return [];

  const outputs = new Set<Term>(fresh.traced.output.columns);
  const hasConstant = (term: Term): boolean =>
    partsWhere(term, (part) => outputs.has(part) || part.isLiteral === true).some((part) => !outputs.has(part));
  const [before, after] = [workAfter(old.traced), workAfter(fresh.traced)];
  const isChanged =
    missingFrom(before.values, after.values).some((value) => !isAggregate || hasConstant(value)) ||
    differ(before.filters, after.filters);
  return isChanged ? [{ code: "folded-filter", filter: distinct(unmet.map(({ text }) => text)).join(" AND ") }] : [];
}

/** What is written from a node's output, and under which conditions. */
function workAfter(traced: Traced): { values: Term[]; filters: Term[] } {
  const below = reach(traced, "consumers");
  const values = below.filter(isSink).flatMap(({ inputs, fingerprint }) => {
    const columns = inputs.flatMap(({ output }) => output.columns);
    return columns.map((column, index) => qualified(column, [fingerprint, column.isLiteral && index]));
  });
  return { values, filters: below.flatMap(({ applied }) => applied) };
}
