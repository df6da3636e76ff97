// Everything that a verdict can rest on. docs/state.md has an entry for each code.

/** Before and after, as SQL. */
export interface Change {
  was: string;
  now: string;
}

interface FilterChange extends Change {
  /** Of the conditions' meanings. */
  digest: string;
}

interface OptionEdit {
  key: string;
  was?: string;
  now?: string;
}

/** Why a change that rewriting could otherwise follow cannot be migrated. */
export type Hindrance = "no-savepoint" | "layout" | "retractions" | "not-null" | "replaces" | "is-read";

export interface Facts {
  "meaning-changed": { facet: string } & Partial<Change>;
  "other-data": OptionEdit;
  "input-restarts": { feeder: string; isSource: boolean };
  "input-changed": Change;
  "flink-version": Change & { obstacle: "older" | "raw-values" | "unknown-state" };
  "state-format": Change & { setting: "backend" | "async-state"; isForSt: boolean };
  "max-parallelism": { was: number; now: number; isExceeded: boolean };
  "finished-source": { operator: string };
  "not-migratable": { hindrance: Hindrance; parts: string[] };
  removed: { reason: "no-operator" | "not-written" | "sources-merged" };

  "aggregate-added": { added: string[]; kept: string[] };
  "column-added": { added: string[] };
  "ttl-switched": Change;
  "now-not-null": { column: string };

  rearranged: { facet: string; removed: string[]; derived: string[] };
  refiled: Change;
  "type-widened": Change & { column: string };

  "filter-before-state": FilterChange & { isEarlier: boolean };
  "filter-on-updates": FilterChange;
  "folded-filter": { filter: string };
  "pinned-join-key": FilterChange;
  "read-twice": { inputs: string[] };
  "late-input": { inputs: string[] };
  "unseen-retractions": { feeders: string[]; isAggregate: boolean };
  "finished-input": { sources: string[] };
  "option-ignored": OptionEdit;
  "address-changed": OptionEdit;
  "scan-starts-over": object;
  "stale-rows": FilterChange;
  "key-changed": Change;
  "unmatched-retractions": { columns: string[] };
  "partial-results": { operators: string[]; isUpsert: boolean };
  "partial-columns": { columns: string[] };
  "writer-changed": Partial<Change>;
  "table-moved": Change;

  starts: { from?: string; misses: string[] };
  "new-table": object;
  "off-upstream": { operators: string[] };
  "filter-from-deploy": Change & { stillJoins: boolean };
  "more-input": OptionEdit;
  "setting-changed": Change & { setting: "start" | "watermark" | "ttl" | "backend" | "flink" };
}

export type Code = keyof Facts;
export type Cause = { [C in Code]: { code: C } & Facts[C] }[Code];

/**
 * `loss`: the state cannot go on. `partial`: it can be rewritten, and something in it starts at the deploy.
 * `exact`: it can be rewritten, and nothing shows. `off`: it can go on, and a table may be wrong. `note`: all is well.
 */
export type Weight = "loss" | "partial" | "exact" | "off" | "note";

export const WEIGHTS: Record<Code, Weight> = {
  "meaning-changed": "loss",
  "other-data": "loss",
  "input-restarts": "loss",
  "input-changed": "loss",
  "flink-version": "loss",
  "state-format": "loss",
  "max-parallelism": "loss",
  "finished-source": "loss",
  "not-migratable": "loss",
  removed: "loss",
  "aggregate-added": "partial",
  "column-added": "partial",
  "ttl-switched": "partial",
  "now-not-null": "partial",
  rearranged: "exact",
  refiled: "exact",
  "type-widened": "exact",
  "filter-before-state": "off",
  "filter-on-updates": "off",
  "folded-filter": "off",
  "pinned-join-key": "off",
  "read-twice": "off",
  "late-input": "off",
  "unseen-retractions": "off",
  "finished-input": "off",
  "option-ignored": "off",
  "address-changed": "off",
  "scan-starts-over": "off",
  "stale-rows": "off",
  "key-changed": "off",
  "unmatched-retractions": "off",
  "partial-results": "off",
  "partial-columns": "off",
  "writer-changed": "off",
  "table-moved": "off",
  starts: "note",
  "new-table": "note",
  "off-upstream": "note",
  "filter-from-deploy": "note",
  "more-input": "note",
  "setting-changed": "note",
};

export function weighing(causes: Cause[], ...weights: Weight[]): Cause[] {
  return causes.filter(({ code }) => weights.includes(WEIGHTS[code]));
}

/** Those that need approval. */
export function objections(causes: Cause[]): Cause[] {
  return weighing(causes, "loss", "partial", "off");
}

export function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
