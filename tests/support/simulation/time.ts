import timers from "node:timers/promises";
import type { MemoryWorld } from "../memory-flink";

/** Puts the process on the world's clock, on which a wait takes no time. Gives the function that takes it off. */
export function useClockOf(world: MemoryWorld): () => void {
  const real = { Date, setTimeout, sleep: timers.setTimeout };
  globalThis.Date = class extends real.Date {
    constructor(time: number | string = world.time) {
      super(time);
    }
    static override now = () => world.time;
  } as DateConstructor;
  timers.setTimeout = world.clock.sleep as typeof timers.setTimeout;
  globalThis.setTimeout = ((wake: () => void, ms: number) => void world.clock.sleep(ms).then(wake)) as never;
  return () => {
    Object.assign(globalThis, { Date: real.Date, setTimeout: real.setTimeout });
    timers.setTimeout = real.sleep;
  };
}
