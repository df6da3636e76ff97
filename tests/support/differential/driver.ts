// One warm JVM that plans jobs and runs them on a cluster of its own: tests/support/java/chains.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { bootstrapJar, flinkClassPath } from "../../../provider/jvm/flink";
import { javaOptions, javaProgram } from "../../../provider/jvm/java";
import { outputOf, temporaryFolder } from "../processes";

// Jobs live for a fraction of a second, so the optimising compiler would never pay for itself.
const jvmOptions = [
  "-Xms1g",
  "-Xmx2g",
  "-Xmn600m",
  "-XX:TieredStopAtLevel=1",
  "-XX:ReservedCodeCacheSize=240m",
  "-XX:MetaspaceSize=512m",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-XX:+ExitOnOutOfMemoryError",
];

/** Splitting generated code changes no result, and would take a quarter of the time. */
export const QUICK_CODE = { "table.generated-code.max-length": "60000" };

const addresses = ["rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"];
const clusterOptions = {
  ...Object.fromEntries(addresses.map((key) => [key, "127.0.0.1"])),
  ...QUICK_CODE,
  "rest.bind-port": "0",
  "web.submit.enable": "false",
  "restart-strategy.type": "none",
  "parallelism.default": "1",
  // It is taken only as it is used.
  "taskmanager.memory.managed.size": "8g",
  "taskmanager.memory.network.min": "128m",
  "taskmanager.memory.network.max": "128m",
  "slotmanager.requirement-check.delay": "1 ms",
  "heartbeat.timeout": "10 min",
  "pekko.ask.timeout": "2 min",
  "jobstore.max-capacity": "50",
  "metrics.reporter.records.factory.class": "chains.RecordsRead",
};

const services = {
  "org.apache.flink.metrics.reporter.MetricReporterFactory": "chains.RecordsRead",
  "org.apache.flink.table.factories.Factory": "chains.PrintingJdbc",
};

/** Flink or the jar refused a job, or the job failed. Its message is the chain of causes. */
export class JobFailure extends Error {
  constructor(readonly trace: string) {
    super(trace.replace(/^\s+(at |\.\.\. ).*\n/gm, "").trim());
  }
}

export class Driver {
  private readonly waiting = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
  private requests = 0;
  private log = "";
  private ended?: Error;

  private constructor(private readonly child: ChildProcessWithoutNullStreams) {
    child.stderr.on("data", (text) => (this.log = (this.log + text).slice(-4000)));
    child.stdin.on("error", () => undefined);
    child.on("close", () => {
      this.ended = new Error(`The driver has ended:\n${this.log}`);
      for (const { reject } of this.waiting.values()) reject(this.ended);
    });
    createInterface(child.stdout).on("line", (line) => {
      if (!line.startsWith('{"id"')) return void (this.log += line);
      const { id, answer, failure } = JSON.parse(line);
      if (failure === undefined) this.waiting.get(id)!.resolve(answer);
      else this.waiting.get(id)!.reject(new JobFailure(failure));
      this.waiting.delete(id);
    });
  }

  /** It ends with its standard input, and so with this process. */
  static async start(version: string): Promise<Driver> {
    const folder = temporaryFolder("driver");
    const classPath = [...(await flinkClassPath({ version })).filter((jar) => !/log4j/.test(jar)), bootstrapJar()];
    const classes = await compile(classPath, path.join(folder, "classes"));
    const options = [...jvmOptions, `-Djava.io.tmpdir=${folder}`, ...javaOptions([...classPath, classes])];
    return new Driver(spawn(javaProgram(), [...options, "chains.Driver", JSON.stringify(clusterOptions)]));
  }

  ask<Answer>(operation: string, request: object = {}): Promise<Answer> {
    if (this.ended) return Promise.reject(this.ended);
    const id = ++this.requests;
    this.child.stdin.write(`${JSON.stringify({ id, operation, ...request })}\n`);
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  stop(): void {
    this.child.stdin.end();
  }
}

async function compile(classPath: string[], classes: string): Promise<string> {
  const sources = path.join(__dirname, "..", "java", "chains");
  const registry = path.join(classes, "META-INF", "services");
  mkdirSync(registry, { recursive: true });
  for (const [service, provider] of Object.entries(services)) writeFileSync(path.join(registry, service), provider);
  const options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", classPath.join(path.delimiter), "-d", classes];
  await outputOf(`${javaProgram()}c`, [...options, ...readdirSync(sources).map((name) => path.join(sources, name))]);
  return classes;
}
