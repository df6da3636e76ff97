import { createHash } from "node:crypto";

/** The same name gives the same draws, on any machine. */
export class Random {
  private draws = 0;

  constructor(private readonly name: string) {}

  fraction(): number {
    return createHash("sha256").update(`${this.name} ${this.draws++}`).digest().readUInt32BE() / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  between(lowest: number, highest: number): number {
    return lowest + Math.floor(this.fraction() * (highest - lowest + 1));
  }

  pick<T>(items: readonly T[]): T {
    if (items.length === 0) throw new Unfit("there is nothing to pick from");
    return items[this.between(0, items.length - 1)]!;
  }

  weighted<T>(items: readonly (readonly [T, number])[]): T {
    return this.pick(items.flatMap(([item, weight]) => Array<T>(weight).fill(item)));
  }

  shuffled<T>(items: readonly T[]): T[] {
    const lots = items.map((item) => ({ item, lot: this.fraction() }));
    return lots.sort((a, b) => a.lot - b.lot).map(({ item }) => item);
  }
}

/** A draw that does not fit the job, so another is made. */
export class Unfit extends Error {}

export function unlessUnfit<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof Unfit) return undefined;
    throw error;
  }
}

export function firstFit<T>(draw: () => T): T {
  for (let tries = 0; tries < 1000; tries++) {
    const drawn = unlessUnfit(draw);
    if (drawn !== undefined) return drawn;
  }
  throw new Unfit("no draw fits");
}
