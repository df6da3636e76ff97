// Decides what becomes of each piece of state, from the sources downwards.
import { changesOfMeaning, harmfulFilterChange, notesOnKept, obstacleToRestore, termsChange } from "./differences";
import type { Side } from "./differences";
import type { Identity } from "../plan/identity";
import { KeyGroups } from "./key-groups";
import { labelsOf } from "../plan/labels";
import { matchOperators, type Matching } from "./match";
import { startOf } from "../plan/meaning/connector";
import { isSink, isSource, trace, type Holding, type Traced } from "../plan/meaning/trace";
import type { Operator, Plan } from "../plan/model";
import { withoutNewBranches } from "./new-branches";
import type { Verdict } from "./verdicts";

export interface Deployed {
  plan: Plan;
  identity: Identity;
}

export class Judgement {
  readonly verdicts = new Map<Holding, Verdict>();
  /** From the id of a new operator to its old one. */
  readonly operators: Map<string, Operator>;
  readonly labels: Map<string, string>;
  readonly keyGroups: KeyGroups;
  /** The changes of filter that the history of a node's state came through, by its id. */
  readonly histories = new Map<number, string[]>();
  private readonly nodes: Map<number, Traced>;
  private readonly pruned: Map<number, Traced>;

  constructor(
    private readonly previous: Deployed,
    private readonly next: Plan,
    readonly matching: Matching,
    private readonly backendChangeable: boolean,
  ) {
    this.operators = matchOperators(matching);
    this.labels = labelsOf(next, { ...previous, operators: this.operators });
    this.keyGroups = new KeyGroups(next);
    this.nodes = new Map(trace(next).map((traced) => [traced.node.id, traced]));
    this.pruned = withoutNewBranches(next, matching);
    for (const traced of trace(next)) {
      for (const state of traced.states) this.verdicts.set(state, this.judge({ plan: next, traced, state }));
    }
    const continued = new Set(
      trace(next).flatMap((node) => node.states.map((state) => this.before(node, state)?.state)),
    );
    for (const traced of trace(previous.plan)) {
      for (const state of traced.states)
        if (!continued.has(state)) this.verdicts.set(state, this.dropped(traced, state));
    }
  }

  /** Whether the node goes on with all that it remembers. */
  resumes(traced: Traced): boolean {
    return traced.states.every((state) => state.nature === "passing" || this.verdicts.get(state)?.verdict === "kept");
  }

  private before(traced: Traced, state: Holding): Side | undefined {
    const old = this.matching.get(traced);
    const isPassing = ({ nature }: Holding): boolean => nature === "passing";
    const oldState = old?.states.find((other) => other.role === state.role && isPassing(other) === isPassing(state));
    return old && oldState && { plan: this.previous.plan, traced: old, state: oldState };
  }

  private judge(fresh: Side): Verdict {
    const { traced, state } = fresh;
    const operatorId = state.operators[0]?.id;
    const about = { operator: this.labelOf(traced, state), operatorId, holds: state.holds };
    const start =
      traced.table && state.nature === "positions" ? `starts from ${startOf(traced.table)}` : "starts empty";
    const old = this.before(traced, state);
    if (old === undefined) return { verdict: "new", ...about, reason: start, notes: [], needsApproval: false };

    const comparable = this.comparable(fresh);
    const reason = this.objection(old, comparable);
    if (reason !== undefined) return { verdict: "incompatible", ...about, reason, notes: [start], needsApproval: true };
    for (const operator of state.operators) this.keyGroups.restore(operator, this.recordedKeyGroups(operator));
    const notes = [...this.historyNotes(old, comparable), ...notesOnKept(old, comparable)];
    return { verdict: "kept", ...about, reason: "its state means the same", notes, needsApproval: false };
  }

  /** What waits for watermarks has moved on, and a new branch's early rows would come too late for it. */
  private comparable(fresh: Side): Side {
    const traced = this.pruned.get(fresh.traced.node.id);
    const state = traced?.states[fresh.traced.states.indexOf(fresh.state)];
    return traced && state?.nature === "keyed" && !state.eventTime ? { ...fresh, traced, state } : fresh;
  }

