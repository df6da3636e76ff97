import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { temporaryFolder } from "../../support/processes";
import { eventually } from "../../support/wait";
import type { FlinkOnYarn } from "../../support/yarn";

/** Selects the input files, so a job that did not get this secret reads nothing. */
export const SECRET = ".*(txt|planted-7f3a)";

/** A count whose input is deleted once it is checkpointed, so that only restored state can give the right total. */
export class WordCount {
  private readonly input = path.join(temporaryFolder("words"), "in");
  private sent = 0;

  constructor(private readonly yarn: FlinkOnYarn) {
    mkdirSync(this.input);
  }

  sql({ pattern = "${secret:pattern}", settings = {} as Record<string, string> } = {}): string {
    const all = { "execution.checkpointing.interval": "1s", ...settings };
    return `${Object.entries(all)
      .map(([key, value]) => `SET '${key}' = '${value}';`)
      .join("\n")}
      CREATE TEMPORARY FUNCTION shout AS 'Shout';
      CREATE TABLE words (word STRING) WITH (
        'connector' = 'filesystem', 'path' = 'file://${this.input}', 'format' = 'csv',
        'source.monitor-interval' = '200ms', 'source.path.regex-pattern' = '${pattern}'
      );
      CREATE TABLE counts (word STRING, total BIGINT) WITH ('connector' = 'print');
      INSERT INTO counts SELECT shout(word), COUNT(*) FROM words GROUP BY shout(word);`;
  }

  /** The one live application, with the REST API of its one job. */
  async running() {
    const applications = await this.yarn.resourceManager.live();
    assert.equal(applications.length, 1, JSON.stringify(applications));
    const [application] = applications;
    const get = async (route: string): Promise<any> =>
      (await fetch(`http://${application.amRPCAddress}${route}`)).json();
    const [{ id: jobId, status }] = (await get("/jobs")).jobs;
    assert.equal(status, "RUNNING");
    return { application, jobId, get, checkpoints: () => get(`/jobs/${jobId}/checkpoints`) };
  }

  /** Sends one more word, and waits until the job has printed the total of all and has checkpointed it. */
  async goesOn(): Promise<void> {
    const { application, checkpoints } = await eventually("the job", () => this.running());
    const file = path.join(this.input, `${++this.sent}.txt`);
    writeFileSync(`${this.input}.draft`, "flink\n");
    renameSync(`${this.input}.draft`, file);
    const lastTotal = () =>
      [...this.logs(application.id, /taskmanager.out$/).matchAll(/\[FLINK, (\d+)\]/g)].at(-1)?.[1];
    await eventually(`a total of ${this.sent}`, () => (assert.equal(lastTotal(), String(this.sent)), true));
    const printedAt = Date.now();
    await eventually("a checkpoint", async () => (await checkpoints()).latest.completed.trigger_timestamp > printedAt);
    rmSync(file);
  }

  /** What the containers have written, oldest first. */
  logs(applicationId = "", name = /\.(log|out|err)$/): string {
    const folder = path.join(this.yarn.site.folder, "containers", applicationId);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => name.test(file));
    return files
      .sort()
      .map((file) => readFileSync(path.join(folder, file), "utf8"))
      .join("\n");
  }
}
