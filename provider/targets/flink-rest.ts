import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { digestOfBytes } from "../digest";
import { UserError } from "../errors";
import { Refusal, RestClient, rootCause, Unreachable } from "./rest-client";
import { SavepointFailed, type Observation } from "./target";

export const ENDED = { FINISHED: "finished", CANCELED: "cancelled", FAILED: "failed" } as const;
const TRIGGER_WAIT_MS = 3000;
const CANCEL_TIMEOUT_MS = 4 * 60_000;
// The job processes nothing between its savepoint and our noticing it.
const POLL_MS = 40;

const jobSchema = z.object({
  state: z.string(),
  "job-type": z.string().nullish(),
  "end-time": z.number(),
  now: z.number(),
  vertices: z.array(z.object({ tasks: z.record(z.string(), z.number()), parallelism: z.number() })),
});
const snapshotSchema = z
  .object({ id: z.number(), external_path: z.string().nullish(), latest_ack_timestamp: z.number() })
  .nullish();
const checkpointsSchema = z.object({
  counts: z.object({ completed: z.number() }),
  latest: z.object({ completed: snapshotSchema, savepoint: snapshotSchema }),
});
const exceptionsSchema = z.object({
  exceptionHistory: z.object({ entries: z.array(z.object({ stacktrace: z.string(), timestamp: z.number() })) }),
});
const operationSchema = z.object({ status: z.object({ id: z.string() }) });
const savepointSchema = z.object({
  operation: z
    .object({ location: z.string().nullish(), "failure-cause": z.object({ "stack-trace": z.string() }).nullish() })
    .nullish(),
});

// By job id. A cluster that shuts down waits for minutes if the result of a request has not been read.
const unreadTriggers = new Map<string, string[]>();

/** The calls about one job that every target makes in the same way. */
export class FlinkRest {
  constructor(readonly client: RestClient) {}

  async observe(jobId: string): Promise<Observation> {
    const job = await this.details(jobId);
    if (job === undefined) return { status: "absent" };
    const [checkpoints, exceptions] = await Promise.all([
      this.checkpoints(jobId),
      this.client.find(`/jobs/${jobId}/exceptions?maxExceptions=1`, exceptionsSchema),
    ]);
    // A periodic checkpoint can complete before a requested one, and the caller may then ask no more.
    const deadline = Date.now() + (checkpoints?.counts.completed ? TRIGGER_WAIT_MS : 0);
    while (!(await this.readTriggers(jobId)) && Date.now() < deadline) await sleep(POLL_MS);
    const failure = exceptions?.exceptionHistory.entries[0];
    const [latest] = [checkpoints?.latest.completed, checkpoints?.latest.savepoint]
      .flatMap((snapshot) => snapshot ?? [])
      .sort((a, b) => b.id - a.id);
    const path = latest?.external_path;
    return {
      status: statusOf(job, failure !== undefined),
      completedSnapshots: checkpoints?.counts.completed ?? 0,
      // A checkpoint that is not retained has a placeholder in angle brackets for its path.
      latest: latest && path && !path.startsWith("<") ? { id: latest.id, path } : undefined,
      failure: failure && rootCause(failure.stacktrace),
      failedSinceSnapshot: failure !== undefined && failure.timestamp > (latest?.latest_ack_timestamp ?? 0),
      webUrl: `${this.client.endpoint.name}/#/job/${job.state in ENDED ? "completed" : "running"}/${jobId}/overview`,
    };
  }

  /** `undefined` for a job that Flink does not know. */
  async state(jobId: string): Promise<string | undefined> {
    return (await this.client.find(`/jobs/${jobId}/status`, z.object({ status: z.string() })))?.status;
  }

  async liveJobs(): Promise<string[]> {
    const { jobs } = await this.client.get(
      "/jobs",
      z.object({ jobs: z.array(z.object({ id: z.string(), status: z.string() })) }),
    );
    return jobs.filter(({ status }) => !(status in ENDED)).map(({ id }) => id);
  }

  async describeVertices(jobId: string): Promise<string[]> {
    const schema = z.object({ plan: z.object({ nodes: z.array(z.object({ description: z.string() })) }) });
    return (await this.client.get(`/jobs/${jobId}/plan`, schema)).plan.nodes.map(({ description }) => description);
  }

  async requestCheckpoint(jobId: string): Promise<void> {
    const trigger = await this.client.change(
      "POST",
      `/jobs/${jobId}/checkpoints`,
      {},
      z.object({ "request-id": z.string() }),
    );
    unreadTriggers.set(jobId, [...(unreadTriggers.get(jobId) ?? []), trigger["request-id"]]);
  }

