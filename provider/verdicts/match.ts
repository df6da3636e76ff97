// Finds, for each node of a new plan, the node of the old plan that it continues.
import { optionChanges } from "../connectors";
import { isSink, isSource, remembers, trace, type Traced } from "../plan/meaning/trace";
import type { Operator, Plan } from "../plan/model";

/** From a new node to its old one. */
export type Matching = Map<Traced, Traced>;

/** Between look-alikes: those that feed the same consumers, or those behind the same filters. */
export type Preference = "consumers" | "filters";

interface Profile {
  traced: Traced;
  /** Sharing one of these makes two nodes of a kind candidates. */
  ties: Set<string>;
  sinks: Set<string>;
  /** The state that it feeds directly, and on which side. */
  feeds: Set<string>;
  sources: Set<string>;
  filters: string;
}

export function matchNodes(previous: Plan, next: Plan, preference: Preference = "consumers"): Matching {
  const byTie = new Map<string, Profile[]>();
  for (const old of profilesOf(previous)) {
    for (const tie of old.ties) byTie.set(tie, [...(byTie.get(tie) ?? []), old]);
  }
  const pairs = profilesOf(next).flatMap((fresh) => {
    const candidates = new Set([...fresh.ties].flatMap((tie) => byTie.get(tie) ?? []));
    return [...candidates].map((old) => ({ old, fresh, score: likeness(old, fresh, preference) }));
  });
  // The sort is stable, so equals pair up in the order of the plans.
  pairs.sort((a, b) => a.score.map((points, index) => (b.score[index] ?? 0) - points).find((gap) => gap !== 0) ?? 0);
  const matching: Matching = new Map();
  const taken = new Set<Traced>();
  for (const { old, fresh } of pairs) {
    if (matching.has(fresh.traced) || taken.has(old.traced)) continue;
    matching.set(fresh.traced, old.traced);
    taken.add(old.traced);
  }
  return matching;
}

/** From the id of a new operator to its old one. */
export function matchOperators(matching: Matching): Map<string, Operator> {
  const operators = new Map<string, Operator>();
  for (const [fresh, old] of matching) {
    // With mini-batch, `group-aggregate` becomes `global-group-aggregate`.
    const part = ({ role }: Operator): string => role.replace(/^global-/, "");
    for (const operator of fresh.operators) {
      const before = old.operators.find((candidate) => part(candidate) === part(operator));
      if (before !== undefined) operators.set(operator.id, before);
    }
  }
  return operators;
}

function likeness(old: Profile, fresh: Profile, preference: Preference): number[] {
  const same = (value: (profile: Profile) => unknown): number => Number(value(old) === value(fresh));
  const place = [overlap(old.sinks, fresh.sinks), overlap(old.feeds, fresh.feeds)];
  const filters = same((profile) => profile.filters);
  const fingerprint = same(({ traced }) => traced.fingerprint);
  // A node without state has nothing to keep but its place.
  const keyed = same(({ traced }) => traced.states[0]?.facets.keys?.meaning);
  const first =
    fresh.traced.states.length > 0
      ? [fingerprint, keyed * Math.ceil(place[0] ?? 0)]
      : [Math.ceil(place[0] ?? 0), fingerprint];
  // Two clusters may each have a topic of this name, and a mask may hide how two paths differ.
  const [was, now] = [old.traced.table, fresh.traced.table];
  const isSameData = !was || !now || optionChanges(was, now).every(({ effect }) => effect === "start");
  return [
    ...first,
    Number(isSameData),
    ...(preference === "filters" ? [filters, ...place] : [...place, filters]),
    same(({ traced }) => traced.subject),
    overlap(old.sources, fresh.sources),
    same(({ traced }) => traced.inputs[0]?.fingerprint),
    same(({ traced }) => traced.consumers[0]?.kind),
    same(({ traced }) => traced.inputs[0]?.kind),
  ];
}

function overlap(a: Set<string>, b: Set<string>): number {
  const shared = [...a].filter((item) => b.has(item)).length;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}

function profilesOf(plan: Plan): Profile[] {
  const profiles = new Map<Traced, Profile>();
  const gather = (nodes: Traced[], items: (profile: Profile) => Iterable<string>): Set<string> =>
    new Set(nodes.flatMap((node) => profiles.get(node) ?? []).flatMap((profile) => [...items(profile)]));
  for (const traced of trace(plan)) {
    const sources = isSource(traced) ? new Set([traced.fingerprint]) : gather(traced.inputs, (input) => input.sources);
    const filters = [...traced.arriving.filters, ...traced.applied].map((filter) => filter.meaning).sort();
    profiles.set(traced, {
      traced,
      ties: new Set(),
      sinks: new Set(),
      feeds: new Set(),
      sources,
      filters: filters.join(),
    });
  }
  for (const profile of [...profiles.values()].reverse()) {
    const { traced } = profile;
    profile.sinks = isSink(traced)
      ? new Set([traced.fingerprint, `table ${traced.subject}`])
      : gather(traced.consumers, (consumer) => consumer.sinks);
    profile.feeds = gather(traced.consumers, ({ traced: consumer, feeds }) =>
      remembers(consumer) ? [`${consumer.fingerprint} ${consumer.inputs.indexOf(traced)}`] : feeds,
    );
    const ties = [traced.fingerprint, ...profile.sinks];
    if (traced.table !== undefined) ties.push(`table ${traced.table.path.join(".")}`);
    profile.ties = new Set(ties.map((tie) => `${traced.kind} ${tie}`));
  }
  return [...profiles.values()].filter(({ traced }) => traced.operators.length > 0);
}
