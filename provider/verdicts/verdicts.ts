import { digestOfValue } from "../digest";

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

export interface Verdicts {
  verdicts: Verdict[];
  tables: string[];
}

/** Names what has to be approved, for a token. */
export function digestOfObjections({ verdicts }: Verdicts): string {
  const losses = verdicts.filter(({ needsApproval }) => needsApproval);
  return digestOfValue(losses.map(({ verdict, operator, reason }) => [verdict, operator, reason]));
}
