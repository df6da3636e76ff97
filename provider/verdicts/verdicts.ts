import { digestOfValue } from "../digest";
import { objections, weighing, type Cause } from "./causes";

/** What becomes of one operator's state. */
export interface Verdict {
  verdict: "kept" | "migrated" | "new" | "dropped" | "incompatible";
  /** The operator's label. */
  operator: string;
  /** Its id in the new plan; absent if it is dropped. */
  operatorId?: string;
  /** What its state is: `source positions`, `aggregates`, `join rows`, `pending writes` and so on. */
  holds: string;
  /** In the new script, of the statement that it serves. */
  line?: number;
  causes: Cause[];
  needsApproval: boolean;
}

/** What becomes of the rows in one table that the job writes, or looks rows up in. */
export interface TableVerdict {
  /** `partial`: it is right, but for columns that start at a deploy. */
  verdict: "right" | "new" | "partial" | "off";
  /** Its name in the script. */
  table: string;
  location: string;
  /** How a row is replaced: by its primary key, by taking the old row back, or never. */
  writes: "upsert" | "retract" | "append";
  line?: number;
  causes: Cause[];
  needsApproval: boolean;
}

export interface Verdicts {
  verdicts: Verdict[];
  tables: TableVerdict[];
}

export const GOES_ON: Record<Verdict["verdict"], boolean> = {
  kept: true,
  migrated: true,
  new: false,
  dropped: false,
  incompatible: false,
};

const STATES = { kept: "kept", new: "kept", migrated: "migrated", dropped: "lost", incompatible: "lost" } as const;

export function stateOf({ verdicts }: Pick<Verdicts, "verdicts">): "kept" | "migrated" | "lost" {
  const states = verdicts.map(({ verdict }) => STATES[verdict]);
  return states.includes("lost") ? "lost" : states.includes("migrated") ? "migrated" : "kept";
}

/** Whether a migration adds something that has no past. */
export function startsSomething({ verdicts }: Verdicts): boolean {
  return verdicts.some(({ causes }) => weighing(causes, "partial").length > 0);
}

export function needsApproval({ verdicts, tables }: Verdicts): boolean {
  return [...verdicts, ...tables].some((each) => each.needsApproval);
}

/** Names what has to be approved, for a token. It holds no wording, and the plan's fingerprint covers the SQL. */
export function digestOfObjections({ verdicts, tables }: Verdicts): string {
  const named = (causes: Cause[]): unknown[] =>
    objections(causes).map((cause) => [
      cause.code,
      "key" in cause ? [cause.key, cause.was, cause.now] : "digest" in cause && cause.digest,
    ]);
  const subjects = [
    ...verdicts.map(({ verdict, operatorId, causes }) => ({ id: [verdict, operatorId], causes: named(causes) })),
    ...tables.map(({ table, causes }) => ({ id: table, causes: named(causes) })),
  ];
  return digestOfValue(subjects.filter(({ causes }) => causes.length > 0));
}