  async savepoint(jobId: string, options: { directory: string; stop: boolean; timeoutMs: number }): Promise<string> {
    const { directory, stop, timeoutMs } = options;
    // With the same trigger id, a repeated request joins the first.
    const triggerId = digestOfBytes(`${jobId} ${directory} ${stop}`).slice(0, 32);
    const [action, body] = stop
      ? ["stop", { targetDirectory: directory, drain: false }]
      : ["savepoints", { "target-directory": directory, "cancel-job": false }];
    await this.client.change("POST", `/jobs/${jobId}/${action}`, { ...body, triggerId }, z.unknown());

    const path = await poll(timeoutMs, `The savepoint of job ${jobId} did not complete`, async () => {
      const { operation } = await this.client.get(`/jobs/${jobId}/savepoints/${triggerId}`, savepointSchema);
      const failure = operation?.["failure-cause"];
      if (failure) throw new SavepointFailed(`The savepoint failed: ${rootCause(failure["stack-trace"])}`);
      return operation?.location ?? undefined;
    });
    // An application cluster ends with its job.
    if (stop)
      await this.awaitEnd(jobId).catch((error) => error instanceof Unreachable || Promise.reject(error as Error));
    return path;
  }

  async cancel(jobId: string): Promise<void> {
    // Flink refuses to cancel a job that has ended or that it does not know, and either will do.
    await this.client.change("PATCH", `/jobs/${jobId}?mode=cancel`, undefined, z.unknown()).catch(async (error) => {
      if (!(error instanceof Refusal && (await this.hasEnded(jobId)))) throw error;
    });
    await this.awaitEnd(jobId);
  }

  /**
   * Flink caches all but a job's status for seconds. For a job that has just ended this waits the cache out,
   * or its last checkpoint could be missed.
   */
  private async details(jobId: string): Promise<z.infer<typeof jobSchema> | undefined> {
    const state = await this.state(jobId);
    if (state === undefined) return undefined;
    const job = await this.client.find(`/jobs/${jobId}`, jobSchema).catch((error) => {
      // Flink 1.20 cannot describe the failed job that stands for an application which never submitted one.
      if (state !== "FAILED" || !(error instanceof Refusal && error.trace.includes("NullPointerException")))
        throw error;
      return { state, vertices: [], "end-time": 0, now: Infinity };
    });
    if (job === undefined) return undefined;
    if (!(state in ENDED)) return { ...job, state };
    const about = await this.client.get("/config", z.object({ "refresh-interval": z.number() }));
    const sinceEnd = job.state in ENDED ? job.now - job["end-time"] : 0;
    await sleep(Math.max(0, about["refresh-interval"] - sinceEnd));
    return { ...job, state };
  }

  /** Whether all are read. */
  private async readTriggers(jobId: string): Promise<boolean> {
    const unread: string[] = [];
    for (const id of unreadTriggers.get(jobId) ?? []) {
      const result = await this.client.get(`/jobs/${jobId}/checkpoints/${id}`, operationSchema).catch(() => undefined);
      if (result?.status.id === "IN_PROGRESS") unread.push(id);
    }
    unreadTriggers.set(jobId, unread);
    return unread.length === 0;
  }

  private async awaitEnd(jobId: string): Promise<void> {
    await poll(CANCEL_TIMEOUT_MS, `Job ${jobId} did not end`, async () => (await this.hasEnded(jobId)) || undefined);
  }

  private async hasEnded(jobId: string): Promise<boolean> {
    const state = await this.state(jobId);
    return state === undefined || state in ENDED;
  }

  private async checkpoints(jobId: string): Promise<z.infer<typeof checkpointsSchema> | undefined> {
    try {
      return await this.client.get(`/jobs/${jobId}/checkpoints`, checkpointsSchema);
    } catch (error) {
      // A batch job has no checkpoints, and neither has a job that has not got past its set-up.
      const none = /not been enabled|NotFoundException|UnavailableDispatcherOperationException/;
      if (error instanceof Refusal && none.test(error.trace)) return undefined;
      throw error;
    }
  }
}

function statusOf(job: z.infer<typeof jobSchema>, hasFailed: boolean): Exclude<Observation["status"], "absent"> {
  if (job.state in ENDED) return ENDED[job.state as keyof typeof ENDED];
  const tasksAreUp =
    job.vertices.length > 0 &&
    job.vertices.every(({ tasks, parallelism }) => (tasks.RUNNING ?? 0) + (tasks.FINISHED ?? 0) >= parallelism);
  // A batch job runs its stages one after another.
  if (job.state === "RUNNING" && (tasksAreUp || job["job-type"] === "BATCH")) return "running";
  return hasFailed || !["INITIALIZING", "CREATED", "RUNNING"].includes(job.state) ? "restarting" : "starting";
}

export async function poll<T>(timeoutMs: number, complaint: string, probe: () => Promise<T | undefined>): Promise<T> {
  const start = Date.now();
  for (;;) {
    const result = await probe();
    if (result !== undefined) return result;
    const elapsed = Date.now() - start;
    if (elapsed > timeoutMs) throw new UserError(`${complaint} in ${Math.round(timeoutMs / 1000)} s.`);
    await sleep(Math.min(1000, Math.max(POLL_MS, elapsed / 20)));
  }
}
