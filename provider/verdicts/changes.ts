// How two terms, or two sets of filters, differ.
import { digestOfValue } from "../digest";
import type { Filter } from "../plan/meaning/stream";
import type { Term } from "../plan/meaning/term";
import type { Change } from "./causes";

/** In the user's words if those differ, and else with the details that do. */
export function changeOf(before: Term[], after: Term[], separator = " AND "): Change {
  const write = (terms: Term[], form: "text" | "detail"): string =>
    [...new Set(terms.map((item) => item[form]))].join(separator) || "none";
  const form = write(before, "text") === write(after, "text") ? "detail" : "text";
  return { was: write(before, form), now: write(after, form) };
}

/** Order and repetition do not count. */
export function missingFrom<T extends Term>(others: Term[], terms: T[]): T[] {
  const known = new Set(others.map(({ meaning }) => meaning));
  return terms.filter(({ meaning }) => !known.has(meaning));
}

export function differ(before: Term[], after: Term[]): boolean {
  return missingFrom(before, after).length + missingFrom(after, before).length > 0;
}

export interface FilterEdit {
  added: Filter[];
  facts: Change & { digest: string };
}

/** Of the filters on updating rows, or of those on rows that are only inserted. */
export function filterEdit(before: Filter[], after: Filter[], retracting: boolean): FilterEdit | undefined {
  // A partition that has appeared since the last deploy is no edit, and a source reads it from its beginning.
  const hasGrown = (was: Filter, now: Filter): boolean =>
    was.partitions?.every((partition) => now.partitions?.includes(partition)) ?? false;
  const isOfKind = (filter: Filter): boolean => filter.retracting === retracting;
  const added = missingFrom(before, after).filter((now) => isOfKind(now) && !before.some((was) => hasGrown(was, now)));
  const removed = missingFrom(after, before).filter((was) => isOfKind(was) && !after.some((now) => hasGrown(was, now)));
  if (added.length + removed.length === 0) return undefined;
  const digest = digestOfValue([added, removed].map((filters) => filters.map(({ meaning }) => meaning).sort()));
  return { added, facts: { ...changeOf(before.filter(isOfKind), after.filter(isOfKind)), digest } };
}
