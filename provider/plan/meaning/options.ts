// The job's options that bear on state.
import * as z from "zod";
import type { Plan, PlanNode } from "../model";

const statesSchema = z.array(z.object({ ttl: z.string() }));

const millisecondsPer: [RegExp, number][] = [
  [/^d/, 86_400_000],
  [/^h/, 3_600_000],
  [/^(m|min|minutes?)$/, 60_000],
  [/^s/, 1000],
];

/** Of a duration as Flink writes one. A bare number is milliseconds. */
export function millisecondsOf(duration: string | undefined): number {
  const [, amount = "0", unit = ""] = /(\d+)\s*([a-z]*)/.exec(duration?.toLowerCase() ?? "") ?? [];
  return Number(amount) * (millisecondsPer.find(([name]) => name.test(unit))?.[1] ?? 1);
}

export function jobTtl(plan: Plan): number {
  return millisecondsOf(plan.config["table.exec.state.ttl"]);
}

/** One for each input, with `STATE_TTL` hints applied. */
export function ttlsOf({ node, plan }: { node: PlanNode; plan: Plan }): number[] {
  return statesSchema.safeParse(node.spec.state).data?.map(({ ttl }) => millisecondsOf(ttl)) ?? [jobTtl(plan)];
}

/** For state that holds rows by key, each until its TTL ends. */
export function expiring(context: { node: PlanNode; plan: Plan }): { ttls: number[]; grows: true; lasting: boolean[] } {
  const ttls = ttlsOf(context);
  return { ttls, grows: true, lasting: ttls.map((ttl) => ttl === 0) };
}

export function timeZoneOf(plan: Plan): string {
  return plan.config["table.local-time-zone"] ?? "default";
}

/** Whether sinks leave out a row with a null in a NOT NULL column, where they would otherwise fail. */
export function dropsNulls({ config }: Plan): boolean {
  return config["table.exec.sink.not-null-enforcer"]?.toUpperCase() === "DROP";
}

export function isOn({ config }: Plan, key: string, byDefault: boolean): boolean {
  return config[key] === undefined ? byDefault : config[key].toLowerCase() === "true";
}

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function durationText(milliseconds: number): string {
  const [name, size] = units.find(([, size]) => milliseconds !== 0 && milliseconds % size === 0) ?? ["ms", 1];
  return `${milliseconds / size} ${name}`;
}
