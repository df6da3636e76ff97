// The deploys of one job over one input: each is judged, restored for real, and held against the promise.
import { Bench } from "../differential/bench";
import { JobFailure } from "../differential/driver";
import { breachOf, formatBreach, type Breach } from "../differential/promise";
import { restoring, type Deployed } from "../differential/restore";
import { sinksOf, type Change } from "../differential/tables";
import { isMisplanned } from "./flink-bugs";
import type { Job } from "./job";
import { Oracle } from "./oracle";
import { readingsOf, type Deploy } from "./readings";
import { Rows } from "./rows";
import type { Rules, Ruling } from "./rules";
import { scriptOf } from "./sql";

export interface Setting {
  /** The Flink versions of the first deploy, and of all later ones. */
  from: string;
  to: string;
  rules: Rules;
}

/** A deploy that later ones can follow. */
export interface Link extends Deploy, Deployed {
  savepoint: string;
  /** What it wrote until that savepoint. */
  changes: Change[];
}

export interface Restore {
  ruling: Ruling;
  /** Absent if nothing was asked. */
  choice?: string;
  /** With all that the job wrote, to its end. */
  ended?: Link;
  link?: Link;
  failure?: string;
}

export type Result =
  | { kind: "right" }
  /** No table was there to check, or none that got a row since the deploy. */
  | { kind: "restored" }
  /** The oracle has no way to say what is right. */
  | { kind: "unjudged" }
  | { kind: "failed restore" | Breach["kind"]; table?: string; details: string };

export class Story {
  private readonly rows: Rows;
  private readonly oracle: Oracle;
  private readonly folder = Bench.newFolder();

  constructor(
    readonly seed: string,
    readonly setting: Setting,
  ) {
    this.rows = new Rows(seed);
    this.oracle = new Oracle(setting.to, this.rows);
  }

  /** Undefined if Flink cannot run the job. */
  async begin(job: Job): Promise<Link | undefined> {
    const { from, to, rules } = this.setting;
    if (isMisplanned(job, to)) return undefined;
    const [bench, sql] = [await Bench.of(from), scriptOf(job, from)];
    return unlessRefused(async () => {
      const plan = await bench.plan(sql);
      const deployment = { plan, identity: rules(undefined, plan, 1).identity };
      const [first] = await bench.run({
        sql,
        folder: this.folder,
        deployment,
        fixed: this.rows.fixed,
        phases: [this.phase(0, job), []],
      });
      return { job, migrated: false, ...deployment, ...first! };
    });
  }

  /** Undefined if Flink cannot plan the job. Restores share a folder, so they must take turns. */
  async preview(links: Link[], job: Job) {
    const { to, rules } = this.setting;
    if (isMisplanned(job, to)) return undefined;
    const [bench, sql, old, deploy] = [await Bench.of(to), scriptOf(job, to), links.at(-1)!, links.length];
    const plan = await unlessRefused(() => bench.plan(sql));
    if (plan === undefined) return undefined;
    const rulingFor = (choice?: string) => rules({ plan: old.plan, identity: old.identity }, plan, deploy + 1, choice);

    const restore = async (choice: string | undefined, goesOn: boolean): Promise<Restore> => {
      const ruling = rulingFor(choice);
      const { rows, folder } = this;
      const isFollowed = goesOn && ruling.off.length === 0;
      const phases = isFollowed ? [this.phase(deploy, job), rows.ending(deploy)] : [rows.phaseAndEnding(deploy)];
      try {
        const deployment = restoring(old, plan, ruling);
        const done = await bench.run({
          sql,
          folder,
          deployment,
          fixed: rows.fixed,
          history: rows.before(deploy),
          phases,
        });
        const link = {
          job,
          migrated: choice === "migrate" || choice === "reset",
          plan,
          identity: ruling.identity,
          ...done[0]!,
        };
        const ended = { ...link, changes: done.flatMap(({ changes }) => changes) };
        return { ruling, choice, ended, link: isFollowed ? link : undefined };
      } catch (error) {
        if (error instanceof JobFailure) return { ruling, choice, failure: error.message };
        throw error;
      }
    };
    const ruling = rulingFor();
    // These two restore nothing.
    const choices: (string | undefined)[] = ruling.needsApproval
      ? ruling.choices.filter((choice) => !["replay", "rebuild"].includes(choice))
      : [undefined];
    return { ruling, choices, restore };
  }

  /** Of the tables that have to be right, or else of those that the verdicts call off. */
  async check(
    links: Link[],
    { ruling, ended, failure }: Restore,
    among: "promised" | "off" = "promised",
  ): Promise<Result> {
    if (ended === undefined) return { kind: "failed restore", details: failure! };
    const tables = ended.job.queries
      .map(({ table }) => table)
      .filter((table) => ruling.off.includes(table) === (among === "off"));
    const results = await Promise.all(tables.map((table) => this.checkTable(table, [...links, ended])));
    const worst = results.find((it) => "details" in it) ?? results.find(({ kind }) => kind === "unjudged");
    return worst ?? results.find(({ kind }) => kind === "right") ?? { kind: "restored" };
  }

  private async checkTable(table: string, links: Link[]): Promise<Result> {
    const history = links.flatMap(({ plan, changes }) => {
      const schema = sinksOf(plan).get(table);
      return schema ? [{ schema, changes: changes.filter((change) => change.table === table) }] : [];
    });
    const breaches: (Breach | undefined)[] = [];
    for (const query of readingsOf(table, links)) {
      const expected = await this.oracle.ask(query, links.length - 1);
      const breach = expected && breachOf(history, expected);
      if (expected && !breach) return { kind: history.at(-1)!.changes.length > 0 ? "right" : "restored" };
      breaches.push(breach);
      // No reading excuses this.
      if (breach?.kind === "took back rows never written") break;
    }
    return breaches[0] ? { kind: breaches[0].kind, table, details: formatBreach(breaches[0]) } : { kind: "unjudged" };
  }

  private phase(deploy: number, { options }: Job) {
    return this.rows.phase(deploy, Number(options["parallelism.default"] ?? 1));
  }
}

async function unlessRefused<T>(attempt: () => Promise<T>): Promise<T | undefined> {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof JobFailure)) throw error;
    if (process.env.FLINKSQL_CHAINS_REFUSALS) console.error(error.message.slice(0, 600));
    return undefined;
  }
}
