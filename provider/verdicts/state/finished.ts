// A savepoint records which operators have finished. Flink restores a chain only if all of it had or none of it, and
// a finished operator only behind finished ones.
import { isSource, reach, type Traced } from "../../plan/meaning/trace";
import type { Operator } from "../../plan/model";
import { sourcesOf, type Edit } from "../edit";
import { KeyGroups } from "../key-groups";

/** Whether all that an old node reads ends, while the job reads on. */
export function mayHaveFinished(old: Traced, edit: Edit): boolean {
  return ends(old, edit) && edit.oldNodes.filter(isSource).length > sourcesOf(old).length;
}

function ends(old: Traced, edit: Edit): boolean {
  // Plans of version 0.1 do not say which sources end.
  const successor = (source: Traced): Traced | undefined => edit.nodes.find((node) => edit.oldOf(node) === source);
  return sourcesOf(old).every(
    (source) =>
      source.table === undefined ||
      (source.table.bounded ?? successor(source)?.table?.bounded ?? edit.previous.plan.bounded),
  );
}

/** The nodes that have to start anew for the restore to succeed, each with the operator that stands in the way. */
export function finishedConflicts(
  edit: Edit,
  chains: KeyGroups,
  keepsUid: (operator: Operator) => boolean,
): Map<Traced, Operator> {
  const conflicts = new Map<Traced, Operator>();
  if (!edit.oldNodes.some((old) => isSource(old) && ends(old, edit))) return conflicts;

  const oldChains = new KeyGroups(edit.previous.plan);
  // The same for two operators that finish together, and empty for one that has not finished.
  const finishOf = (operator: Operator): string => {
    const before = edit.operators.get(operator.id);
    const old = edit.oldNodes.find(({ node }) => node.id === before?.node);
    if (before === undefined || old === undefined || !keepsUid(operator) || !ends(old, edit)) return "";
    // Some tasks of a source may have finished before the others.
    const isPartly = before.parallelism > 1 && oldChains.headOf(before).inputs.length === 0;
    return isPartly || mayHaveFinished(old, edit)
      ? sourcesOf(old)
          .map(({ node }) => node.id)
          .join()
      : "";
  };
  const byId = new Map(edit.next.operators.map((operator) => [operator.id, operator]));
  for (const operator of edit.next.operators) {
    const isChained = chains.headOf(operator) !== operator;
    for (const input of operator.inputs.flatMap(({ id }) => byId.get(id) ?? [])) {
      const isMixed = isChained
        ? finishOf(input) !== finishOf(operator)
        : finishOf(operator) !== "" && !keepsUid(input);
      if (!isMixed) continue;
      const sources = edit.nodesWith([operator.node]).flatMap(sourcesOf);
      for (const traced of sources.flatMap((source) => reach(source, "consumers"))) {
        if (traced.operators.some((each) => finishOf(each) !== ""))
          conflicts.set(traced, keepsUid(input) ? operator : input);
      }
    }
  }
  return conflicts;
}
