// A UNION ALL branch over sources that are new brings all of its rows, so state below the union stays whole.
import type { Matching } from "./match";
import { isSource, trace, type Traced } from "../plan/meaning/trace";
import type { Plan } from "../plan/model";

/** The plan's nodes, by id, as they would be without such branches. */
export function withoutNewBranches(plan: Plan, matching: Matching): Map<number, Traced> {
  const whollyNew = new Set<number>();
  for (const traced of trace(plan)) {
    const isNew = isSource(traced) ? !matching.has(traced) : traced.node.inputs.every((id) => whollyNew.has(id));
    if (isNew) whollyNew.add(traced.node.id);
  }
  const nodes = trace(plan).map(({ node, kind }) => {
    const inputs = node.inputs.filter((id) => !whollyNew.has(id));
    return kind === "Union" && inputs.length > 0 && inputs.length < node.inputs.length ? { ...node, inputs } : node;
  });
  const isPruned = nodes.some((node, index) => node !== plan.nodes[index]);
  return new Map(trace(isPruned ? { ...plan, nodes } : plan).map((traced) => [traced.node.id, traced]));
}
