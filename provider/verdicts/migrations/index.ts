// Turns a mapping of calls and columns into what the jar needs to rewrite an operator's state.
import { isOn } from "../../plan/meaning/options";
import { physicalColumns } from "../../plan/meaning/table";
import type { Side } from "../edit";
import { aggregateMigration } from "./aggregates";
import type { Migration, StateMapping } from "./migration";
import { rowMappings } from "./rows";

export type { ColumnSource, Migration, StateMapping } from "./migration";

const aggregateKinds = [
  "GroupAggregate",
  "IncrementalGroupAggregate",
  "WindowAggregate",
  "GroupWindowAggregate",
  "OverAggregate",
];

const rowKinds = [
  "Join",
  "IntervalJoin",
  "TemporalJoin",
  "WindowJoin",
  "Rank",
  "Limit",
  "SortLimit",
  "WindowRank",
  "Deduplicate",
  "WindowDeduplicate",
  "ChangelogNormalize",
  "TemporalSort",
  "WindowTableFunction",
  "Sink",
];

/** Undefined if the jar cannot rewrite this state, so that it is never offered. */
export function migrationOf(old: Side, fresh: Side, mapping: StateMapping): Migration | undefined {
  if (old.traced.kind !== fresh.traced.kind || !isRewritable(old) || !isRewritable(fresh)) return undefined;
  const inputs = rowMappings(old, fresh, mapping.inputs);
  if (inputs === undefined) return undefined;
  const ttls = fresh.traced.inputs.map((_, input) => ({
    was: old.state.ttls?.[input] ?? 0,
    now: fresh.state.ttls?.[input] ?? 0,
  }));
  if (!aggregateKinds.includes(fresh.traced.kind)) return { inputs, ttls };
  const aggregates = aggregateMigration(old, fresh, mapping);
  return aggregates && { inputs, aggregates, ttls };
}

function isRewritable({ plan, traced, state }: Side): boolean {
  if (state.nature !== "keyed" || isOn(plan, "table.exec.async-state.enabled", false)) return false;
  // OVER gives updates where it is not ordered by time, and then keeps accumulators for every row.
  if (traced.kind === "OverAggregate") return !traced.output.updating;
  if (traced.kind === "Sink") {
    // Flink's serializer leaves out metadata columns, though the stored rows have them.
    const isWhole = physicalColumns(traced.table).length === traced.inputs[0]?.output.columns.length;
    return isWhole && (traced.node.spec.upsertMaterializeStrategy ?? "LEGACY") === "LEGACY";
  }
  return aggregateKinds.includes(traced.kind) || rowKinds.includes(traced.kind);
}
