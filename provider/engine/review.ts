import { z } from "zod";
import type { Verdicts } from "../verdicts/verdicts";
import { findingSchema } from "../finding";
import type { PlanDiff } from "../verdicts/outline";

/** What a changed job's `__review` input holds, as JSON, for `flinksql report`. */
export const reviewSchema = z.object({
  version: z.literal(1),
  action: z.enum(["start", "upgrade", "restart", "resume", "replay", "restore", "adopt", "move", "suspend"]),
  release: z.string(),
  verdicts: z.custom<Verdicts["verdicts"]>(Array.isArray),
  tables: z.custom<Verdicts["tables"]>(Array.isArray),
  totals: z.object({ before: z.string().optional(), after: z.string() }),
  findings: z.array(findingSchema),
  /** The statements that will change an external catalog. */
  catalogChanges: z.array(z.string()),
  /** The entries of the snapshot that the job uses and that change. */
  changedEntries: z.array(z.string()),
  diff: z.custom<PlanDiff>((value) => typeof value === "object"),
});
export type Review = z.infer<typeof reviewSchema>;

export const ACTION_TEXT: Record<Review["action"], string> = {
  start: "starts with no state",
  upgrade: "stops with a savepoint and restarts from it",
  restart: "cannot take a savepoint, and restarts from its latest checkpoint",
  resume: "is not running, and starts from its latest state",
  replay: "leaves its state behind and starts again, as approved",
  restore: "restarts from the state that restoreFrom names",
  adopt: "is adopted: it stops with a savepoint and restarts from it",
  move: "stops with a savepoint and restarts from it on another cluster",
  suspend: "stops with a savepoint, and stays stopped",
};
