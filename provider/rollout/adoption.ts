import type { Plan } from "../plan/model";

/**
 * The plan's nodes that a running job does not show. Operator ids depend on a graph's shape alone, so only the
 * descriptions can tell that `SUM(a)` is running where the script says `SUM(b)`.
 */
export function nodesMissingFrom(vertexDescriptions: string[], plan: Plan): string[] {
  const running = comparable(vertexDescriptions.join("\n"));
  const withOperators = new Set(plan.operators.map(({ node }) => node));
  return plan.nodes
    .filter(({ id, description }) => withOperators.has(id) && !running.includes(comparable(description)))
    .map(({ description }) => description);
}

/** Flink escapes descriptions for HTML. Hints are left out, as ours hold placeholders for their secrets. */
function comparable(description: string): string {
  const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  return description
    .replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => entities[name] ?? "")
    .replace(/, hints=\[\[\[.*?\]\]\]/g, "")
    .replace(/&#?\w+;|[^\x21-\x7e]/g, "");
}
