export interface Verdict {
  verdict: "kept" | "new" | "dropped" | "incompatible";
  /** The operator's label. */
  operator: string;
  /** Its id in the new plan; absent if it is dropped. */
  operatorId?: string;
  /** What its state is: `source positions`, `aggregates`, `join rows`, `pending writes` and so on. */
  holds: string;
  reason: string;
  notes: string[];
  /** True if dropped or incompatible, and if new where starting empty would spoil a table that the job writes today. */
  needsApproval: boolean;
}

/** One line for each operator that holds state, with its notes indented below. */
export function formatVerdicts(comparison: { verdicts: Verdict[]; overwrittenTables: string[] }): string[] {
  return [
    ...comparison.verdicts.flatMap(({ verdict, operator, holds, reason, notes }) => [
      `${verdict}: ${operator} (${holds})${verdict === "kept" ? "" : `: ${reason}`}`,
      ...notes.map((note) => `  ${note}`),
    ]),
    ...comparison.overwrittenTables.map(
      (table) =>
        `overwritten: the totals in ${table} would be replaced by partial ones, unless the job replays its input`,
    ),
  ];
}
