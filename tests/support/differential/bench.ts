// Runs many small jobs side by side on one real cluster, each through the bootstrap jar.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { digestOfBytes } from "../../../provider/digest";
import type { Plan } from "../../../provider/plan/model";
import { bootstrapJar, chooseFlink } from "../../../provider/jvm/flink";
import type { Manifest } from "../../../provider/planner/manifest";
import { FlinkRest } from "../../../provider/targets/flink-rest";
import { newJobId } from "../../../provider/targets/job-id";
import { LocalCluster } from "../../../provider/targets/local/cluster";
import { RestClient } from "../../../provider/targets/rest-client";
import { SessionTarget } from "../../../provider/targets/session";
import type { Artifact } from "../../../provider/targets/target";
import { planned } from "../edits/plans";
import { atExit, killIfAlive, temporaryFolder } from "../processes";
import { eventually } from "../wait";
import { recordsIn, type Part } from "./rows";

export interface Script {
  text: string;
  plan: Plan;
  variables: Record<string, string>;
}

export interface Job {
  jobId: string;
  script: Script;
}

const clusterConfig = {
  "taskmanager.numberOfTaskSlots": "512",
  "taskmanager.memory.managed.size": "32g",
  "taskmanager.memory.segment-size": "4kb",
  "metrics.fetcher.update-interval": "1000",
  "restart-strategy.type": "none",
};

export class Bench {
  private readonly rest: FlinkRest;
  private readonly target: SessionTarget;
  private readonly jar = artifact("bootstrap.jar", readFileSync(bootstrapJar()));

  private constructor(
    readonly version: string,
    private readonly cluster: LocalCluster,
    url: string,
    readonly stop: () => Promise<void>,
  ) {
    this.rest = new FlinkRest(new RestClient({ url, name: url }));
    this.target = new SessionTarget({ url, name: url });
  }

  static async start(version: string): Promise<Bench> {
    const cluster = new LocalCluster(temporaryFolder("differential"));
    const { pid, url } = await cluster.start(chooseFlink(version), { config: clusterConfig });
    const withdraw = atExit(() => killIfAlive(pid));
    return new Bench(version, cluster, url, () => cluster.stop().finally(withdraw));
  }

  /** Points an edit's script at `folder`, and has each print table mark its lines with the job and its own name. */
  async prepare(sql: string, folder: string): Promise<Script> {
    const text = sql
      .replaceAll("/data/", "${data}/")
      .replace(/(CREATE TABLE (o\d) .*'connector' = 'print')/g, "$1, 'print-identifier' = '$${job}/$2'");
    // Table options are no part of the plan's fingerprint, so one cached plan serves every folder and job.
    const plan = await planned(text, this.version, { variables: { data: "/data", job: "" } });
    return { text, plan, variables: { data: folder } };
  }

  async run(script: Script, uids: Manifest["uids"], restore?: { path: string; mayDrop: string[] }): Promise<Job> {
    const jobKey = randomUUID();
    const jobId = newJobId(jobKey);
    const manifest: Manifest = {
      version: 1,
      script: { name: "job.sql", text: script.text },
      variables: { ...script.variables, job: jobId },
      fingerprint: script.plan.digests.fingerprint,
      uids,
    };
    const launch = {
      jobKey,
      jobId,
      flinkVersion: this.version,
      config: {},
      bootstrap: this.jar,
      manifest: artifact("deployment.json", Buffer.from(JSON.stringify(manifest))),
      dependencies: [],
      arguments: (restore?.mayDrop ?? []).flatMap((uid) => ["--may-drop", uid]),
      secrets: {},
      slots: [],
    };
    await this.target.start(launch, restore?.path);
    return { jobId, script };
  }

  /** Waits until each source has emitted the parts that `partsFor` names. Fails at once if the job does. */
  async awaitInput({ jobId, script }: Job, partsFor: (operatorId: string) => Part[]): Promise<void> {
    const sources = script.plan.operators.filter(({ inputs }) => inputs.length === 0);
    const expected = sources.flatMap(({ id, node }) => {
      const folder = script.plan.tables.find((table) => table.node === node)!.options.path!;
      return partsFor(id).map((part) => recordsIn(folder, part));
    });
    const outcome = await eventually(
      "the job to read its input",
      async () => {
        const seen = await this.rest.observe(jobId);
        if (seen.status === "failed") return seen;
        return seen.status === "running" && (await this.recordsRead(jobId)) >= sum(expected) && seen;
      },
      { timeoutMs: 240_000, intervalMs: 1000 },
    );
    assert.equal(outcome.status, "running", outcome.failure);
  }

  /** Its barrier also pushes all that was read through to the sinks. */
  savepoint({ jobId }: Job, stop: boolean): Promise<string> {
    const directory = `file://${path.join(this.cluster.folder, "savepoints")}`;
    return this.rest.savepoint(jobId, { directory, stop, timeoutMs: 240_000 });
  }

  /** Ends event time, so that every window fires, and then the job. */
  async drain({ jobId }: Job): Promise<void> {
    const body = { targetDirectory: `file://${path.join(this.cluster.folder, "savepoints")}`, drain: true };
    await this.rest.client.change("POST", `/jobs/${jobId}/stop`, body, z.unknown());
    const ended = async () => /FINISHED|FAILED/.exec((await this.rest.state(jobId)) ?? "")?.[0];
    if ((await eventually("the job to finish", ended)) === "FINISHED") return;
    assert.fail(JSON.stringify(await this.rest.observe(jobId)));
  }

  /** The changes that the job has printed, as `o1 +I[a, 1]`. */
  printed({ jobId }: Job): string[] {
    const lines = readFileSync(this.cluster.outputFile, "utf8").matchAll(
      new RegExp(`^${jobId}/(o\\d)[:\\d]*> (.*)$`, "gm"),
    );
    return [...lines].map(([, table, change]) => `${table} ${change}`);
  }

  private async recordsRead(jobId: string): Promise<number> {
    const { client } = this.rest;
    const { vertices } = await client.get(
      `/jobs/${jobId}`,
      z.object({ vertices: z.array(z.object({ id: z.string(), name: z.string() })) }),
    );
    const counts = vertices
      .filter(({ name }) => name.startsWith("Source"))
      .map(async ({ id }) => {
        const metrics = `/jobs/${jobId}/vertices/${id}/subtasks/metrics`;
        const known = await client.get(metrics, z.array(z.object({ id: z.string() })));
        const name = known.find((metric) => /^Source.*\.numRecordsIn$/.test(metric.id))?.id;
        if (name === undefined) return 0;
        return (
          await client.get(`${metrics}?get=${encodeURIComponent(name)}`, z.array(z.object({ sum: z.number() })))
        )[0]!.sum;
      });
    return sum(await Promise.all(counts));
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function artifact(name: string, bytes: Buffer): Artifact {
  return { name, digest: digestOfBytes(bytes), uri: name, read: async () => bytes };
}
