import type { Plan, SlotSize } from "./model";

export interface Totals {
  slots: number;
  /** Of those, the ones whose size is the cluster's default, and so is in neither sum. */
  defaultSlots: number;
  cpu: number;
  memoryBytes: number;
}

/** Each slot sharing group needs as many slots as its widest operator has tasks. */
export function slotsOf(plan: Plan): { count: number; size?: SlotSize }[] {
  const groups = new Map<string, { count: number; size?: SlotSize }>();
  for (const { slotGroup, parallelism, slotSize } of plan.operators) {
    const count = Math.max(groups.get(slotGroup)?.count ?? 1, parallelism);
    groups.set(slotGroup, slotSize === undefined ? { count } : { count, size: slotSize });
  }
  return [...groups.values()];
}

export function totalsOf(plan: Plan): Totals {
  const sum = (each: (size: SlotSize | undefined) => number): number =>
    slotsOf(plan).reduce((total, { count, size }) => total + count * each(size), 0);
  return {
    slots: sum(() => 1),
    defaultSlots: sum((size) => (size === undefined ? 1 : 0)),
    // Fractions such as 0.1 do not add up exactly.
    cpu: Math.round(sum((size) => size?.cpu ?? 0) * 1000) / 1000,
    memoryBytes: sum((size) => (size === undefined ? 0 : size.heapBytes + size.managedBytes + size.offHeapBytes)),
  };
}

export function formatTotals({ slots, defaultSlots, cpu, memoryBytes }: Totals): string {
  const count = `${slots} ${slots === 1 ? "slot" : "slots"}`;
  if (defaultSlots === slots) return `${count} of the cluster's default size`;
  const sized = `${cpu} CPU, ${formatBytes(memoryBytes)}`;
  return defaultSlots === 0
    ? `${count}, ${sized}`
    : `${count}: ${sized}, and ${defaultSlots} of the cluster's default size`;
}

export function formatSlotSize({ cpu, heapBytes, managedBytes, offHeapBytes, external }: SlotSize): string {
  const memory = Object.entries({ heap: heapBytes, managed: managedBytes, "off-heap": offHeapBytes });
  return [
    `${cpu} CPU`,
    ...memory.filter(([, bytes]) => bytes > 0).map(([name, bytes]) => `${formatBytes(bytes)} ${name}`),
    ...Object.entries(external).map(([name, amount]) => `${amount} ${name}`),
  ].join(", ");
}

function formatBytes(bytes: number): string {
  const megabytes = bytes / 2 ** 20;
  return megabytes >= 1024 && megabytes % 256 === 0 ? `${megabytes / 1024} GB` : `${Number(megabytes.toFixed(2))} MB`;
}
