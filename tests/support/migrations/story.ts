// Runs one job through several launches, each of which reads a few rows and leaves a savepoint.
import type { RestoreRequest } from "../../../provider/planner/manifest";
import { compareState } from "../../../provider/verdicts/compare";
import { Bench, type Deployment, type Phase } from "../differential/bench";
import { restoring } from "../differential/restore";
import { decideByHand, type Hints } from "./by-hand";

export interface Launched extends Phase {
  sql: string;
  deployment: Deployment;
  /** The values of the last row that it wrote. */
  last: string | undefined;
}

export class Story {
  private readonly folder = Bench.newFolder();
  private launches = 0;

  /** Whether the next launches leave a savepoint in the backend's own format. */
  native = false;

  private constructor(private readonly bench: Bench) {}

  static async on(version: string): Promise<Story> {
    return new Story(await Bench.of(version));
  }

  async start(sql: string, rows: object[]): Promise<Launched> {
    const plan = await this.bench.plan(sql);
    return this.launch(sql, { plan, identity: compareState(undefined, plan, { generation: 1 }).identity }, rows);
  }

  async migrate(old: Launched, sql: string, rows: object[], hints?: Hints, table?: string): Promise<Launched> {
    const plan = await this.bench.plan(sql);
    const decided = decideByHand(old.deployment, plan, hints, this.launches + 1);
    return this.launch(sql, restoring({ ...old.deployment, savepoint: old.savepoint }, plan, decided), rows, table);
  }

  async keep(old: Launched, sql: string, rows: object[]): Promise<Launched> {
    const plan = await this.bench.plan(sql);
    const decided = { ...decideByHand(old.deployment, plan, {}, this.launches + 1), migrations: {} };
    return this.launch(sql, restoring({ ...old.deployment, savepoint: old.savepoint }, plan, decided), rows);
  }

  /** With the arguments that it had, from the savepoint of any launch. */
  relaunch({ sql, deployment }: Launched, { savepoint }: Launched, rows: object[], request?: RestoreRequest) {
    const from = { ...deployment.from, ...request, savepoint, identity: deployment.identity };
    return this.launch(sql, { ...deployment, from }, rows);
  }

  private async launch(sql: string, deployment: Deployment, rows: object[], folder = "l"): Promise<Launched> {
    const ts = new Date(++this.launches * 1000).toISOString().replace("T", " ").replace("Z", "");
    const file = { folder, name: `rows${this.launches}`, lines: rows.map((row) => JSON.stringify({ ts, ...row })) };
    const [phase] = await this.bench.run({
      sql,
      folder: this.folder,
      deployment,
      phases: [[file], []],
      native: this.native,
    });
    return { ...phase!, sql, deployment, last: phase!.changes.at(-1)?.values.join(", ") };
  }
}
