// Two stacks share one real cluster: files to files, and Kafka to Paimon. Submitting Paimon's jars is slow, so that
// stack meets every fault only with FLINKSQL_FAULTS=all.
import assert from "node:assert/strict";
import path from "node:path";
import { assertEachOnce, guardedNumbering, FilePipeline } from "../../support/file-pipeline";
import type { Standalone } from "../../support/flink-home";
import { passesHeader, passesJar } from "../../support/functions";
import { jobStack, type JobStack } from "../../support/jobs";
import { startKafka, type KafkaBroker } from "../../support/kafka";
import { PAIMON_DEPENDENCIES } from "../../support/paimon";
import { paimonRows } from "../../support/paimon-reader";
import { temporaryFolder } from "../../support/processes";
import { noInterference, startProxy, type Exchange, type Proxy } from "../../support/proxy";
import { failed, succeeded } from "../../support/pulumi";
import { cancelJobs, liveJobs, SESSION_SLOTS, sharedSession } from "../../support/session";
import { eventually } from "../../support/wait";

interface Pipeline {
  sql(query: string): string;
  dependencies: string[];
  send(): unknown;
  goesOn(): Promise<unknown>;
}

function filesToFiles(): Pipeline {
  const files = new FilePipeline();
  return { sql: (query) => files.sql(query), dependencies: [], send: () => files.send(), goesOn: () => files.goesOn() };
}

async function kafkaToPaimon(kafka: KafkaBroker): Promise<Pipeline> {
  await kafka.createTopics(["records"], 1);
  const warehouse = temporaryFolder("warehouse");
  let sent = 0;
  const send = () =>
    kafka.produce(
      "records",
      Array.from({ length: 5 }, () => ({ id: ++sent })),
    );
  return {
    dependencies: [...PAIMON_DEPENDENCIES, "maven:org.apache.flink:flink-connector-kafka:3.4.0-1.20"],
    sql: (query) => `SET 'execution.checkpointing.interval' = '1 s';
CREATE TABLE records (id BIGINT, arrival AS PROCTIME()) WITH ('connector' = 'kafka', 'topic' = 'records', 'format' = 'json',
  'properties.bootstrap.servers' = '${kafka.servers}', 'scan.startup.mode' = 'earliest-offset');
CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'file://${warehouse}');
CREATE TABLE IF NOT EXISTS lake.\`default\`.numbered (id BIGINT, place BIGINT) WITH ('file.format' = 'avro');
INSERT INTO lake.\`default\`.numbered ${query};`,
    send,
    async goesOn() {
      await send();
      await eventually("the last record", async () =>
        (await paimonRows(warehouse, "numbered")).some(([id]) => id === sent),
      );
      assertEachOnce(await paimonRows(warehouse, "numbered"), sent);
    },
  };
}

class Subject {
  private edits = 0;

  constructor(
    private readonly cluster: Standalone,
    readonly stack: JobStack,
    readonly proxy: Proxy,
    readonly pipeline: Pipeline,
  ) {}

  /** Declares a release that differs from all before it, and keeps its state. */
  async edit({ broken = false, session = {}, ...args }: Record<string, any> = {}): Promise<JobStack> {
    const header = passesHeader(broken ? this.cluster.folder : "none");
    const sql = header + this.pipeline.sql(guardedNumbering(++this.edits));
    const dependencies = [await passesJar(), ...this.pipeline.dependencies];
    const target = { session: { url: this.proxy.url, ...session } };
    await this.pipeline.send();
    this.stack.declare({
      job: { sql, dependencies, target, stateDir: path.join(this.stack.folder, "..", "state"), ...args },
    });
    return this.stack;
  }

  /** Kills an `up` at the first request for which `isTheMoment` holds, which gets no answer. */
  async killUp(isTheMoment: (exchange: Exchange) => boolean | Promise<boolean>): Promise<void> {
    const up = this.stack.startUp();
    let killed: Promise<unknown> | undefined;
    this.proxy.interfere = async (exchange) => {
      if (!killed && !(await isTheMoment(exchange))) return "answer";
      await (killed ??= up.kill());
      return "cut";
    };
    const { output } = await up.result;
    assert(killed, `The moment never came:\n${output}`);
    await killed;
    this.proxy.interfere = noInterference;
  }

  async theJob(): Promise<string> {
    const live = await liveJobs(this.cluster.url, `faults/${this.stack.name}/job`);
    assert.equal(live.length, 1, "live copies of the job");
    return live[0]!;
  }

  async isWhole(): Promise<void> {
    await this.pipeline.goesOn();
    await this.theJob();
  }

  async recovers(): Promise<void> {
    succeeded(await this.stack.up());
    assert.equal((await this.stack.outputs()).job.jobId, await this.theJob());
    await this.isWhole();
  }
}

const isTrial = ({ line, body }: Exchange) => line.endsWith("/run") && body.includes("--dry-run");
const isStart = (exchange: Exchange) => exchange.line.endsWith("/run") && !isTrial(exchange);
const isStop = ({ line }: Exchange) => line.endsWith("/stop");
const answered = async (exchange: Exchange, line: RegExp, answer: RegExp) =>
  line.test(exchange.line) && answer.test(await exchange.forward());

