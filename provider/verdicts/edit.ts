// Two plans side by side: which node continues which, and what input is new.
import { datasetsOfTable, feeds, locationOf, optionChanges, type Dataset } from "../connectors";
import type { Identity, OperatorHistory } from "../plan/identity";
import { labelsOf } from "../plan/labels";
import type { ContinuedTable } from "../plan/meaning/table";
import { isSource, reach, trace, type Holding, type Traced } from "../plan/meaning/trace";
import type { Operator, Plan, TableUse } from "../plan/model";
import { matchNodes, matchOperators, type Matching, type Preference } from "./match";

export interface Deployed {
  plan: Plan;
  identity: Identity;
}

/** A piece of state in its plan. */
export interface Side {
  plan: Plan;
  traced: Traced;
  state: Holding;
}

export class Edit {
  /**
   * The new plan, as it would be without UNION ALL branches over new sources. Those bring all of their rows, so what
   * lies below the union means what it did.
   */
  readonly nodes: Traced[];
  readonly oldNodes: Traced[];
  /** From the id of a new operator to its old one. */
  readonly operators: Map<string, Operator>;
  readonly labels: Map<string, string>;
  private readonly matches: Map<number, Traced>;
  private readonly whole: Map<number, Traced>;
  private readonly byId: Map<number, Traced>;

  constructor(
    readonly previous: Deployed,
    readonly next: Plan,
    preference: Preference,
  ) {
    const continued = withContinuedTables(previous.plan, next);
    const matching = matchNodes(previous.plan, continued, preference);
    this.matches = new Map([...matching].map(([fresh, old]) => [fresh.node.id, old]));
    this.operators = matchOperators(matching);
    this.labels = labelsOf(next, { ...previous, operators: this.operators });
    this.oldNodes = trace(previous.plan);
    this.nodes = trace(withoutNewBranches(continued, matching));
    this.whole = new Map(trace(continued).map((traced) => [traced.node.id, traced]));
    this.byId = new Map(this.nodes.map((traced) => [traced.node.id, traced]));
  }

  oldOf(traced: Traced): Traced | undefined {
    return this.matches.get(traced.node.id);
  }

  /** The old state that this one would go on from. */
  before(traced: Traced, state: Holding): Side | undefined {
    const old = this.oldOf(traced);
    const isPassing = ({ nature }: Holding): boolean => nature === "passing";
    const oldState = old?.states.find((other) => other.role === state.role && isPassing(other) === isPassing(state));
    return old && oldState && { plan: this.previous.plan, traced: old, state: oldState };
  }

  historyOf({ operators }: Holding): OperatorHistory {
    return this.previous.identity.operators[operators[0]?.id ?? ""]?.history ?? {};
  }

  nodesWith(ids: number[]): Traced[] {
    return ids.flatMap((id) => this.byId.get(id) ?? []);
  }

  /** All that reaches the node, through new branches too. */
  sourcesOf(traced: Traced): Traced[] {
    return this.nodesWith(sourcesOf(this.whole.get(traced.node.id) ?? traced).map(({ node }) => node.id));
  }

  /** What a source reads from its beginning: all of it if it starts anew, and else the topics that it has gained. */
  readAnew(source: Traced, resumes: boolean): Dataset[] {
    const known = resumes ? inputsOf(this.oldOf(source) ?? source) : [];
    return inputsOf(source).filter(({ name }) => !known.some((other) => other.name === name));
  }

  labelOf(traced: Traced, state = traced.states[0]): string {
    return this.labels.get(state?.operators[0]?.id ?? "") ?? traced.kind;
  }

  oldLabelOf(traced: Traced, state = traced.states[0]): string {
    return this.previous.identity.operators[state?.operators[0]?.id ?? ""]?.label ?? traced.kind;
  }
}

export function sourcesOf(traced: Traced): Traced[] {
  return reach(traced, "inputs").filter(isSource);
}

/** What the sources of a node read. A generator or a list of values stands for itself. */
export function inputsOf(traced: Traced): Dataset[] {
  return sourcesOf(traced).flatMap(({ table, output }) => {
    const name = table === undefined ? output.rows.text : locationOf(table);
    const datasets = table === undefined ? [] : datasetsOfTable(table);
    return datasets.length > 0 ? datasets : [{ id: name, name }];
  });
}

/** The names of those that hold rows of what was read earlier. */
export function readAgain(datasets: Dataset[], earlier: Dataset[]): string[] {
  const again = datasets.filter((one) => earlier.some((other) => feeds(one, other) || feeds(other, one)));
  return [...new Set(again.map(({ name }) => name))];
}

function withContinuedTables(previous: Plan, next: Plan): Plan {
  const placeOf = (table: TableUse): string => `${table.use} ${locationOf(table)}`;
  const [before, after] = [new Set(previous.tables.map(placeOf)), new Set(next.tables.map(placeOf))];
  const tables = next.tables.map((table): ContinuedTable => {
    if (before.has(placeOf(table)) || datasetsOfTable(table).length === 0) return table;
    const candidates = previous.tables.filter(
      (old) => old.use === table.use && optionChanges(old, table).every(({ effect }) => effect !== "other-data"),
    );
    // Under another name, a table may be the other's only if an option shows the move.
    const old =
      candidates.find(({ path }) => path.join() === table.path.join()) ??
      candidates.find(
        (other) => !after.has(placeOf(other)) && optionChanges(other, table).some(({ effect }) => effect !== "start"),
      );
    return old === undefined ? table : { ...table, knownAs: locationOf(old) };
  });
  return tables.some((table, index) => table !== next.tables[index]) ? { ...next, tables } : next;
}

function withoutNewBranches(plan: Plan, matching: Matching): Plan {
  const whollyNew = new Set<number>();
  for (const traced of trace(plan)) {
    const isNew = isSource(traced) ? !matching.has(traced) : traced.node.inputs.every((id) => whollyNew.has(id));
    if (isNew) whollyNew.add(traced.node.id);
  }
  const nodes = trace(plan).map(({ node, kind }) => {
    const inputs = node.inputs.filter((id) => !whollyNew.has(id));
    return kind === "Union" && inputs.length > 0 && inputs.length < node.inputs.length ? { ...node, inputs } : node;
  });
  return nodes.some((node, index) => node !== plan.nodes[index]) ? { ...plan, nodes } : plan;
}
