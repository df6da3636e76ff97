import type { Choice } from "./choices";
import type { Verdicts } from "./verdicts";

/** One line for each operator that holds state and each table that is affected, with notes indented below. */
export function formatVerdicts({ verdicts, tables }: Verdicts): string[] {
  return [
    ...verdicts.flatMap(({ verdict, operator, holds, reason, notes }) => [
      `${verdict}: ${operator} (${holds})${verdict === "kept" ? "" : `: ${reason}`}`,
      ...notes.map((note) => `  ${note}`),
    ]),
    ...tables.map(
      (table) =>
        `overwritten: the totals in ${table} would be replaced by partial ones, unless the job replays its input`,
    ),
  ];
}

/** Why a deploy asks, in one sentence. */
export function formatHeadline(_verdicts: Verdicts): string {
  return "This change loses state.";
}

/** What a choice does to the state and the tables. */
export function formatChoice(choice: Choice, _verdicts?: Verdicts): string {
  return choice === "replay"
    ? "start with no state, and read the sources from their configured start"
    : "lose only what is named above, and keep all other state";
}
