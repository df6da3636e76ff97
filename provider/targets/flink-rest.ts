import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import * as z from "zod";
import { digestOfBytes } from "../digest";
import { redact } from "../redaction";
import {
  checkpointsSchema,
  exceptionsSchema,
  failuresOf,
  failureTimes,
  latestCause,
  latestSnapshot,
  restorable,
} from "./job-history";
import type { Checkpoints } from "./job-history";
import { readFlow } from "./job-flow";
import { readLoads } from "./job-load";
import { readProgress } from "./job-metrics";
import { fetchMetrics, overviewSchema } from "./metric-store";
import { holdsWithin, poll } from "./poll";
import { RestError, RestClient, Unreachable } from "./rest-client";
import { rootCause } from "./stack-trace";
import { SavepointFailed, type Failure, type Flow, type Observation } from "./target";
import type { FoundJob, Load, Progress, Report, SavepointOptions } from "./target";

export const ENDED = { FINISHED: "finished", CANCELED: "cancelled", FAILED: "failed" } as const;
const TRIGGER_WAIT_MS = 3000;
const CANCEL_TIMEOUT_MS = 4 * 60_000;
// The job processes nothing between its savepoint and our noticing it.
const POLL_MS = 50;
const REPORTS_AT_ONCE = 16;
const SET_UP_MS = 2000;

