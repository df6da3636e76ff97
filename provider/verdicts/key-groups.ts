// Flink fixes the number of key groups, the maximum parallelism, for a whole chain of operators. It records that
// number for each of them, with state or without, and a restored job has to agree with every record.
// The exception is a single task without keyed state, such as a lake's committer: SingleTasks.java mends its record.
import { isOn } from "../plan/meaning/options";
import type { Operator, Plan } from "../plan/model";
import type { Cause } from "./causes";

export class KeyGroups {
  private readonly heads = new Map<string, Operator>();
  private readonly singleTasks = new Set<string>();
  private readonly restored = new Map<Operator, number>();

  constructor(plan: Plan) {
    const byId = new Map(plan.operators.map((operator) => [operator.id, operator]));
    const headOf = (operator: Operator): Operator => {
      const input = byId.get(operator.inputs[0]?.id ?? "");
      return input !== undefined && isChained(input, operator, plan) ? headOf(input) : operator;
    };
    for (const operator of plan.operators) this.heads.set(operator.id, headOf(operator));
    const isSingleTask = (operator: Operator): boolean =>
      operator.keyed === false &&
      operator.parallelism === 1 &&
      (operator.maxParallelism === 1 ||
        operator.inputs
          .flatMap(({ id }) => byId.get(id) ?? [])
          .some((input) => input.node === operator.node && isSingleTask(input)));
    for (const operator of plan.operators.filter(isSingleTask)) this.singleTasks.add(operator.id);
  }

  /** Why the operator cannot restore a snapshot with that many key groups, if it cannot. */
  obstacles(operator: Operator, recorded: number): Cause[] {
    if (this.singleTasks.has(operator.id)) return [];
    const head = this.headOf(operator);
    const fixed = head.maxParallelism ?? this.restored.get(head) ?? recorded;
    if (fixed !== recorded) return [{ code: "max-parallelism", was: recorded, now: fixed, isExceeded: false }];
    if (operator.parallelism <= recorded) return [];
    return [{ code: "max-parallelism", was: recorded, now: operator.parallelism, isExceeded: true }];
  }

  restore(operator: Operator, recorded: number): void {
    if (!this.singleTasks.has(operator.id)) this.restored.set(this.headOf(operator), recorded);
  }

  countFor(operator: Operator): number {
    const head = this.headOf(operator);
    return head.maxParallelism ?? this.restored.get(head) ?? derivedMaximum(head.parallelism);
  }

  headOf(operator: Operator): Operator {
    return this.heads.get(operator.id) ?? operator;
  }
}

/** As Flink's KeyGroupRangeAssignment derives it. */
function derivedMaximum(parallelism: number): number {
  const roomToGrow = Math.max(128, parallelism + Math.floor(parallelism / 2));
  return Math.min(2 ** Math.ceil(Math.log2(roomToGrow)), 32768);
}

function isChained(input: Operator, operator: Operator, plan: Plan): boolean {
  const acrossMaxima = isOn(plan, "pipeline.operator-chaining.chain-operators-with-different-max-parallelism", true);
  return (
    isOn(plan, "pipeline.operator-chaining.enabled", true) &&
    operator.inputs.length === 1 &&
    operator.inputs[0]?.partitioning.toLowerCase() === "forward" &&
    operator.chainStrategy === "ALWAYS" &&
    input.chainStrategy !== "NEVER" &&
    input.slotGroup === operator.slotGroup &&
    input.parallelism === operator.parallelism &&
    (acrossMaxima || input.maxParallelism === operator.maxParallelism)
  );
}
