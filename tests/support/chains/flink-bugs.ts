import { deduplicates, type Job } from "./job";
import { relationOf } from "./relations";

/**
 * Flink 2.3 takes a Top-1 of inserted rows for a deduplication that keeps the first row, unless it is ordered by one
 * column, descending. It then retracts nothing, so no job that has one gives right rows, restored or not.
 */
export function isMisplanned({ queries }: Job, version: string): boolean {
  return (
    version >= "2.1" &&
    queries.some(({ input, stages }) =>
      stages.some((stage, index) => {
        if (stage.kind !== "rank" || stage.limit > 1 || stage.window || deduplicates(stage)) return false;
        const from = relationOf({ input, stages: stages.slice(0, index) });
        return !from.updating && !from.window;
      }),
    )
  );
}