const jobSchema = z.object({
  state: z.string(),
  "job-type": z.string().nullish(),
  "end-time": z.number(),
  now: z.number(),
  timestamps: z.record(z.string(), z.number()).optional(),
  vertices: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      duration: z.number(),
      tasks: z.record(z.string(), z.number()),
      parallelism: z.number(),
    }),
  ),
});
type Job = z.infer<typeof jobSchema>;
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
  private readonly reporting = pLimit(REPORTS_AT_ONCE);
  private fetching?: ReturnType<typeof fetchMetrics>;

  constructor(readonly client: RestClient) {}

  async observe(jobId: string): Promise<Observation> {
    const job = await this.details(jobId);
    return job === undefined ? { status: "absent" } : this.observation(jobId, job);
  }

  /** The jobs that ask together share the first request, so a cluster that is down is waited for once. */
  async report(jobId: string): Promise<Report> {
    this.fetching ??= fetchMetrics(this.client).finally(() => (this.fetching = undefined));
    const { running, arrived } = await this.fetching;
    const { seen, job } = await this.reporting(async () => {
      const job = running.has(jobId) ? await this.client.find(`/jobs/${jobId}`, jobSchema) : undefined;
      return { job, seen: await (job ? this.observation(jobId, job, mayHaveFailed(job)) : this.observe(jobId)) };
    });
    if (job === undefined || seen.status !== "running") return { seen };
    await arrived;
    return { seen, flow: await this.reporting(() => readFlow(this.client, jobId, job.vertices)) };
  }

  async flow(jobId: string): Promise<Flow | undefined> {
    const { arrived } = await fetchMetrics(this.client);
    const [job] = await Promise.all([this.client.find(`/jobs/${jobId}`, jobSchema), arrived]);
    return job && readFlow(this.client, jobId, job.vertices);
  }

  async load(jobId: string): Promise<Load> {
    const { arrived } = await fetchMetrics(this.client);
    const [job] = await Promise.all([this.client.get(`/jobs/${jobId}`, jobSchema), arrived]);
    const checkpointId = (await this.checkpoints(jobId))?.latest.completed?.id;
    const vertices = await readLoads(this.client, jobId, job.vertices, checkpointId);
    return { vertices, stateBackend: await this.stateBackend(jobId) };
  }

  progress(jobId: string): Promise<Progress | undefined> {
    return readProgress(this.client, jobId);
  }

  async failures(jobId: string): Promise<Failure[]> {
    return failuresOf(await this.client.find(`/jobs/${jobId}/exceptions`, exceptionsSchema));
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

  async jobs(): Promise<FoundJob[]> {
    const overview = await this.client.get("/jobs/overview", overviewSchema);
    const live = overview.jobs.filter(({ state }) => !(state in ENDED));
    return this.reporting.map(live, async ({ jid, name, state }) => {
      const vertices = state === "RUNNING" ? await this.planNodes(jid) : `It is ${state}.`;
      return { jobId: jid, name: redact(name), vertices };
    });
  }

  async version(): Promise<string | undefined> {
    const about = await this.client.get("/config", z.object({ "flink-version": z.string() }));
    // Vendors add a suffix to Apache's version.
    return /^\d+\.\d+\.\d+/.exec(about["flink-version"])?.[0];
  }

  async describeVertices(jobId: string): Promise<string[]> {
    return (await this.planNodes(jobId)).map(({ description }) => description);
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

  async savepoint(
    jobId: string,
    { directory, stop, timeoutMs, format: asked = "canonical" }: SavepointOptions,
  ): Promise<string> {
    // No options of ours show the backend of an adopted job.
    const format = (await this.stateBackend(jobId)) === "ForStStateBackend" ? "native" : asked;
    // With the same trigger id, a repeated request joins the first.
    const triggerId = digestOfBytes(`${jobId} ${directory} ${stop} ${format}`).slice(0, 32);
    const [action, body] = stop
      ? ["stop", { targetDirectory: directory, drain: false }]
      : ["savepoints", { "target-directory": directory, "cancel-job": false }];
    await this.client.change(
      "POST",
      `/jobs/${jobId}/${action}`,
      { ...body, triggerId, formatType: format.toUpperCase() },
      z.unknown(),
    );

    const location = async (): Promise<string | undefined> => {
      const { operation } = await this.client.get(`/jobs/${jobId}/savepoints/${triggerId}`, savepointSchema);
      const failure = operation?.["failure-cause"];
      if (failure) throw new SavepointFailed(`The savepoint failed: ${rootCause(failure["stack-trace"])}`);
      return operation?.location ?? undefined;
    };
    const path = await poll(timeoutMs, `The savepoint of job ${jobId} did not complete`, location, POLL_MS);
    // An application cluster ends with its job.
    if (stop)
      await this.awaitEnd(jobId).catch((error) => error instanceof Unreachable || Promise.reject(error as Error));
    return path;
  }

  async cancel(jobId: string): Promise<void> {
    // Flink refuses to cancel a job that has ended or that it does not know, and either will do.
    await this.client.change("PATCH", `/jobs/${jobId}?mode=cancel`, undefined, z.unknown()).catch(async (error) => {
      if (!(error instanceof RestError && (await this.hasEnded(jobId)))) throw error;
    });
    await this.awaitEnd(jobId);
  }

  private async observation(jobId: string, job: Job, asksFailures = true): Promise<Observation> {
    const [checkpoints, failures] = await Promise.all([
      this.checkpoints(jobId),
      asksFailures ? this.failures(jobId) : [],
    ]);
    // A periodic checkpoint can complete before a requested one, and the caller may then ask no more.
    await holdsWithin(checkpoints?.counts.completed ? TRIGGER_WAIT_MS : 0, () => this.readTriggers(jobId), POLL_MS);
    const { name, webUrl = `${name}/` } = this.client.endpoint;
    const [failure] = failures;
    const times = failureTimes(failures);
    const { completed, savepoint, restored } = checkpoints?.latest ?? {};
    const snapshotAt = Math.max(completed?.latest_ack_timestamp ?? 0, savepoint?.latest_ack_timestamp ?? 0);
    return {
      status: statusOf(job, failure !== undefined),
      isRestoring: job.vertices.some(({ tasks }) => (tasks.INITIALIZING ?? 0) > 0),
      completedSnapshots: checkpoints?.counts.completed ?? 0,
      latest: checkpoints && latestSnapshot(jobId, checkpoints, failure?.time),
      restored: restorable(restored),
      failure: latestCause(failures),
      failedSinceSnapshot: (failure?.time ?? 0) > snapshotAt,
      history: {
        now: job.now,
        restarts: await this.restarts(jobId, times.length - (job.state === "FAILED" ? 1 : 0)),
        failureTimes: times,
        checkpoints: checkpoints && { failed: checkpoints.counts.failed, lastStartedAt: completed?.trigger_timestamp },
      },
      webUrl: `${webUrl}#/job/${job.state in ENDED ? "completed" : "running"}/${jobId}/overview`,
    };
  }

  /**
   * Flink caches all but a job's status for seconds. For a job that has just ended this waits the cache out,
   * or its last checkpoint could be missed.
   */
  private async details(jobId: string): Promise<Job | undefined> {
    const state = await this.state(jobId);
    if (state === undefined) return undefined;
    const job = await this.client.find(`/jobs/${jobId}`, jobSchema).catch((error) => {
      // Flink 1.20 cannot describe the failed job that stands for an application which never submitted one.
      if (state !== "FAILED" || !(error instanceof RestError && error.trace.includes("NullPointerException")))
        throw error;
      return { state, vertices: [], "end-time": 0, now: Date.now() };
    });
    if (job === undefined) return undefined;
    if (!(state in ENDED)) return { ...job, state };
    const about = await this.client.get("/config", z.object({ "refresh-interval": z.number() }));
    const sinceEnd = job.state in ENDED ? job.now - job["end-time"] : 0;
    await sleep(Math.max(0, about["refresh-interval"] - sinceEnd));
    return { ...job, state };
  }

  private async planNodes(jobId: string): Promise<{ description: string; parallelism: number }[]> {
    const node = z.object({ description: z.string(), parallelism: z.number() });
    return (await this.client.get(`/jobs/${jobId}/plan`, z.object({ plan: z.object({ nodes: z.array(node) }) }))).plan
      .nodes;
  }

  private async stateBackend(jobId: string): Promise<string | undefined> {
    const schema = z.object({ state_backend: z.string().nullish() });
    const config = await this.client.find(`/jobs/${jobId}/checkpoints/config`, schema).catch((error) => {
      if (!(error instanceof RestError)) throw error;
    });
    return config?.state_backend ?? undefined;
  }

  /** The metric lags, and the exception history forgets. */
  private async restarts(jobId: string, remembered: number): Promise<number> {
    if (remembered <= 0) return 0;
    const schema = z.array(z.object({ value: z.coerce.number() }));
    const metrics = await this.client.find(`/jobs/${jobId}/metrics?get=numRestarts`, schema);
    return Math.max(remembered, metrics?.[0]?.value ?? 0);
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
    await poll(
      CANCEL_TIMEOUT_MS,
      `Job ${jobId} did not end`,
      async () => (await this.hasEnded(jobId)) || undefined,
      POLL_MS,
    );
  }

  private async hasEnded(jobId: string): Promise<boolean> {
    const state = await this.state(jobId);
    return state === undefined || state in ENDED;
  }

  private async checkpoints(jobId: string): Promise<Checkpoints | undefined> {
    try {
      return await this.client.get(`/jobs/${jobId}/checkpoints`, checkpointsSchema);
    } catch (error) {
      // A batch job has no checkpoints, and neither has a job that has not got past its set-up.
      const none = /not been enabled|NotFoundException|UnavailableDispatcherOperationException/;
      if (error instanceof RestError && none.test(error.trace)) return undefined;
      throw error;
    }
  }
}

/** Any failover passes through RESTARTING, but for the adaptive scheduler's, which creates the job's graph again. */
function mayHaveFailed({ state, timestamps: { INITIALIZING = 0, CREATED = Infinity, RESTARTING } = {} }: Job): boolean {
  return state !== "RUNNING" || RESTARTING !== 0 || CREATED - INITIALIZING > SET_UP_MS;
}

function statusOf(job: Job, hasFailed: boolean): Exclude<Observation["status"], "absent"> {
  if (job.state in ENDED) return ENDED[job.state as keyof typeof ENDED];
  const tasksAreUp =
    job.vertices.length > 0 &&
    job.vertices.every(({ tasks, parallelism }) => (tasks.RUNNING ?? 0) + (tasks.FINISHED ?? 0) >= parallelism);
  // A batch job runs its stages one after another.
  if (job.state === "RUNNING" && (tasksAreUp || job["job-type"] === "BATCH")) return "running";
  return hasFailed || !["INITIALIZING", "CREATED", "RUNNING"].includes(job.state) ? "restarting" : "starting";
}
