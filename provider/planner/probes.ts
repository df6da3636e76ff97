// Asks the real systems about a job's tables.
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../errors";
import type { Plan, TableUse } from "../plan/model";
import type { Planner, PlanRequest, Probe } from "./protocol";

export function formatProbe({ table, use, messages }: Probe): string {
  return [`${use} ${table}`, messages.join(" ")].filter((part) => part !== "").join(": ");
}

/**
 * Refuses a job whose new or changed sink would not find its table as declared. A system that does not answer this
 * machine may still answer the cluster, so that stops nothing.
 */
export async function requireChangedSinksToFit(
  planner: Planner,
  { request, plan }: { request: PlanRequest; plan: Plan },
  running: Plan,
): Promise<void> {
  const essence = ({ options, columns, primaryKey }: TableUse): unknown => [options, columns, primaryKey];
  const sinksOf = ({ tables }: Plan): TableUse[] => tables.filter(({ use }) => use === "sink");
  const nodes = sinksOf(plan)
    .filter((sink) => /^(jdbc|kafka|upsert-kafka)$/.test(sink.options.connector ?? ""))
    .filter((sink) => !sinksOf(running).some((old) => isDeepStrictEqual(essence(old), essence(sink))))
    .map(({ node }) => node);
  if (nodes.length === 0) return;
  const { tables = [] } = await planner.ask("probeTables", { ...request, nodes });
  const misfits = tables.filter(({ status }) => status === "misfit").map(formatProbe);
  if (misfits.length > 0) {
    throw new UserError(`The new job could not write, so the running one was left as it is.\n${misfits.join("\n")}`);
  }
}
