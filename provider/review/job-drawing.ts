import { contrast, excerpt } from "../plan/long-text";
import type { OperatorDiff, PlanDiff } from "../verdicts/outline";
import type { Verdict } from "../verdicts/verdicts";
import type { Box, Change, Drawing } from "./drawing";

/** A job's operators. Given verdicts, it is a diff: what changes is marked, and what stays is told briefly. */
export function drawingOfJob(title: string, diff: PlanDiff, verdicts?: Verdict[]): Drawing {
  const marked = (change: Change | "same"): Change | undefined => (verdicts && change !== "same" ? change : undefined);
  const boxes = diff.operators.map((operator): Box => {
    const judged = (verdicts ?? []).filter((verdict) => verdict.operator === operator.label);
    const spoilt = judged.some(({ verdict }) => verdict === "incompatible") && operator.change === "same";
    // Of a sink's several operators, only the one that writes says what it does.
    const isTable = /^(Source|Sink) /.test(operator.label) && (operator.after ?? operator.before)?.does !== undefined;
    return {
      id: operator.label,
      kind: isTable ? "table" : "step",
      title: operator.label,
      details: [
        ...(verdicts && operator.change !== "added" ? changesOf(operator) : summaryOf(operator)),
        ...judged.map(({ verdict, holds }) => `${holds}: ${verdict}`),
      ],
      change: spoilt ? "changed" : marked(operator.change),
    };
  });
  const arrows = diff.edges.map(({ from, to, partitioning, change }) => {
    const label = /^forward$/i.test(partitioning) ? undefined : partitioning.toLowerCase();
    return { from, to, label, change: marked(change) };
  });
  return { title, boxes, arrows };
}

function summaryOf({ after }: OperatorDiff): string[] {
  if (after === undefined) return [];
  const sizing = [
    after.parallelism > 1 ? `parallelism ${after.parallelism}` : "",
    after.slot,
    after.ttl && `ttl ${after.ttl}`,
  ];
  const lines = [after.does, after.where && `where ${after.where}`, sizing.filter(Boolean).join(", ")];
  return lines.flatMap((line) => (line ? excerpt(line.replaceAll("\n", " ")) : []));
}

/** The arrows already show a change of inputs. */
function changesOf({ before, after, changes }: OperatorDiff): string[] {
  return changes.flatMap((change) => {
    if (change.startsWith("from: ")) return [];
    if (!change.startsWith("does: ")) return [change];
    const [was, now] = contrast(before?.does ?? "", after?.does ?? "");
    return [`was ${was}`, `now ${now}`];
  });
}
