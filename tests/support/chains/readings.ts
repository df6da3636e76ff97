// What may rightly be in a table after a chain of deploys. It is the new SQL's result, but for what the promise
// excuses. Each excuse is a change to the oracle's query, and none depends on what the verdicts say.
import { callsOf, inputsOf, namesUsedIn } from "./job";
import type { Branch, Input, Job, Query, Stage } from "./job";
import { relationOf } from "./relations";
import { sourceColumns, sources } from "./sources";

export interface Deploy {
  job: Job;
  /** It asked, and the choice allows for columns that start at the deploy. */
  migrated: boolean;
}

interface Excuse {
  /** The planner decides whether it comes into play, so the table may be right with it or without. */
  likely: boolean;
  apply(query: Query): void;
}

const MOST_READINGS = 16;

/** The queries whose result the table may hold, the likeliest first. */
export function readingsOf(table: string, deploys: Deploy[]): Query[] {
  const past = new Past(table, deploys);
  const excuses = [...changedFilters(past), ...fromTheDeploy(past), ...newTable(past), ...newSources(past)];
  const flips = excuses.reduce<Excuse[][]>(
    (sets, it) =>
      [...sets, ...sets.map((set) => [...set, it])].sort((a, b) => a.length - b.length).slice(0, MOST_READINGS),
    [[]],
  );
  return [...flips, excuses.filter(({ likely }) => likely), excuses].map((flipped) => {
    const query = structuredClone(past.now);
    for (const excuse of excuses) if (excuse.likely !== flipped.includes(excuse)) excuse.apply(query);
    return query;
  });
}

/** The versions of one table's query. Before its birth, they are those of a query whose operators it may share. */
class Past {
  readonly born: number;
  readonly last: number;
  readonly now: Query;
  /** The deploys that have a version before them. */
  readonly later: number[];
  private readonly versions: (Query | undefined)[];

  constructor(
    table: string,
    readonly deploys: Deploy[],
  ) {
    const own = deploys.map(({ job }) => job.queries.find((query) => query.table === table));
    this.born = own.findIndex(Boolean);
    this.last = deploys.length - 1;
    this.now = own.at(-1)!;
    const partsOf = ({ input, stages }: Query) => [...input.branches, ...stages].map(({ id }) => id);
    const shared = (query: Query) => partsOf(query).filter((id) => partsOf(own[this.born]!).includes(id)).length;
    const donorIn = ({ queries }: Job) => queries.filter(shared).sort((a, b) => shared(b) - shared(a))[0];
    this.versions = own.map((query, deploy) => query ?? donorIn(deploys[deploy]!.job));
    this.later = [...deploys.keys()].slice(this.versions.findLastIndex((query) => !query) + 2);
  }

  at(deploy: number): Query {
    return this.versions[deploy]!;
  }

  /** The deploy that last changed `aspect`, if that was an approved migration. */
  migratedAt(aspect: (query: Query) => unknown): number | undefined {
    const textAt = (deploy: number) => JSON.stringify(aspect(this.at(deploy)));
    return this.later.findLast((deploy) => this.deploys[deploy]!.migrated && textAt(deploy) !== textAt(deploy - 1));
  }

  /** Whether the stages behind a filter have forgotten its old rows ever since that deploy. */
  excuses(deploy: number, behind: (query: Query) => Stage[]): boolean {
    return this.later
      .filter((later) => later >= deploy)
      .every((later) => {
        const hasTtl = "table.exec.state.ttl" in this.deploys[later]!.job.options;
        return behind(this.at(later)).every((stage) => washesOut(stage, this.at(later), hasTtl));
      });
  }

  /** A condition on `p` that applies each version's filter to the rows of its time. Undefined if there is only one. */
  byArrival(filterIn: (query: Query) => string, behind: (query: Query) => Stage[]): string | undefined {
    let [filter, sql] = [filterIn(this.now), ""];
    for (const deploy of this.later.toReversed()) {
      const earlier = filterIn(this.at(deploy - 1));
      if (earlier === filterIn(this.at(deploy)) || !this.excuses(deploy, behind)) continue;
      sql += `WHEN p >= ${deploy} THEN ${filter} `;
      filter = earlier;
    }
    return sql === "" ? undefined : `CASE ${sql}ELSE ${filter} END`;
  }
}

/** A TTL ends stored rows, but never a busy key's total. */
function washesOut(stage: Stage, { input, stages }: Query, hasTtl: boolean): boolean {
  switch (stage.kind) {
    case "aggregate":
      return stage.window !== undefined || (hasTtl && stage.calls.length === 0);
    case "over":
      return !stage.frame.includes("UNBOUNDED");
    case "rank":
      return (
        stage.window !== undefined ||
        hasTtl ||
        !!relationOf({ input, stages: stages.slice(0, stages.indexOf(stage)) }).window
      );
    case "join":
      return stage.style !== "regular" || hasTtl;
  }
}