describe("faults in a rollout", function () {
  this.bail(true);
  let cluster: Standalone;
  let kafka: KafkaBroker;
  let subjects: Subject[] = [];
  const alsoOnPaimon = /first job|being submitted/;
  const fault = (title: string, scenario: (subject: Subject, all: Subject[]) => Promise<unknown>) =>
    it(title, async () => {
      const chosen =
        process.env.FLINKSQL_FAULTS === "all" || alsoOnPaimon.test(title) ? subjects : subjects.slice(0, 1);
      const outcomes = await Promise.allSettled(chosen.map((subject) => scenario(subject, chosen)));
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    });

  before(async () => {
    [cluster, kafka] = await Promise.all([sharedSession(), startKafka()]);
    subjects = await Promise.all(
      Object.entries({ files: filesToFiles(), paimon: await kafkaToPaimon(kafka) }).map(
        async ([name, pipeline]) =>
          new Subject(cluster, await jobStack({ project: "faults", name }), await startProxy(cluster.url), pipeline),
      ),
    );
  });
  after(async () => {
    for (const { proxy } of subjects) proxy.stop();
    await cancelJobs(cluster.url);
    await kafka.stop();
  });

  const kills: Record<string, (exchange: Exchange) => boolean | Promise<boolean>> = {
    "as the first job is submitted": async (exchange) => isStart(exchange) && !!(await exchange.forward()),
    "after the upload and the trial": async (exchange) => isTrial(exchange) && !!(await exchange.forward()),
    "after asking for the savepoint": async (exchange) => isStop(exchange) && !!(await exchange.forward()),
    "after the savepoint, before its path is recorded": (exchange) =>
      answered(exchange, /\/savepoints\//, /"location"/),
    "before the new job is submitted": isStart,
    "while the new job is being submitted": (exchange) =>
      isStart(exchange) && (exchange.forward().catch(() => {}), true),
    "after the first checkpoint, before that is recorded": (() => {
      const started = new Set<string>();
      return (exchange: Exchange) => {
        if (isStart(exchange)) started.add(JSON.parse(exchange.body).jobId);
        return started.has(exchange.line.split("/")[2]!) && answered(exchange, /\/checkpoints$/, /"completed":[1-9]/);
      };
    })(),
  };
  for (const [moment, isTheMoment] of Object.entries(kills)) {
    fault(`a kill ${moment}`, async (subject) => {
      await subject.edit();
      await subject.killUp(isTheMoment);
      await subject.recovers();
    });
  }

  fault("the replies to the stop and the submission are lost", async (subject) => {
    const toLose = new Set([isStop, isStart]);
    subject.proxy.interfere = async (exchange) => {
      if (![...toLose].some((matches) => matches(exchange) && toLose.delete(matches))) return "answer";
      await exchange.forward();
      return "cut";
    };
    await subject.edit();
    await subject.recovers();
    assert.equal(toLose.size, 0);
  });

  fault("the savepoint fails", async (subject) => {
    const before = await subject.theJob();
    const config = {
      "execution.checkpointing.savepoint-dir": `file://${subject.stack.folder}/jobs.json/below-a-file`,
    };
    assert.match(
      failed(await (await subject.edit({ config })).up()).output,
      /The savepoint failed: .*was not stopped/s,
    );
    assert.equal(await subject.theJob(), before);
    await subject.isWhole();
  });

  fault("a function throws as its task starts", async (subject) => {
    const { output } = failed(await (await subject.edit({ broken: true })).up());
    assert.match(
      output,
      /The new job failed: java.lang.IllegalStateException: the breaker is open.*previous release runs again/s,
    );
    await subject.isWhole();
  });

  fault("a kill in the rollback, after which the edit is mended", async (subject) => {
    let starts = 0;
    await subject.edit({ broken: true, config: { "restart-strategy.type": "none" } });
    await subject.killUp((exchange) => isStart(exchange) && ++starts === 2);
    await subject.edit();
    await subject.recovers();
  });

  const tooLarge = {
    resources: { operators: [{ uid: "1_source", resource: { cpu: SESSION_SLOTS + 1, heap: "64 MB" } }] },
  };

  fault("there are too few slots", async (subject) => {
    const before = await subject.theJob();
    assert.match(
      failed(await (await subject.edit(tooLarge)).up()).output,
      /does not fit .*: it needs 1 slots? of 13 CPU/,
    );
    assert.equal(await subject.theJob(), before);
  });

  fault("there are too few slots, and that shows only at the deadline", async (subject) => {
    await subject.edit({ ...tooLarge, session: { capacityCheck: false }, deadlineSeconds: 5 });
    assert.match(failed(await subject.stack.up()).output, /The new job failed: .*previous release runs again/s);
    await subject.isWhole();
  });

  let forgetting: Promise<void> | undefined;
  fault("the JobManager restarts between two deploys, and forgets its jobs", async (subject) => {
    await (forgetting ??= cluster.restartJobManager());
    await subject.edit();
    await subject.recovers();
  });

  const stopped = new Set<Subject>();
  let restart: Promise<void> | undefined;
  fault("the JobManager restarts between the stop and the submission", async (subject, all) => {
    subject.proxy.interfere = async (exchange) => {
      if (!isStart(exchange)) return "answer";
      subject.proxy.interfere = noInterference;
      stopped.add(subject);
      await eventually("every stack to have stopped its job", () => stopped.size === all.length);
      await (restart ??= cluster.restartJobManager());
      return "cut";
    };
    await subject.edit();
    await subject.recovers();
    assert(stopped.has(subject));
  });
});
