import pWaitFor from "p-wait-for";
import { UserError } from "../errors";

/** Gives the first result of `probe` that is not `undefined`. */
export async function poll<T>(
  timeoutMs: number,
  complaint: string,
  probe: () => Promise<T | undefined>,
  intervalMs?: number,
): Promise<T> {
  let result: T | undefined;
  await holdsWithin(timeoutMs, async () => (result = await probe()) !== undefined, intervalMs);
  if (result === undefined) throw new UserError(`${complaint} in ${Math.round(timeoutMs / 1000)} s.`);
  return result;
}

/** Whether `condition` comes to hold in time. */
export function holdsWithin(timeoutMs: number, condition: () => Promise<boolean>, intervalMs = 200): Promise<boolean> {
  // The library's own timeout adds a listener in each round, and Node warns the user of a leak.
  const deadline = Date.now() + timeoutMs;
  return pWaitFor(
    async () => {
      const holds = await condition();
      return (holds || Date.now() >= deadline) && pWaitFor.resolveWith(holds);
    },
    { interval: intervalMs },
  );
}
