// Whether two pieces of state mean the same, and if they differ only in ways that rewriting can follow, how.
import { isNullable, nullable, widens } from "../../plan/meaning/row-type";
import type { Aggregates, Call, Column, Facet, StoredInput } from "../../plan/meaning/stream";
import { partsWhere, type Term } from "../../plan/meaning/term";
import type { Addition, Additions, Marking } from "../additions";
import { distinct, type Cause, type Hindrance } from "../causes";
import { changeOf } from "../changes";
import type { Side } from "../edit";
import type { ColumnSource, StateMapping } from "../migrations";

/** For each call or stored column of a facet, the index of the old one that it continues. */
export type Origins = (number | undefined)[];

export class MeaningChange {
  readonly causes: Cause[] = [];
  readonly mapping: StateMapping = {};
  /** By facet. */
  readonly origins = new Map<string, Origins>();
  /** The new calls and columns that have no past. */
  readonly added = new Map<Term, Marking>();
  /** The new terms whose stored values go on. */
  readonly continued: Term[] = [];

  constructor(
    old: Side,
    private readonly fresh: Side,
    private readonly upstream: Additions,
  ) {
    const [before, after] = [facetsOf(old), facetsOf(fresh)];
    for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const [was, now] = [before[name], after[name]];
      if (was?.aggregates && now?.aggregates) this.compareCalls(name, was, now, was.aggregates, now.aggregates);
      else if (was?.rowsOf && now?.rowsOf) this.compareRows(name, was, now, now.rowsOf);
      else if (was?.isLayout && now?.isLayout && was.meaning !== now.meaning)
        this.causes.push({ code: "refiled", ...changeOf([was], [now]) });
      else if (was?.meaning !== now?.meaning) this.differs(name, was, now);
      else if (was && now) this.compareKeys(name, was, now);
    }
    const read = fresh.traced.applied.flatMap((filter) => partsWhere(filter, (part) => this.added.has(part)));
    if (read.length > 0) this.hinder("is-read", read);
  }

  private compareKeys(name: string, was: Facet, now: Facet): void {
    this.continued.push(now);
    now.columns?.forEach((column, index) => this.compareTypes(name, column, was.columns?.[index]?.type, column.type));
  }

  private compareCalls(name: string, was: Facet, now: Facet, old: Aggregates, fresh: Aggregates): void {
    const origins = originsOf(old.calls, fresh.calls);
    fresh.calls.forEach(({ continues }, index) => {
      const earlier = old.calls.findIndex(({ meaning }, at) => meaning === continues && !origins.includes(at));
      if (earlier >= 0) origins[index] ??= earlier;
    });
    const isDerived = (call: Call): boolean =>
      call.isRowCount && (old.countsRows || old.calls.some((each) => each.isRowCount));
    const without = fresh.calls.filter((_, index) => origins[index] === undefined);
    const added = without.filter((call) => !isDerived(call));
    const kept = fresh.calls.filter((call) => !added.includes(call));
    if (added.length > 0 && kept.length === 0 && old.calls.length > 0) return this.differs(name, was, now);

    fresh.calls.forEach((call, index) => {
      const before = old.calls[origins[index] ?? -1];
      if (before === undefined) return;
      if (before.retracts !== call.retracts && old.retracting === fresh.retracting) this.hinder("layout", [call]);
      call.types.forEach((type, at) => this.compareTypes(name, call, before.types[at], type));
    });
    this.mapping.calls = origins.map((origin) => origin ?? null);
    this.arrange(name, old.calls, fresh.calls, origins, without.filter(isDerived));
    if (added.length === 0) return;
    for (const call of added) this.added.set(call, { additions: [this.addition()], retracted: call.initial });
    this.causes.push({ code: "aggregate-added", added: textsOf(added), kept: textsOf(kept) });
    if (fresh.retracting) this.hinder("retractions", added);
    // An open window fires whether or not it gets another row.
    const rowless = this.fresh.traced.kind.endsWith("WindowAggregate") ? added.filter(({ needsRow }) => needsRow) : [];
    if (rowless.length > 0) this.hinder("not-null", rowless);
  }

  private compareRows(
    name: string,
    was: Facet,
    now: Facet,
    { side, finding, padded, mirrorsTable }: StoredInput,
  ): void {
    const [old, fresh] = [was.columns ?? [], now.columns ?? []];
    const origins = originsOf(old, fresh);
    fresh.forEach(({ name, type }, index) => {
      const namesake = old.findIndex((column) => column.name === name && widens(column.type, type));
      if (mirrorsTable && namesake >= 0 && !origins.includes(namesake)) origins[index] ??= namesake;
    });
    const { updating = false } = this.fresh.traced.inputs[side]?.output ?? {};
    const sources = fresh.map((column, index): ColumnSource => {
      const from = origins[index];
      if (from !== undefined) {
        this.compareTypes(name, column, old[from]?.type, column.type);
        return { from };
      }
      // Stored rows have to hold what their retractions will carry.
      const { retracted, additions } = this.upstream.of(column);
      const fill = retracted ?? null;
      const isUnknown = updating && retracted === undefined;
      if (isUnknown && finding === "row") this.hinder("retractions", [column]);
      else if (fill === null && !isNullable(column.type)) this.hinder("not-null", [column]);
      const retractsTrueValue = isUnknown && finding === "key";
      const isSteady = !retractsTrueValue && (fill === null || !padded);
      const marking = { retracted: isSteady ? fill : undefined, retractsTrueValue };
      this.added.set(column, { additions: [...additions, this.addition()], ...marking });
      return { fill };
    });
    (this.mapping.inputs ??= [])[side] = sources;
    this.arrange(name, old, fresh, origins, []);
    const added = fresh.filter((_, index) => origins[index] === undefined);
    if (added.length > 0) this.causes.push({ code: "column-added", added: textsOf(added) });
  }

  private arrange(facet: string, old: Term[], fresh: Term[], origins: Origins, derived: Term[]): void {
    this.origins.set(facet, origins);
    this.continued.push(...fresh.filter((_, index) => origins[index] !== undefined));
    const removed = old.filter((_, index) => !origins.includes(index));
    const order = origins.filter((origin) => origin !== undefined);
    if (removed.length + derived.length > 0 || order.some((origin, index) => origin !== index)) {
      this.causes.push({ code: "rearranged", facet, removed: textsOf(removed), derived: textsOf(derived) });
    }
  }

  private compareTypes(facet: string, { text }: Term, was: string | undefined, now: string): void {
    if (was === undefined || was === now) return;
    const cause: Cause = widens(was, now)
      ? { code: "type-widened", column: text, was, now }
      : widens(was, nullable(now))
        ? { code: "now-not-null", column: text }
        : { code: "meaning-changed", facet, was: `${text} ${was}`, now: `${text} ${now}` };
    this.causes.push(cause);
  }

  private differs(facet: string, was: Facet | undefined, now: Facet | undefined): void {
    const change = was && now ? changeOf([was], [now]) : { was: was?.text, now: now?.text };
    this.causes.push({ code: "meaning-changed", facet, ...change });
  }

  private hinder(hindrance: Hindrance, parts: Term[]): void {
    const known = this.causes.find((cause) => cause.code === "not-migratable" && cause.hindrance === hindrance);
    if (known?.code === "not-migratable") known.parts.push(...textsOf(parts));
    else this.causes.push({ code: "not-migratable", hindrance, parts: textsOf(parts) });
  }

  private addition(): Addition {
    return { owner: this.fresh.state, isEarlier: false };
  }
}

function facetsOf({ state, traced }: Side): Record<string, Facet | undefined> {
  return state.nature === "keyed" ? { ...state.facets, rows: traced.arriving.rows } : state.facets;
}

/** The calls or the stored columns of a facet. */
export function partsOf(facet: Facet | undefined): (Call | Column)[] {
  return facet?.aggregates?.calls ?? facet?.columns ?? [];
}

/** A value may be stored twice, so one that has not moved comes first. */
function originsOf(old: Term[], fresh: Term[]): Origins {
  return fresh.map(({ meaning }, index) => {
    const origin = old[index]?.meaning === meaning ? index : old.findIndex((each) => each.meaning === meaning);
    return origin < 0 ? undefined : origin;
  });
}

function textsOf(terms: Term[]): string[] {
  return distinct(terms.map(({ text }) => text));
}
