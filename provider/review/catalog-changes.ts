export type CatalogEntries = Record<string, Record<string, string>>;

/** One line for each table, view or function that came or went, and for each field of one that changed. */
export function catalogChanges(before: CatalogEntries, after: CatalogEntries): string[] {
  return keysOfBoth(before, after).flatMap((entry) => {
    const [was, is] = [before[entry], after[entry]];
    if (was === undefined || is === undefined) return `${is ? "+" : "-"} ${entry}`;
    return keysOfBoth(was, is).flatMap((field) => {
      if (was[field] === is[field]) return [];
      if (was[field] === undefined) return `~ ${entry}: + ${field}: ${is[field]}`;
      if (is[field] === undefined) return `~ ${entry}: - ${field}`;
      return `~ ${entry}: ${field}: ${was[field]} => ${is[field]}`;
    });
  });
}

function keysOfBoth(first: object, second: object): string[] {
  return [...new Set([...Object.keys(first), ...Object.keys(second)])];
}
