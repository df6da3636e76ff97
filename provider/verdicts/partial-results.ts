// An operator that starts empty while its sources go on sees only part of their rows. No state is lost, but a
// table that held whole results would get partial ones.
import type { Judgement } from "./judge";
import { isSink, isSource, reach, trace, type Traced } from "../plan/meaning/trace";
import type { Plan } from "../plan/model";

/** Marks the new operators that would spoil a table, and gives the upsert tables whose totals would be overwritten. */
export function markPartialResults(judgement: Judgement, previous: Plan, next: Plan): string[] {
  const written = new Set(trace(previous).flatMap((traced) => (isSink(traced) ? [traced.fingerprint] : [])));
  const overwritten = new Set<string>();
  for (const traced of trace(next)) {
    for (const state of traced.states) {
      const verdict = judgement.verdicts.get(state);
      if (verdict === undefined || verdict.verdict === "kept") continue;
      const sinks = reach(traced, "consumers").filter((node) => isSink(node) && written.has(node.fingerprint));
      const rerouted = sinks.filter((sink) => lostAFeeder(sink, judgement));
      if (state.nature === "positions" && verdict.verdict === "new") {
        const repeated = rerouted.filter((sink) => readBefore(sink, traced, judgement));
        if (repeated.length === 0) continue;
        verdict.needsApproval = true;
        verdict.notes.push(`the planner gives this table another source, so ${namesOf(repeated)} would get rows again`);
      }
      if (state.nature !== "keyed" && state.nature !== "opaque") continue;

      const resumed = reach(traced, "inputs").filter((node) => isSource(node) && judgement.resumes(node));
      if (verdict.verdict === "new" && resumed.length === 0) continue;
      // A materialiser passes on the rows that it is given, so they are as whole as its input.
      const upserted = isSink(traced) ? [] : sinks.filter(({ table }) => (table?.primaryKey.length ?? 0) > 0);
      for (const sink of upserted) overwritten.add(sink.subject ?? "");
      if (verdict.verdict !== "new") continue;
      const sources = resumed.map((source) => judgement.labelOf(source)).join(" and ");
      verdict.notes.push(`it will not see the rows that ${sources} read before`);
      const spoiled = isSink(traced) ? sinks : [...new Set([...rerouted, ...upserted])];
      if (spoiled.length === 0) continue;
      verdict.needsApproval = true;
      verdict.notes.push(`${namesOf(spoiled)} would get partial results`);
    }
  }
  return [...overwritten];
}

/** A sink that keeps all its feeders only gains rows, as with a further INSERT into its table. */
function lostAFeeder(sink: Traced, { matching }: Judgement): boolean {
  const feeders = reach(sink, "inputs").filter(({ node }) => sink.arriving.feeders.includes(node.id));
  const continued = feeders.map((feeder) => matching.get(feeder)?.node.id);
  return matching.get(sink)?.arriving.feeders.some((id) => !continued.includes(id)) ?? false;
}

function readBefore(sink: Traced, source: Traced, { matching }: Judgement): boolean {
  const old = matching.get(sink);
  return old !== undefined && reach(old, "inputs").some(({ fingerprint }) => fingerprint === source.fingerprint);
}

function namesOf(sinks: Traced[]): string {
  return [...new Set(sinks.map((sink) => sink.subject))].join(" and ");
}
