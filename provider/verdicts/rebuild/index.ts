// Whether a job can be rebuilt from history without a wrong row, and where its gates then stand.
import { addressSecretsOf } from "../../connectors";
import { trace } from "../../plan/meaning/trace";
import type { Plan } from "../../plan/model";
import type { Deployed } from "../edit";
import { gateOf, type Gate } from "./gates";
import { sinksWithOtherKeys } from "./keys";
import type { Obstacle } from "./obstacles";
import { readingObstacles, upstreamOf } from "./reading";
import { isKeyed, sinksOf, writersOf } from "./sinks";

export { aggregatesToMute, aggregatesToResume } from "./aggregates";
export type { Gate } from "./gates";
export { sinksWithOtherKeys } from "./keys";
export { OBSTACLES, type Obstacle } from "./obstacles";
export { isSameTable } from "./sinks";

export interface Rebuild {
  /** It is on offer only if there is none. */
  obstacles: Obstacle[];
  gates: Gate[];
  /** The names of the tables behind each kind of gate. */
  keyed: string[];
  appended: string[];
  /** Those that are appended to and new, and so get nothing of history. */
  begun: string[];
}

/** `fromTime` is set for a rebuild that leaves early input out, and so may give fewer keys from the same SQL. */
export function judgeRebuild(previous: Deployed, next: Plan, fromTime = false, rotatedSecrets: string[] = []): Rebuild {
  const rebuild: Rebuild = { obstacles: [], gates: [], keyed: [], appended: [], begun: [] };
  if ([previous.plan, next].some(({ bounded }) => bounded)) {
    return { ...rebuild, obstacles: [{ code: "ends", subject: "the job" }] };
  }
  const found = readingObstacles(trace(next));
  for (const sink of sinksOf(next)) {
    const name = sink.table.path[2];
    const gate = gateOf(sink, next, previous, rebuild.gates);
    if (typeof gate === "string") found.push({ code: gate, subject: name });
    else {
      rebuild.gates.push(gate);
      const kind = isKeyed(sink) ? "keyed" : writersOf(sink, previous.plan).length > 0 ? "appended" : "begun";
      if (!rebuild[kind].includes(name)) rebuild[kind].push(name);
    }
  }
  found.push(...earlierObstacles(previous.plan, next, fromTime), ...movedSources(previous.plan, rotatedSecrets));
  const distinct = new Map(found.map((obstacle) => [`${obstacle.code} ${obstacle.subject}`, obstacle]));
  return { ...rebuild, obstacles: [...distinct.values()] };
}

/** What keeps earlier SQL from telling which keys it has written. It runs with the new job's jars. */
export function earlierObstacles(earlier: Plan, next: Plan, fromTime: boolean): Obstacle[] {
  const sinks = sinksWithOtherKeys(earlier, next, fromTime);
  if (sinks.length === 0) return [];
  const changed = earlier.functions.filter(({ code }) => !next.functions.some((other) => other.code === code));
  return [
    ...readingObstacles(upstreamOf(sinks.map(({ was }) => was)), next),
    ...changed.map(({ name }) => ({ code: "function-changed" as const, subject: name })),
  ];
}

/** A shadow has one value for each secret, so the running SQL would not read what it did. */
function movedSources(running: Plan, rotatedSecrets: string[]): Obstacle[] {
  return upstreamOf(sinksOf(running).filter(isKeyed)).flatMap(({ table }) =>
    table?.use === "source" && addressSecretsOf(table).some((name) => rotatedSecrets.includes(name))
      ? [{ code: "source-moved" as const, subject: table.path[2] }]
      : [],
  );
}