const inputAt = (query: Query, prefix: string): Input | undefined => inputsOf(query).get(prefix);
const insertsOnly = ({ branches }: Input) => branches.every(({ table }) => !sources[table]!.updating);
const stagesFrom = (id: string, offset: number) => (query: Query) =>
  query.stages.slice(
    Math.max(
      0,
      query.stages.findIndex((stage) => stage.id === id),
    ) + offset,
  );

function restrict(part: Branch | Stage, sql: string): void {
  part.where = part.where ? `(${part.where}) AND ${sql}` : sql;
}

/** A changed filter on inserted rows applies from their arrival. A branch that is absent passes none. */
function changedFilters(past: Past): Excuse[] {
  const excuses: Excuse[] = [];
  for (const [prefix, input] of inputsOf(past.now)) {
    const behind = stagesFrom(prefix.slice(0, -1), 0);
    if (!insertsOnly(input) || behind(past.now).length === 0) continue;
    const all = [...past.later.map((deploy) => deploy - 1), past.last].flatMap(
      (deploy) => inputAt(past.at(deploy), prefix)?.branches ?? [],
    );
    const branches = [...new Map(all.map((branch) => [branch.id, branch])).values()].map((branch) => {
      const filterIn = (query: Query) => {
        const then = inputAt(query, prefix)?.branches.find(({ id }) => id === branch.id);
        return then ? (then.where ?? "TRUE") : "FALSE";
      };
      return { ...branch, where: past.byArrival(filterIn, behind) ?? filterIn(past.now) };
    });
    if (!branches.some(({ where }) => where.startsWith("CASE"))) continue;
    const read = branches.filter(({ where }) => where !== "FALSE");
    excuses.push({ likely: true, apply: (query) => (inputAt(query, prefix)!.branches = structuredClone(read)) });
  }
  for (const [index, { id }] of past.now.stages.slice(0, -1).entries()) {
    if (relationOf({ ...past.now, stages: past.now.stages.slice(0, index + 1) }).updating) continue;
    const where = past.byArrival(
      (query) => query.stages.find((it) => it.id === id)?.where ?? "TRUE",
      stagesFrom(id, 1),
    );
    if (where) excuses.push({ likely: true, apply: (query) => (query.stages[index]!.where = where) });
  }
  return [...excuses, ...changedInnerConditions(past), ...inferredFilters(past)];
}

/** The condition of an inner join is a filter on the pairs that it finds. */
function changedInnerConditions(past: Past): Excuse[] {
  return past.now.stages.slice(0, -1).flatMap(({ id }, index) => {
    const stage = past.now.stages[index]!;
    if (stage.kind !== "join" || stage.type !== "INNER") return [];
    if (relationOf({ ...past.now, stages: past.now.stages.slice(0, index + 1) }).updating) return [];
    const conditionIn = (query: Query) =>
      (query.stages.find((it) => it.id === id) as typeof stage | undefined)?.on ?? "TRUE";
    const condition = past.byArrival(conditionIn, stagesFrom(id, 1));
    const apply = (query: Query) => {
      const join = query.stages[index] as typeof stage;
      Object.assign(join, { on: undefined, where: `(${join.where ?? "TRUE"}) AND ${condition}` });
    };
    return condition ? [{ likely: true, apply }] : [];
  });
}

/** The planner copies a filter on a join's key to the other side, where it too applies from arrival. */
function inferredFilters(past: Past): Excuse[] {
  return past.now.stages.flatMap((join) => {
    if (join.kind !== "join") return [];
    return [
      ["", `${join.id}_`],
      [`${join.id}_`, ""],
    ].flatMap(([from, to]) => {
      const onKey = (query: Query) => {
        const where = inputAt(query, from!)?.branches[0]?.where;
        return where && join.keys.includes(where[0]!) && !where.includes("AND") ? where : "TRUE";
      };
      const condition = past.byArrival(onKey, stagesFrom(join.id, 0));
      if (condition === undefined || !insertsOnly(inputAt(past.now, to!)!)) return [];
      return {
        likely: true,
        apply: (query: Query) => inputAt(query, to!)!.branches.forEach((it) => restrict(it, condition)),
      };
    });
  });
}

