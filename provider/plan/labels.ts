import type { Identity } from "./identity";
import { cutTo } from "./long-text";
import { isSink, trace, type Traced } from "./meaning/trace";
import type { Operator, Plan } from "./model";

const longestSubject = 40;

interface History {
  plan: Plan;
  identity: Identity;
  /** From the id of a new operator to its old one. */
  operators: Map<string, Operator>;
}

/** A name for each operator, by its id. An operator keeps its name for as long as that is true of it. */
export function labelsOf(plan: Plan, history?: History): Map<string, string> {
  const wanted = namesOf(plan);
  const labels = new Map<string, string>();
  const before = history === undefined ? undefined : namesOf(history.plan);
  for (const [id, { name }] of wanted) {
    const old = history?.operators.get(id)?.id ?? "";
    const label = history?.identity.operators[old]?.label;
    if (label !== undefined && before?.get(old)?.name === name) labels.set(id, label);
  }
  // A label that has just been freed would make a new operator look like a changed one.
  const taken = new Set(Object.values(history?.identity.operators ?? {}).map(({ label }) => label));
  const counts = new Map<string, number>();
  for (const { name } of wanted.values()) counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const [id, { name, place }] of wanted) {
    if (labels.has(id)) continue;
    const stem = counts.get(name) === 1 && !taken.has(name) ? name : `${name}${place}`;
    let label = stem;
    for (let number = 2; taken.has(label); number++) label = `${stem} (${number})`;
    taken.add(label);
    labels.set(id, label);
  }
  return labels;
}

function namesOf(plan: Plan): Map<string, { name: string; place: string }> {
  return new Map(
    trace(plan).flatMap((traced) => {
      const sink = firstSink(traced);
      const place = sink === traced || sink.subject === undefined ? "" : ` for ${sink.subject}`;
      return traced.operators.map((operator) => [operator.id, { name: nameOf(traced, operator), place }] as const);
    }),
  );
}

function nameOf(traced: Traced, operator: Operator): string {
  const { operators, states } = traced;
  const holder = states.find((state) => state.role === undefined)?.operators[0];
  const main = holder ?? (isSink(traced) ? operators.at(-1) : operators[0]);
  return operator === main ? titleOf(traced) : `${titleOf(traced)}: ${operator.role}`;
}

function titleOf(traced: Traced): string {
  const { kind, subject } = traced;
  if (subject !== undefined) {
    return `${kind} ${cutTo(longestSubject, subject)}`;
  }
  const consumer = kind === "Calc" ? nextLandmark(traced) : undefined;
  return consumer === undefined ? kind : `Calc before ${titleOf(consumer)}`;
}

/** Passes over the nodes that a setting, such as mini-batch, adds or removes. */
function nextLandmark({ consumers: [consumer] }: Traced): Traced | undefined {
  const isPlumbing = /^(Calc|Exchange|Union|Expand|MiniBatchAssigner|DropUpdateBefore|Local\w+)$/;
  return consumer !== undefined && isPlumbing.test(consumer.kind) ? nextLandmark(consumer) : consumer;
}

function firstSink(traced: Traced): Traced {
  const [consumer] = traced.consumers;
  return consumer === undefined ? traced : firstSink(consumer);
}
