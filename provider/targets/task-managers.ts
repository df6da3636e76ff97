import { UserError } from "../errors";
import type { SlotSize } from "../plan/model";
import type { Launch } from "./target";

type Config = Record<string, string>;

const MEGABYTE = 1024 * 1024;
const PROCESS = "taskmanager.memory.process.size";
const FLINK = "taskmanager.memory.flink.size";
const HEAP = "taskmanager.memory.task.heap.size";
const MANAGED = "taskmanager.memory.managed.size";
const OFF_HEAP = "taskmanager.memory.task.off-heap.size";
const CORES = "taskmanager.cpu.cores";

/** About what Flink makes of a TaskManager of 2 GB. */
const DEFAULT_SLOT = { cpu: 1, heapBytes: 512 * MEGABYTE, managedBytes: 640 * MEGABYTE, offHeapBytes: 0 };

/**
 * The options that `config` lacks for a cluster that starts TaskManagers on demand. Flink starts them all in one size,
 * and a slot that is larger waits for ever, so each must hold the largest.
 */
export function taskManagerOptions(config: Config, slots: Launch["slots"], cpuOption: string): Config {
  const hasTotal = PROCESS in config || FLINK in config;
  if (slots.every(({ size }) => size === undefined)) {
    return hasTotal || (HEAP in config && MANAGED in config) ? {} : { [PROCESS]: "2g" };
  }
  const largest = (amount: keyof typeof DEFAULT_SLOT, sizes: (SlotSize | typeof DEFAULT_SLOT)[]): number =>
    Math.max(...sizes.map((size) => size[amount]));
  const all = slots.map(({ size }) => size ?? DEFAULT_SLOT);
  const sized = slots.flatMap(({ size }) => size ?? []);

  const wanted: Config = {
    [OFF_HEAP]: inMegabytes(largest("offHeapBytes", all)),
    ...(!(cpuOption in config) && { [CORES]: String(largest("cpu", all)) }),
    ...(!hasTotal && {
      [HEAP]: inMegabytes(largest("heapBytes", all)),
      [MANAGED]: inMegabytes(largest("managedBytes", all)),
    }),
  };
  const added = Object.fromEntries(Object.entries(wanted).filter(([key]) => !(key in config)));

  const room = roomOf({ ...config, ...added }, cpuOption);
  const lacks = [
    room.cpu < largest("cpu", sized) && `${largest("cpu", sized)} CPU where it has ${room.cpu}`,
    ...(["heapBytes", "managedBytes", "offHeapBytes"] as const).map(
      (amount) =>
        room[amount] < largest(amount, sized) &&
        `${inMegabytes(largest(amount, sized))} of ${MEMORY_NAMES[amount]} where it has ${inMegabytes(room[amount])}`,
    ),
  ].filter(Boolean);
  if (lacks.length === 0) return added;
  throw new UserError(
    `The job's largest slot does not fit a TaskManager of the configured size: it needs ${lacks.join(", and ")}. ` +
      "Raise the TaskManager's memory or CPU options, or remove them to have it sized to fit.",
  );
}

const MEMORY_NAMES = { heapBytes: "task heap", managedBytes: "managed memory", offHeapBytes: "task off-heap memory" };

/** What is left for slots, by the rules and defaults of Flink's TaskExecutorProcessUtils. */
export function roomOf(config: Config, cpuOption: string): typeof DEFAULT_SLOT {
  const size = (key: string): number | undefined => bytesOf(config[key]);
  const part = (name: string, fallback: number): number => size(`taskmanager.memory.${name}`) ?? fallback * MEGABYTE;
  const share = (name: string, whole: number, fraction: number, min: number, max: number): number => {
    const bytes = whole * Number(config[`taskmanager.memory.${name}.fraction`] ?? fraction);
    return Math.min(Math.max(bytes, part(`${name}.min`, min)), part(`${name}.max`, max));
  };
  const process = size(PROCESS) ?? 0;
  const flink =
    size(FLINK) ?? process - part("jvm-metaspace.size", 256) - share("jvm-overhead", process, 0.1, 192, 1024);
  const managedBytes = size(MANAGED) ?? share("managed", flink, 0.4, 0, Infinity);
  const offHeapBytes = size(OFF_HEAP) ?? 0;
  const framework = part("framework.heap.size", 128) + part("framework.off-heap.size", 128);
  const rest = flink - framework - share("network", flink, 0.1, 64, Infinity) - managedBytes - offHeapBytes;
  return { cpu: Number(config[CORES] ?? config[cpuOption]), heapBytes: size(HEAP) ?? rest, managedBytes, offHeapBytes };
}

/** The planner has checked that the text is one of Flink's memory sizes. */
export function bytesOf(text: string | undefined): number | undefined {
  const [, amount, unit = ""] = /^\s*(\d+)\s*([kmgt]?)/i.exec(text ?? "") ?? [];
  return amount === undefined
    ? undefined
    : Number(amount) * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit.toLowerCase());
}

function inMegabytes(bytes: number): string {
  return `${Math.max(0, Math.ceil(bytes / MEGABYTE))} mb`;
}
