// Compares the state of two nodes that continue each other, leaving aside what happens to their neighbours.
import { contrast, excerpt } from "../plan/long-text";
import { startOf } from "../plan/meaning/connector";
import { durationText, isOn } from "../plan/meaning/options";
import type { Facet, Filter } from "../plan/meaning/stream";
import type { Term } from "../plan/meaning/term";
import { reach, type Holding, type Traced } from "../plan/meaning/trace";
import type { Plan } from "../plan/model";

export interface Side {
  plan: Plan;
  traced: Traced;
  state: Holding;
}

/** `visible` changes show in the SQL of this very node. `deep` ones lie in how its inputs are computed or read. */
export function changesOfMeaning(old: Side, fresh: Side): { visible: string[]; deep: string[] } {
  const facetsOf = ({ state, traced }: Side): Holding["facets"] =>
    state.nature === "keyed" ? { ...state.facets, rows: traced.arriving.rows } : state.facets;
  const [before, after] = [facetsOf(old), facetsOf(fresh)];
  const changed = [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((name) => ({ name, was: before[name], now: after[name] }))
    .filter(({ was, now }) => !agree(was, now));
  const visible = changed.filter(({ name, was, now }) => name !== "rows" && was && now && was.text !== now.text);
  return {
    visible: visible.map(describeChange),
    deep: changed.map(describeChange),
  };
}

function agree(was: Facet | undefined, now: Facet | undefined): boolean {
  return was?.meaning === now?.meaning || (was?.anyOf?.some((item) => now?.anyOf?.includes(item)) ?? false);
}

function describeChange({ was, now }: { was?: Term; now?: Term }): string {
  if (was === undefined || now === undefined) return excerpt(was ? `no longer ${was.text}` : `now ${now?.text}`);
  if (was.text !== now.text) return wasAndNow(was.text, now.text);
  if (was.detail !== now.detail) return wasAndNow(was.detail, now.detail);
  return `what "${excerpt(now.text)}" stands for has changed upstream`;
}

function wasAndNow(before: string, after: string): string {
  const [was, now] = contrast(before, after);
  return `was ${was}, now ${now}`;
}

/** What Flink itself could not restore, though the state would mean the same. */
export function obstacleToRestore(old: Side, fresh: Side, backendChangeable: boolean): string | undefined {
  const [from, to] = [releaseOf(old.plan), releaseOf(fresh.plan)];
  const versions = `Flink ${old.plan.flinkVersion} to ${fresh.plan.flinkVersion}`;
  if (to < from) return `state cannot go back from ${versions}`;
  const { nature } = fresh.state;
  if (nature === "opaque" && from !== to) return `its state is not known to carry over from ${versions}`;
  if (nature !== "keyed" && nature !== "opaque") return undefined;
  if (from < 2 * minorsPerMajor && to >= 2 * minorsPerMajor && usesKryo(fresh)) {
    return `it stores RAW values, whose Kryo format changed from ${versions}`;
  }
  const backends = [backendOf(old.plan), backendOf(fresh.plan)];
  if (backends[0] !== backends[1]) {
    const change = `the state backend was ${backends[0]}, now ${backends[1]}`;
    if (backends.includes("forst")) return `${change}, and ForSt shares no snapshot format with the others`;
    if (!backendChangeable) return `${change}, and only a canonical savepoint can move between backends`;
  }
  const isAsync = ({ plan }: Side): boolean => isOn(plan, "table.exec.async-state.enabled", false);
  if (isAsync(old) !== isAsync(fresh)) return "table.exec.async-state.enabled changed, and with it the kind of state";
  const hasTtl = ({ state }: Side): string => (state.ttls ?? []).map((ttl) => ttl > 0).join();
  if (hasTtl(old) !== hasTtl(fresh) && to < 2 * minorsPerMajor + 2) {
    return `${ttlChange(old, fresh)}, and Flink before 2.2 cannot turn a TTL on or off for existing state`;
  }
  return undefined;
}

const minorsPerMajor = 1000;

function releaseOf({ flinkVersion }: Plan): number {
  const [major = 0, minor = 0] = flinkVersion.split(".").map((part) => parseInt(part, 10));
  return major * minorsPerMajor + minor;
}

function backendOf({ config }: Plan): string {
  const name = config["state.backend.type"]?.toLowerCase() ?? "the cluster's";
  return /rocksdb|forst|hashmap/.exec(name)?.[0] ?? name;
}

function usesKryo({ plan, traced }: Side): boolean {
  const columns = traced.inputs.flatMap(({ output }) => (output.firstPhase?.input ?? output).columns);
  const calls = JSON.stringify(traced.node.spec).toLowerCase();
  const accumulators = plan.functions.filter(({ name }) => calls.includes(name.toLowerCase()));
  return [...columns.map(({ type }) => type), ...accumulators.map(({ accumulatorType }) => accumulatorType ?? "")].some(
    (type) => /\bRAW\b/.test(type),
  );
}

function ttlChange(old: Side, fresh: Side): string | undefined {
  const [was, now] = [old, fresh].map(({ state }) =>
    [...new Set((state.ttls ?? []).map((ttl) => (ttl === 0 ? "none" : durationText(ttl))))].join(" and "),
  );
  return old.state.ttls?.join() === fresh.state.ttls?.join() ? undefined : `its TTL was ${was}, now ${now}`;
}

/** A change of filters that leaves the state wrong, not merely with another history. */
export function harmfulFilterChange(old: Side, fresh: Side): string | undefined {
  const retracting = ({ traced }: Side): Filter[] => traced.arriving.filters.filter((filter) => filter.retracting);
  const unbalanced = termsChange(retracting(old), retracting(fresh));
  if (unbalanced !== undefined) {
    return `the filter on its updating input ${unbalanced}, so retractions would not match the rows that it holds`;
  }
  return foldedFilter(old, fresh);
}

/**
 * The planner simplifies what follows a filter by what the filter says: after `WHERE g = 'x'` it stores no `g`, and
 * writes 'x!' for `CONCAT(g, '!')`. Rows stored under another filter would come out as if they had met this one.
 * A plan does not show whether a value was simplified or edited, so both count.
 */
function foldedFilter(old: Side, fresh: Side): string | undefined {
  const before = new Set(old.traced.arriving.filters.map(({ meaning }) => meaning));
  // An aggregate gives out no stored rows, so only a key that became a constant can mislead.
  const isAggregate = "calls" in fresh.state.facets;
  const added = fresh.traced.arriving.filters.filter(
    ({ meaning, pins }) => !before.has(meaning) && (pins || !isAggregate),
  );
  if (added.length === 0) return undefined;

  const calcsAfter = ({ traced }: Side): Traced[] =>
    reach(traced, "consumers").filter(({ kind }) => /Calc$/.test(kind));
  const workOf = ({ output, applied }: Traced): string =>
    [...output.columns, ...applied].map(({ meaning }) => meaning).join();
  const known = new Set(calcsAfter(old).map(workOf));
  if (calcsAfter(fresh).every((calc) => known.has(workOf(calc)))) return undefined;
  return (
    `what is computed from it changes along with its filter, so what it has stored may come out as if ` +
    `${excerpt(added.map(({ text }) => text).join(" AND "))} held for all of it. If those are two edits, deploy one at a time`
  );
}

/** Such as `was a > 0, now a > 1`. Order and repetition do not count. */
export function termsChange(before: Term[], after: Term[]): string | undefined {
  const meanings = (terms: Term[]): string => [...new Set(terms.map(({ meaning }) => meaning))].sort().join();
  if (meanings(before) === meanings(after)) return undefined;
  const write = (terms: Term[], form: "text" | "detail"): string =>
    [...new Set(terms.map((item) => item[form]))].join(" AND ") || "none";
  const form = write(before, "text") === write(after, "text") ? "detail" : "text";
  return wasAndNow(write(before, form), write(after, form));
}

/** What a reviewer should know of state that is kept. */
export function notesOnKept(old: Side, fresh: Side): string[] {
  const { nature, eventTime } = fresh.state;
  const notes: (string | false | undefined)[] = [];
  if (nature === "positions" && old.traced.table && fresh.traced.table) {
    const [was, now] = [startOf(old.traced.table), startOf(fresh.traced.table)];
    notes.push(
      was !== now && `its start was ${was}, now ${now}; a restore ignores that and goes on from its positions`,
    );
  }
  if (nature === "keyed") {
    const watermark = termsChange(old.traced.arriving.watermarks, fresh.traced.arriving.watermarks);
    const [was, now] = [backendOf(old.plan), backendOf(fresh.plan)];
    notes.push(
      eventTime && watermark && `the watermark ${watermark}; rows already dropped as late stay dropped`,
      ttlChange(old, fresh),
      was !== now && `the state backend was ${was}, now ${now}`,
    );
  }
  const { flinkVersion } = fresh.plan;
  notes.push(
    releaseOf(old.plan) !== releaseOf(fresh.plan) && `moves from Flink ${old.plan.flinkVersion} to ${flinkVersion}`,
  );
  return notes.filter((note) => typeof note === "string");
}
