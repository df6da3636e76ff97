// The input of generated jobs, in a phase for each deploy. `p` in each row is the number of its phase.
import type { InputFile } from "../differential/bench";
import { Random } from "./random";

const PHASE_SECONDS = 25;
export const WATERMARK_DELAY_SECONDS = 5;
export const MOST_EDITS = 3;

const keys = ["a", "b", "c", "d"];
const groups = ["a", "b", "e"];

/** By folder: the column that orders its rows, and for a changelog its primary keys. */
const folders: Record<string, { key: "k" | "id"; primaryKeys?: (string | number)[]; deletes?: boolean }> = {
  src: { key: "k" },
  r: { key: "k" },
  cdc: { key: "id", primaryKeys: [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5], deletes: true },
  // A delete bears the time of the version that it ends, so a temporal join would race with it.
  dim: { key: "k", primaryKeys: keys },
};

type Values = Record<string, string | number | null>;

/** A line, and which of two files it goes to. All of one key's go to the same, so they stay in order. */
interface Line {
  folder: string;
  half: number;
  text: string;
}

export function timeOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace("T", " ").replace("Z", "");
}

const endOf = (phase: number) => (phase + 1) * PHASE_SECONDS * 1000 - 100;

/** No other row's time, window or timer falls within the few milliseconds by which it varies. */
export function watermarkAfter(phase: number): number {
  return endOf(phase) - WATERMARK_DELAY_SECONDS * 1000;
}

/**
 * Every phase has rows that each filter rejects and rows that it passes, nulls, negative keys, updates and deletes.
 * Windows span phases. Times are unique and a little out of order, and none is late.
 */
export class Rows {
  private readonly phases: Line[][] = [];
  /** For each phase, what may follow it in place of the next: one more change to every key. */
  private readonly endings: Line[][] = [];

  /** For the table that is read once. */
  readonly fixed: InputFile[];

  constructor(seed: string) {
    const random = new Random(`rows ${seed}`);
    const tables = Object.keys(folders).map((folder) => new Table(folder, random));
    for (let phase = 0; phase <= MOST_EDITS; phase++) {
      this.phases.push(tables.flatMap((table) => table.phase(phase)));
      this.endings.push(tables.flatMap((table) => table.ending(phase)));
    }
    const lines = new Table("r", random).phase(0).map(({ text }) => text);
    this.fixed = [{ folder: "once", name: "all", lines }];
  }

  /** Two readers get a file each, or the watermark would wait for the idle one. */
  phase(phase: number, readers: number): InputFile[] {
    const lines = this.phases[phase]!;
    const half = (index: number) => lines.filter((line) => line.half === index);
    return readers === 1
      ? filesOf(`${phase}a`, lines)
      : [...filesOf(`${phase}a`, half(0)), ...filesOf(`${phase}b`, half(1))];
  }

  /** All earlier phases, under the name of the first file. */
  before(phase: number): InputFile[] {
    return filesOf("0a", this.phases.slice(0, phase).flat());
  }

  ending(phase: number): InputFile[] {
    return filesOf("end", this.endings[phase]!);
  }

  phaseAndEnding(phase: number): InputFile[] {
    return filesOf("end", [...this.phases[phase]!, ...this.endings[phase]!]);
  }
}

function filesOf(name: string, lines: Line[]): InputFile[] {
  const files = Object.keys(folders).map((folder) => ({
    folder,
    name,
    lines: lines.filter((line) => line.folder === folder).map(({ text }) => text),
  }));
  return files.filter(({ lines }) => lines.length > 0);
}

class Table {
  private readonly number: number;
  private current = new Map<unknown, Values>();
  private count = 0;

  constructor(
    private readonly folder: string,
    private readonly random: Random,
  ) {
    this.number = Object.keys(folders).indexOf(folder);
  }

  private get keys(): (string | number)[] {
    return folders[this.folder]!.primaryKeys ?? keys;
  }

  phase(phase: number): Line[] {
    const [{ random, keys }, count] = [this, this.folder === "dim" ? 3 : 13];
    // Each key has an early row, and then they come by chance.
    const chosen = [...random.shuffled(keys), ...Array.from({ length: count }, () => random.pick(keys))].slice(
      0,
      count,
    );
    const lines = chosen.map((key, index) => this.line(key, phase, this.timeIn(phase, index, count), true));
    // The last row of each half sets the watermark.
    const lasts = [0, 1].map((half) =>
      this.line(this.keys[half]!, phase, endOf(phase) + this.number * 2 + half, false),
    );
    return [...lines, ...lasts];
  }

  ending(phase: number): Line[] {
    const kept = new Map(this.current);
    const variants = folders[this.folder]!.primaryKeys ? [{}] : groups.map((g) => ({ g }));
    const changes = this.keys.flatMap((key) => variants.map((fixed) => ({ key, fixed })));
    const lines = changes.map(({ key, fixed }, index) =>
      this.line(key, phase, this.timeIn(phase + 1, index, changes.length), true, { ...fixed, n: (index % 5) - 2 }),
    );
    this.current = kept;
    return lines;
  }

  private timeIn(phase: number, index: number, count: number): number {
    const jitter = folders[this.folder]!.primaryKeys ? 0 : this.random.between(0, 3);
    return (
      (phase * PHASE_SECONDS + Math.floor((index * 20) / count) + jitter) * 1000 + index * 40 + this.number * 8 + 1
    );
  }

  private line(key: string | number, p: number, time: number, mayDelete: boolean, fixed?: Values): Line {
    const { random, folder } = this;
    const { key: column, primaryKeys, deletes } = folders[folder]!;
    const serial = ++this.count;
    const orNull = <T>(value: T) => (random.chance(0.15) ? null : value);
    const after = {
      id: (serial * 4 + this.number) * (serial % 3 === 0 ? -1 : 1),
      k: random.pick(keys),
      n: random.between(-2, 2),
      g: random.pick(groups),
      a: random.between(-20, 99),
      b: orNull(random.between(0, 6)),
      x: orNull(random.between(-500, 500)),
      y: orNull(`${random.pick(["y", "a longer y"])}${serial}`),
      z: orNull(random.between(-9999, 9999) / 100),
      ts: timeOf(time),
      p,
      ...fixed,
      [column]: key,
    };
    const line = (value: object) => ({ folder, half: this.keys.indexOf(key) % 2, text: JSON.stringify(value) });
    if (primaryKeys === undefined) return line(after);
    const before = this.current.get(key) ?? null;
    if (before !== null && deletes && mayDelete && random.chance(0.3)) {
      this.current.delete(key);
      return line({ op: "d", before, after: null });
    }
    this.current.set(key, after);
    return line({ op: before === null ? "c" : "u", before, after });
  }
}
