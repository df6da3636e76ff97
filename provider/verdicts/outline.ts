// A plan as a reviewer reads it: a few lines for each operator, under a label that edits do not renumber.
import { compareState } from "./compare";
import type { Identity } from "../plan/identity";
import { contrast, inLines } from "../plan/long-text";
import { durationText } from "../plan/meaning/options";
import { summaryOf } from "../plan/meaning/summary";
import { optionsText } from "../plan/meaning/table";
import { trace, type Traced } from "../plan/meaning/trace";
import type { Operator, Plan } from "../plan/model";
import { formatSlotSize } from "../plan/totals";

/** A field is absent where it has nothing to say. */
export type OutlineEntry = {
  does?: string;
  where?: string;
  /** The table's options. */
  with?: string;
  from?: string;
  parallelism: number;
  maxParallelism?: number;
  chaining?: string;
  slot?: string;
  ttl?: string;
};
export type Outline = Record<string, OutlineEntry>;

export function outlineOf(plan: Plan, identity: Identity): Outline {
  const labelOf = (id: string): string => identity.operators[id]?.label ?? id;
  return Object.fromEntries(
    trace(plan).flatMap((traced) =>
      traced.operators.map((operator) => [labelOf(operator.id), entryOf(traced, operator, plan, labelOf)]),
    ),
  );
}

function entryOf(traced: Traced, operator: Operator, plan: Plan, labelOf: (id: string) => string): OutlineEntry {
  const { table, states } = traced;
  const isMain = !labelOf(operator.id).includes(`: ${operator.role}`);
  const ttls = states.find((state) => state.operators.includes(operator))?.ttls ?? [];
  const inputs = operator.inputs.map(({ id, partitioning }) =>
    /^forward$/i.test(partitioning) ? labelOf(id) : `${labelOf(id)} (${partitioning.toLowerCase()})`,
  );
  const isShown = (key: string): boolean => !/^(connector|path|topic)$/.test(key);
  const options = table && optionsText(table, isShown);
  // A source has nothing before it to chain to.
  const usualChaining = operator.inputs.length === 0 ? ["ALWAYS", "HEAD"] : ["ALWAYS"];
  const summary = isMain ? summaryOf(traced, plan) : undefined;
  const details = {
    does: summary && inLines(summary.does),
    where: summary?.where && inLines(summary.where),
    with: isMain && options ? inLines(options) : undefined,
    from: inputs.join(", "),
    maxParallelism: operator.maxParallelism,
    chaining: usualChaining.includes(operator.chainStrategy) ? undefined : operator.chainStrategy,
    slot: operator.slotSize && formatSlotSize(operator.slotSize),
    ttl: ttls.some((ttl) => ttl > 0) ? [...new Set(ttls.map(durationText))].join(", ") : undefined,
  };
  const present = Object.entries(details).filter(([, value]) => value !== undefined && value !== "");
  return { ...Object.fromEntries(present), parallelism: operator.parallelism };
}

export type Change = "added" | "removed" | "changed" | "same";

export interface OperatorDiff {
  /** Unique in the diff. */
  label: string;
  change: Change;
  before?: OutlineEntry;
  after?: OutlineEntry;
  /** Such as `parallelism: 2 => 4`. */
  changes: string[];
}

export interface PlanDiff {
  /** Those of the new plan, inputs first, and then the removed ones. */
  operators: OperatorDiff[];
  /** Between labels. */
  edges: { from: string; to: string; partitioning: string; change: Exclude<Change, "changed"> }[];
}

/** A plan, with its identity if it is deployed. */
export type Versioned = Plan | { plan: Plan; identity: Identity };

/** Without `previous`, every operator is added. */
export function diffPlans(previous: Versioned | undefined, next: Versioned): PlanDiff {
  const old = previous && withIdentity(previous, undefined, 1);
  const fresh = withIdentity(next, old, 2);
  // An operator whose label changed is still one operator, so the old plan is shown under the new labels.
  const labels = new Map(Object.values(fresh.identity.operators).map(({ origin, label }) => [origin, label]));
  const relabelled = Object.entries(old?.identity.operators ?? {}).map(
    ([id, operator]) => [id, { ...operator, label: labels.get(operator.origin) ?? operator.label }] as const,
  );
  const oldIdentity = { ...fresh.identity, operators: Object.fromEntries(relabelled) };
  const before = old ? outlineOf(old.plan, oldIdentity) : {};
  const after = outlineOf(fresh.plan, fresh.identity);
  const operators = Object.keys({ ...after, ...before }).map((label) => diffOf(label, before[label], after[label]));

  const oldEdges = old ? edgesOf(old.plan, oldIdentity) : new Map<string, Edge>();
  const newEdges = edgesOf(fresh.plan, fresh.identity);
  const edges = [...new Map([...oldEdges, ...newEdges])].map(([key, edge]): PlanDiff["edges"][number] => ({
    ...edge,
    change: !oldEdges.has(key) ? "added" : newEdges.has(key) ? "same" : "removed",
  }));
  return { operators, edges };
}

type Identified = Exclude<Versioned, Plan>;
type Edge = Omit<PlanDiff["edges"][number], "change">;

function withIdentity(version: Versioned, previous: Identified | undefined, step: number): Identified {
  if ("identity" in version) return version;
  // Deploys count upwards, so these generations are nobody's.
  return { plan: version, identity: compareState(previous, version, { generation: -step }).identity };
}

function edgesOf(plan: Plan, { operators }: Identity): Map<string, Edge> {
  const labelOf = (id: string): string => operators[id]?.label ?? id;
  const edges = plan.operators.flatMap((operator) =>
    operator.inputs.map(({ id, partitioning }) => ({ from: labelOf(id), to: labelOf(operator.id), partitioning })),
  );
  return new Map(edges.map((edge) => [JSON.stringify([edge.from, edge.to]), edge]));
}

function diffOf(label: string, before: OutlineEntry | undefined, after: OutlineEntry | undefined): OperatorDiff {
  if (before === undefined) return { label, change: "added", after, changes: [] };
  if (after === undefined) return { label, change: "removed", before, changes: [] };
  const changes = (Object.keys({ ...after, ...before }) as (keyof OutlineEntry)[])
    .filter((field) => before[field] !== after[field])
    .map((field) => {
      const shown = (entry: OutlineEntry): string => String(entry[field] ?? (field === "where" ? "none" : "default"));
      return `${field}: ${contrast(shown(before), shown(after)).join(" => ")}`;
    });
  return { label, change: changes.length > 0 ? "changed" : "same", before, after, changes };
}

const signs = { added: "+", removed: "-", changed: "~" };

/** Only what differs. */
export function formatPlanDiff({ operators }: PlanDiff): string[] {
  return operators.flatMap(({ label, change, after, changes }) => {
    if (change === "same") return [];
    const fields =
      change === "added" ? Object.entries(after ?? {}).map(([field, value]) => `${field}: ${value}`) : changes;
    return [`${signs[change]} ${label}`, ...fields.map((field) => `    ${field.replaceAll("\n", "\n      ")}`)];
  });
}
