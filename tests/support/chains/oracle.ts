// Runs queries over all of the input, with no restore. Those asked for together share one job.
import { Bench, type InputFile } from "../differential/bench";
import { JobFailure } from "../differential/driver";
import type { Expected } from "../differential/promise";
import type { Query } from "./job";
import { unlessUnfit } from "./random";
import type { Rows } from "./rows";
import { oracleScriptOf, statementsOf } from "./sql";

interface Question {
  query: Query;
  answer(expected: Promise<Expected | undefined>): void;
}

export class Oracle {
  private readonly answers = new Map<string, Promise<Expected | undefined>>();
  private readonly batches = new Map<string, Question[]>();

  constructor(
    private readonly version: string,
    private readonly rows: Rows,
  ) {}

  /** What it writes before and after the time of the given deploy. Undefined if it cannot be run. */
  async ask(asked: Query, deploy: number): Promise<Expected | undefined> {
    const outputs = asked.outputs.map((output, index) => ({ ...output, name: `c${index}` }));
    const query: Query = { ...asked, table: "o", sink: "plain", text: "STRING", outputs };
    const sql = unlessUnfit(() => statementsOf(query, true));
    if (sql === undefined) return undefined;
    const input = `${deploy} ${query.late ?? ""}`;
    const answer =
      this.answers.get(input + sql) ?? new Promise((answer) => this.enqueue(input, deploy, { query, answer }));
    this.answers.set(input + sql, answer);
    return answer;
  }

  private enqueue(input: string, deploy: number, question: Question): void {
    if (this.batches.has(input)) return void this.batches.get(input)!.push(question);
    const batch = [question];
    this.batches.set(input, batch);
    setImmediate(() => {
      this.batches.delete(input);
      const together = this.run(
        batch.map(({ query }) => query),
        deploy,
      );
      for (const [index, { query, answer }] of batch.entries()) {
        const alone = async () => (batch.length > 1 ? (await this.run([query], deploy))?.[0] : undefined);
        answer(together.then((answers) => answers?.[index] ?? alone()));
      }
    });
  }

  private async run(queries: Query[], deploy: number): Promise<Expected[] | undefined> {
    const sql = oracleScriptOf(
      queries.map((query, index) => ({ ...query, table: `o${index}` })),
      this.version,
    );
    const isLate = ({ folder }: InputFile) => queries[0]!.late?.includes(folder);
    const earlier = this.rows.before(deploy);
    const later = this.rows.phaseAndEnding(deploy).map((file) => {
      const delayed = earlier.filter((other) => other.folder === file.folder && isLate(other));
      return { ...file, lines: [...delayed.flatMap(({ lines }) => lines), ...file.lines] };
    });
    try {
      const bench = await Bench.of(this.version);
      const phases = await bench.run({
        sql,
        folder: Bench.newFolder(),
        fixed: this.rows.fixed,
        phases: [earlier.filter((file) => !isLate(file)), later],
      });
      return queries.map((_, index) => {
        const [before, after] = phases.map(({ changes }) => changes.filter(({ table }) => table === `o${index}`));
        return { before: before!, after: after!, keyless: true };
      });
    } catch (error) {
      if (error instanceof JobFailure) return undefined;
      throw error;
    }
  }
}
