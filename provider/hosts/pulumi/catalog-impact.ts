// Tells which of a catalog's changes a job meets. A catalog is checked before its jobs, in the same process.
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { SourceText } from "../../planner/protocol";
import type { CatalogEntries } from "../../review/catalog-changes";

const names = z.array(z.object({ database: z.string(), name: z.string() })).default([]);
const usedSchema = z.object({ tables: names, views: names, udfs: names });

const changedIn = new WeakMap<SourceText, Set<string>>();

export function packEntries(entries: CatalogEntries): string {
  return gzipSync(JSON.stringify(entries)).toString("base64");
}

export function unpackEntries(packed: unknown): CatalogEntries | undefined {
  if (typeof packed !== "string") return undefined;
  return JSON.parse(String(gunzipSync(Buffer.from(packed, "base64")))) as CatalogEntries;
}

export function noteChanges(catalog: SourceText, before: CatalogEntries, after: CatalogEntries): void {
  const changed = Object.keys(after).filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
  changedIn.set(catalog, new Set(changed));
}

/** Such as `table ods.orders`. */
export function changedEntriesUsed(catalog: SourceText | undefined, usedCatalog: string | undefined): string[] {
  const changed = catalog && changedIn.get(catalog);
  if (!changed?.size || usedCatalog === undefined) return [];
  const { tables, views, udfs } = usedSchema.parse(JSON.parse(usedCatalog));
  return Object.entries({ table: tables, view: views, function: udfs })
    .flatMap(([kind, entries]) => entries.map(({ database, name }) => `${kind} ${database}.${name}`))
    .filter((key) => changed.has(key));
}
