import pLimit from "p-limit";
import type { Step } from "../../provider/warehouse/order";

/**
 * Tells each job when it may be registered, and so deployed. Only lineage is given to Pulumi as dependencies: with the
 * waits for a layer or a free place among them, a failure would also hold back jobs that do not depend on it.
 * A job that is `running`, and only being watched, holds up its readers and no other job.
 */
export function schedule(
  steps: Step[],
  concurrency: number,
  finished: (name: string) => Promise<unknown>,
  running: (name: string) => Promise<unknown> = finished,
): Map<string, Promise<void>> {
  const limit = pLimit(concurrency);
  const turns = new Map<string, Promise<void>>();
  let earlierStages: Promise<unknown> = Promise.resolve();
  for (const stage of new Set(steps.map((step) => step.stage))) {
    const members = steps.filter((step) => step.stage === stage);
    const placesFreed = members.map(({ name, after }) => {
      const ready = Promise.all([earlierStages, ...after.map(finished)]);
      return new Promise((freed) => {
        const holdPlace = (start: () => void): void => void limit(() => (start(), running(name))).then(freed);
        turns.set(
          name,
          ready.then(() => new Promise(holdPlace)),
        );
      });
    });
    earlierStages = Promise.all(placesFreed);
  }
  return turns;
}
