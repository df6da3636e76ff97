import { faultsIn, type Report } from "./explore";

function counted(names: string[]): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const sorted = [...counts].sort(([, a], [, b]) => b - a);
  return sorted.map(([name, count]) => `${name} ${count}`).join(", ") || "none";
}

/** The figures of a hunt. */
export function summaryOf(reports: Report[]): string[] {
  const restored = reports.filter(({ tried }) => tried.length > 0);
  const restores = restored.flatMap(({ tried }) => tried);
  const checked = restores.filter(({ result }) => result.kind !== "restored");
  const asked = reports.filter(({ needsApproval }) => needsApproval);
  const keepOf = ({ tried }: Report) => tried.find(({ choice }) => choice === "keep");
  const shown = asked.filter((report) => keepOf(report)?.needless !== undefined);
  const needless = asked.filter((report) => keepOf(report)?.needless);
  const broken = reports.filter((report) => faultsIn(report).length > 0);
  const byCode = [...new Set(shown.flatMap(({ codes }) => codes))].sort().map((code) => {
    const count = (among: Report[]) => among.filter(({ codes }) => codes.includes(code)).length;
    return `${code} ${count(needless)} of ${count(shown)}`;
  });
  return [
    `Chains: ${reports.length} judged, ${restored.length} restored (edits: ${counted(restored.map(({ edits }) => `${edits.length} in`))})`,
    `Restores: ${counted(restores.map(({ choice }) => choice ?? "unasked"))}`,
    `Held against the promise: ${counted(checked.map(({ result }) => result.kind))}`,
    `Of those, migrating: ${counted(checked.filter(({ migrating }) => migrating).map(({ result }) => result.kind))}`,
    `Asked: ${asked.length}, with keep on offer: ${asked.filter(keepOf).length}, and rows to show: ${shown.length}, where keep was right: ${needless.length}`,
    `Keep was right, by code: ${byCode.join(", ")}`,
    `Operators: ${counted(restored.flatMap(({ operators }) => [...new Set(operators)]))}`,
    `Broken promises: ${broken.length} (${counted(broken.flatMap(faultsIn).map(({ kind }) => kind))})`,
    `By their last edits: ${counted(broken.flatMap(({ edits }) => edits.at(-1)!))}`,
  ];
}
