import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Polls until `probe` neither throws nor gives `false` or `undefined`, and gives its result.
 * So a probe may be a condition, a look-up or a block of assertions that ends in `return true`.
 */
export async function eventually<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeoutMs = 120_000, intervalMs = 250 } = {},
): Promise<Exclude<T, false | undefined>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const result = await probe();
      if (result !== false && result !== undefined) return result as Exclude<T, false | undefined>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Waited ${timeoutMs / 1000} s for ${what}${cause ? `: ${cause}` : ""}`, { cause });
    }
    await sleep(intervalMs);
  }
}

// Below the range that the kernel hands out, where no other process's connection takes a port before its server does.
const ports = { first: 20_000, count: 12_000 };
let offset = (process.pid * 97) % ports.count;

/** A loopback port that is free now, and that this process has not given out before. */
export async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(ports.first + (offset++ % ports.count), "127.0.0.1");
    try {
      await once(server, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    const { port } = server.address() as AddressInfo;
    await once(server.close(), "close");
    return port;
  }
}