  /** The cause nearest to what the user typed comes first. */
  private objection(old: Side, fresh: Side): string | undefined {
    const { visible, deep } = changesOfMeaning(old, fresh);
    if (visible.length > 0) return visible.join("; ");
    const sumsUp = fresh.state.nature === "keyed" || fresh.state.nature === "opaque";
    const feeder = sumsUp ? this.feederChange(old.traced, fresh.traced) : undefined;
    return (
      obstacleToRestore(old, fresh, this.backendChangeable) ??
      fresh.state.operators.map((operator) => this.keyGroupObstacle(operator)).find((found) => found !== undefined) ??
      feeder ??
      deep[0] ??
      (sumsUp ? harmfulFilterChange(old, fresh) : undefined)
    );
  }

  private keyGroupObstacle(operator: Operator): string | undefined {
    if (!this.operators.has(operator.id)) return `its part ${operator.role} is new`;
    return this.keyGroups.obstacle(operator, this.recordedKeyGroups(operator));
  }

  private recordedKeyGroups(operator: Operator): number {
    return this.previous.identity.operators[this.operators.get(operator.id)?.id ?? ""]?.maxParallelism ?? 0;
  }

  /** State fits the positions and the state upstream only as they were in the same snapshot. */
  private feederChange(old: Traced, fresh: Traced): string | undefined {
    const feeders = this.feedersOf(fresh);
    const restarted = feeders.find((feeder) => !this.resumes(feeder));
    if (restarted !== undefined) {
      return `it is fed by ${this.labelOf(restarted)}, which ${isSource(restarted) ? "starts again" : "starts empty"}`;
    }
    const continued = feeders.map((feeder) => this.matching.get(feeder)?.node.id);
    if (continued.join() === old.arriving.feeders.join()) return undefined;
    const was = trace(this.previous.plan).filter(({ node }) => old.arriving.feeders.includes(node.id));
    const [before, after] = [was.map((node) => this.oldLabelOf(node)), feeders.map((node) => this.labelOf(node))];
    return `it was fed by ${before.join(" and ")}, now by ${after.join(" and ")}`;
  }

  private feedersOf(traced: Traced): Traced[] {
    return traced.arriving.feeders.flatMap((id) => this.nodes.get(id) ?? []);
  }

  private historyNotes(old: Side, { traced, state }: Side): string[] {
    if (isSource(traced) || state.nature === "passing") return [];
    const own = termsChange(
      [...old.traced.arriving.filters, ...old.traced.applied],
      [...traced.arriving.filters, ...traced.applied],
    );
    const inherited = this.feedersOf(traced).flatMap((feeder) => this.histories.get(feeder.node.id) ?? []);
    const changes = [...new Set([...inherited, ...(own === undefined ? [] : [own])])];
    this.histories.set(traced.node.id, changes);
    if (state.nature === "writes") {
      const restarted = this.feedersOf(traced).filter((feeder) => isSource(feeder) && !this.resumes(feeder));
      return [
        ...changes.map((change) => `rows written so far came through another filter: ${change}`),
        ...restarted.map((source) => `${this.labelOf(source)} starts anew, so rows may be written twice`),
      ];
    }
    const stillMeet = own !== undefined && traced.inputs.length > 1;
    return [
      ...changes.map((change) => `its history came through another filter: ${change}`),
      ...(stillMeet ? ["stored rows are not filtered again, and still join with new ones"] : []),
    ];
  }

  private dropped(traced: Traced, state: Holding): Verdict {
    const stillRead =
      isSource(traced) && trace(this.next).some(({ fingerprint }) => fingerprint === traced.fingerprint);
    const reason = stillRead
      ? "the new plan reads this table with one source fewer"
      : isSink(traced) && state.role === undefined
        ? "the job no longer writes this table"
        : "the new plan has no such operator";
    const operator = this.oldLabelOf(traced, state);
    return { verdict: "dropped", operator, holds: state.holds, reason, notes: [], needsApproval: true };
  }

  labelOf(traced: Traced, state = traced.states[0]): string {
    return this.labels.get(state?.operators[0]?.id ?? "") ?? traced.kind;
  }

  private oldLabelOf(traced: Traced, state = traced.states[0]): string {
    return this.previous.identity.operators[state?.operators[0]?.id ?? ""]?.label ?? traced.kind;
  }
}
