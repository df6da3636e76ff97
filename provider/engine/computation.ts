// Whether a bounded job would write other rows than it did. Secrets, the stack's options and sizing are no part of that.
import { isDeepStrictEqual } from "node:util";
import { datasetsOfTable, isTuning, sameDataset } from "../connectors";
import { digestOfValue } from "../digest";
import type { Plan, TableUse } from "../plan/model";
import type { Manifest } from "../planner/manifest";

export interface Computation {
  plan: Plan;
  inputs: Pick<Manifest, "script" | "catalog" | "variables">;
  jars: { digest: string }[];
}

// Options that choose how a result is computed, and not which.
const TUNING = /^table\.(optimizer\.|exec\.(resource|mini-batch|spill-compression|sort|async-lookup)\.)/;

export function computesTheSame(was: Computation, now: Computation): boolean {
  const same = (part: (computation: Computation) => unknown): boolean => isDeepStrictEqual(part(was), part(now));
  // A streaming plan also follows options and the version of Flink, so equal statements count as well.
  const hasSameQuery =
    (same(({ plan }) => plan.digests.logic) && same(usedVariables)) ||
    (same(({ plan }) => plan.digests.fingerprint) && same(ownOptions));
  return hasSameQuery && same(tables) && same(functions) && reachesTheSameData(was.plan, now.plan);
}

/** Options are masked, and a catalog's tables have none, so they do not show all of where the data is. */
function reachesTheSameData(was: Plan, now: Plan): boolean {
  const before = was.tables.flatMap(datasetsOfTable);
  return now.tables.flatMap(datasetsOfTable).every((dataset) => before.some((each) => sameDataset(each, dataset)));
}

function usedVariables({ inputs: { script, catalog, variables = {} } }: Computation): unknown {
  const isUsed = (name: string): boolean => [script, catalog].some((source) => source?.text.includes(`\${${name}`));
  return Object.fromEntries(Object.entries(variables).filter(([name]) => isUsed(name)));
}

/** Those that the script sets. */
function ownOptions({ plan, inputs: { script } }: Computation): unknown {
  const isOwn = (key: string): boolean => key.startsWith("table.") && !TUNING.test(key) && script.text.includes(key);
  return Object.fromEntries(Object.entries(plan.config).filter(([key]) => isOwn(key)));
}

function tables({ plan }: Computation): Set<string> {
  const essenceOf = (table: TableUse): unknown => [
    table.use,
    table.options.connector === undefined ? table.path : undefined,
    table.columns,
    Object.fromEntries(Object.entries(table.options).filter(([key]) => !isTuning(table, key))),
  ];
  return new Set(plan.tables.map((table) => digestOfValue(essenceOf(table))));
}

/** Without a function of the user's, jars hold only connectors and drivers. */
function functions({ plan, jars }: Computation): unknown {
  return plan.functions.length === 0 ? [] : jars.map(({ digest }) => digest).sort();
}
