import pWaitFor from "p-wait-for";
import { UserError } from "../errors";

/** Gives the first result of `probe` that is not `undefined`. */
export function poll<T>(
  timeoutMs: number,
  complaint: string,
  probe: () => Promise<T | undefined>,
  intervalMs = 250,
): Promise<T> {
  const message = new UserError(`${complaint} in ${Math.round(timeoutMs / 1000)} s.`);
  return pWaitFor(
    async () => {
      const result = await probe();
      return result !== undefined && pWaitFor.resolveWith(result);
    },
    { interval: intervalMs, timeout: { milliseconds: timeoutMs, message } },
  );
}

/** Whether `condition` comes to hold in time. */
export function holdsWithin(timeoutMs: number, condition: () => Promise<boolean>, intervalMs = 200): Promise<boolean> {
  return pWaitFor(async () => (await condition()) && pWaitFor.resolveWith(true), {
    interval: intervalMs,
    timeout: { milliseconds: timeoutMs, fallback: () => false },
  });
}
