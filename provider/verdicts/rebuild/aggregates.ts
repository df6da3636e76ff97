// Group aggregates whose state tells a table's rows, so that a shadow can spare itself work.
import { canResumeBeside } from "../../connectors/history";
import { replacesByKey } from "../../connectors/rewriting";
import { dropsNulls } from "../../plan/meaning/options";
import { writtenColumns } from "../../plan/meaning/sink";
import { knownAs } from "../../plan/meaning/table";
import { partsWhere, type Term } from "../../plan/meaning/term";
import { isSink, isSource, reach, sumsUp, trace, type Traced } from "../../plan/meaning/trace";
import type { Plan } from "../../plan/model";
import type { Deployed } from "../edit";
import { sinksWithOtherKeys } from "./keys";
import { isKeyed, type Sink } from "./sinks";

const goesRowByRow = ({ kind }: Traced): boolean => /^(Calc|Exchange|DropUpdateBefore)$/.test(kind);

/** The nodes of those of which the tables need only each key's latest row, and every insert and delete. */
export function aggregatesToMute(plan: Plan): number[] {
  const muted = trace(plan).filter((aggregate) => {
    if (!keepsEveryRow(aggregate, plan)) return false;
    const below = reach(aggregate, "consumers").slice(1);
    const hasKeysOfItsOwn = (sink: Traced): boolean => {
      const key = primaryKeyOf(sink, plan);
      const isInKey = ({ meaning }: Term): boolean => key.some((column) => column.meaning === meaning);
      return groupingOf(aggregate).every(isInKey) && !key.some((column) => usesResults(column, aggregate));
    };
    const takesLatest = (traced: Traced): boolean =>
      isSink(traced) ? isKeyed(traced) && !traced.states.some(sumsUp) && hasKeysOfItsOwn(traced) : goesRowByRow(traced);
    return below.every(takesLatest) && !filtersResults(below, aggregate);
  });
  return muted.map(({ node }) => node.id);
}

/**
 * The nodes of those whose state gives all the keys that history would give under the running SQL, if there is one for
 * each table that needs them. `older` have written the tables before, and any with the same keys is not run again.
 */
export function aggregatesToResume(
  running: Deployed,
  older: Deployed[],
  next: Plan,
  fromTime: boolean,
): number[] | undefined {
  const nodes = new Set<number>();
  for (const { was, keys } of sinksWithOtherKeys(running.plan, next, fromTime)) {
    const aggregate = aggregateBehind(was, running.plan);
    const uid = lastingUidOf(was, running);
    const hasSameState = (each: Deployed): boolean =>
      sinksWithOtherKeys(each.plan, next, fromTime).every(
        (other) => other.keys !== keys || lastingUidOf(other.was, each) === uid,
      );
    if (aggregate === undefined || uid === undefined || !canResume(aggregate) || !older.every(hasSameState)) {
      return undefined;
    }
    nodes.add(aggregate.node.id);
  }
  return [...nodes];
}

/** Of the aggregate behind the sink, unless it has been reset, or has gone on without the sink. */
function lastingUidOf(sink: Sink, { plan, identity }: Deployed): string | undefined {
  const { uid, history } = identity.operators[aggregateBehind(sink, plan)?.operators[0]?.id ?? ""] ?? {};
  return history?.since !== undefined || identity.tables?.[knownAs(sink.table)]?.interrupted ? undefined : uid;
}

/** The aggregate whose state gives every row that this sink has written from it and not deleted. */
function aggregateBehind(sink: Sink, plan: Plan): Traced | undefined {
  const way: Traced[] = [];
  let [last] = sink.inputs;
  for (; last !== undefined && goesRowByRow(last); [last] = last.inputs) way.push(last);
  if (last === undefined || sink.inputs.length > 1 || !keepsEveryRow(last, plan)) return undefined;
  // A row that no longer passes a filter is only taken back, which some connectors do not take for a delete.
  return filtersResults(way, last) && !replacesByKey(sink.table, false) ? undefined : last;
}

/** Whether a second job can go on from the positions of all the sources that feed it. */
function canResume(aggregate: Traced): boolean {
  const sources = reach(aggregate, "inputs").filter(isSource);
  return sources.every(({ table }) => table !== undefined && !table.bounded && canResumeBeside(table));
}

function keepsEveryRow({ kind, states }: Traced, plan: Plan): boolean {
  // Where a row with a null is dropped, the table keeps the one before it.
  return kind === "GroupAggregate" && !dropsNulls(plan) && states.every(({ ttls }) => ttls?.every((ttl) => ttl === 0));
}

function groupingOf({ output, states: [state] }: Traced): Term[] {
  return output.columns.slice(0, state?.facets.keys?.columns?.length ?? 0);
}

function usesResults(term: Term, aggregate: Traced): boolean {
  const results: Term[] = aggregate.output.columns.slice(groupingOf(aggregate).length);
  return partsWhere(term, (part) => results.includes(part)).length > 0;
}

function filtersResults(nodes: Traced[], aggregate: Traced): boolean {
  return nodes.some(({ applied }) => applied.some((filter) => usesResults(filter, aggregate)));
}

function primaryKeyOf({ inputs, table }: Traced, plan: Plan): Term[] {
  const written = inputs.flatMap(({ output }) => writtenColumns(output.columns, table, plan));
  return written.filter(({ name }) => table?.primaryKey.includes(name));
}