/** After `migrate`, a new call counts from the deploy, a newly stored column is null in old rows, and these stay unpadded. */
function fromTheDeploy(past: Past): Excuse[] {
  const excuses: Excuse[] = [];
  for (const { name } of callsOf(past.now)) {
    const since = past.migratedAt((query) => {
      const call = callsOf(query).find((it) => it.name === name);
      const used = `${call?.column} ${call?.filter}`.match(/\w+/g)!;
      return [
        call,
        [...inputsOf(query)].flatMap(([prefix, { values = {} }]) =>
          Object.entries(values).filter(([column]) => used.includes(prefix + column)),
        ),
      ];
    });
    if (since !== undefined)
      excuses.push({ likely: true, apply: (query) => (callsOf(query).find((it) => it.name === name)!.since = since) });
  }
  for (const prefix of inputsOf(past.now).keys()) {
    const behind = stagesFrom(prefix.slice(0, -1), 0)(past.now);
    // An aggregate stores no columns, and a new operator no old rows.
    if (behind[0]?.kind === "aggregate") continue;
    const ranBefore = (deploy: number) =>
      inputAt(past.at(deploy - 1), prefix) &&
      behind.some(({ id }) => past.at(deploy - 1).stages.some((it) => it.id === id));
    for (const { name } of sourceColumns.filter(({ name }) => namesUsedIn(past.now).has(prefix + name))) {
      const since = past.migratedAt((query) => [
        namesUsedIn(query).has(prefix + name),
        inputAt(query, prefix)?.values?.[name],
      ]);
      if (since === undefined || !ranBefore(since)) continue;
      excuses.push({ likely: true, apply: (query) => ((inputAt(query, prefix)!.since ??= {})[name] = since) });
    }
  }
  // A stage may have stored the column all along, and then only what it gave out before lacks it.
  for (const index of excuses.length > 0 ? past.now.stages.slice(0, -1).keys() : []) {
    const apply = (query: Query) => {
      for (const [prefix, input] of inputsOf({ ...query, stages: query.stages.slice(0, index + 1) })) {
        for (const [name, since] of Object.entries(input.since ?? {}))
          (query.stages[index]!.nulled ??= {})[prefix + name] = since;
        delete input.since;
      }
    };
    excuses.push({ likely: false, apply });
  }
  for (const [index, { id, kind }] of past.now.stages.entries()) {
    const since = past.migratedAt((query) =>
      query.stages.map((it) => (it.id === id && it.kind === "join" ? it.type : "")).join(""),
    );
    if (kind === "join" && since !== undefined)
      excuses.push({ likely: true, apply: (query) => Object.assign(query.stages[index]!, { since }) });
  }
  return excuses;
}

/** A new table starts at the deploy, behind whichever running source or operator the planner shares with it. */
function newTable(past: Past): Excuse[] {
  const { born, now, deploys } = past;
  if (born === 0) return [];
  const running = foldersOf(deploys[born - 1]!.job.queries);
  const isRunning = ({ id }: Stage) => past.later.includes(born) && past.at(born - 1).stages.some((it) => it.id === id);
  const shared = now.stages.filter(isRunning);
  const behindSources = [...inputsOf(now)].flatMap(([prefix, input]) => {
    const ids = input.branches
      .filter(({ table }) => !sources[table]!.bounded && running.includes(sources[table]!.folder))
      .map(({ id }) => id);
    const likely = prefix === "" ? shared.length === 0 : shared.every(({ id }) => `${id}_` !== prefix);
    return (insertsOnly(input) ? ids : []).map((id) => {
      const branchIn = (query: Query) => inputAt(query, prefix)!.branches.find((it) => it.id === id)!;
      return { likely, apply: (query: Query) => restrict(branchIn(query), `p >= ${born}`) };
    });
  });
  const behindStages = now.stages.slice(0, -1).flatMap((stage, index) => {
    const { updating, hidden } = relationOf({ ...now, stages: now.stages.slice(0, index + 1) }, true);
    if (!isRunning(stage) || updating || !hidden.includes("p")) return [];
    return { likely: stage === shared.at(-1), apply: (query: Query) => restrict(query.stages[index]!, `p >= ${born}`) };
  });
  return [...behindSources, ...behindStages];
}

/** A source that the last deploy added to the query brings its earlier rows only then. */
function newSources(past: Past): Excuse[] {
  if (past.born === past.last) return [];
  const late = foldersOf([past.now]).filter((folder) => !foldersOf([past.at(past.last - 1)]).includes(folder));
  return late.length === 0 ? [] : [{ likely: false, apply: (query) => (query.late = late) }];
}

function foldersOf(queries: Query[]): string[] {
  const inputs = queries.flatMap((query) => [...inputsOf(query).values()]);
  return [...new Set(inputs.flatMap(({ branches }) => branches.map(({ table }) => sources[table]!.folder)))];
}
