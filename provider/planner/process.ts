import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { UserError } from "../errors";
import { javaMissing, javaOptions, javaProgram } from "../jvm/java";
import type { PlanRequest, SourceText } from "./protocol";

// A planner lives for seconds and does one thing at a time, so the quick compiler and the plain collector serve it best.
const JVM_OPTIONS = [
  "-Xms384m",
  // Room for the first plan without a collection.
  "-Xmn200m",
  "-Xmx1g",
  "-Xss8m",
  "-XX:TieredStopAtLevel=1",
  "-XX:ReservedCodeCacheSize=128m",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-XX:+ExitOnOutOfMemoryError",
];

const replySchema = z.object({ answer: z.unknown().optional(), crash: z.string().optional() });

/** One planner JVM. It takes one request at a time, and ends when this process does. */
export class PlannerProcess {
  private readonly child: ChildProcessWithoutNullStreams;
  private waiting?: { resolve(answer: unknown): void; reject(error: Error): void };
  private lastWords = "";
  private requests = 0;
  private lastCatalog?: SourceText;
  alive = true;

  constructor(classPath: string[], moreOptions: string[] = []) {
    const options = [...JVM_OPTIONS, ...moreOptions, ...javaOptions(classPath)];
    this.child = spawn(javaProgram(), [...options, "flinksql.server.PlannerServer"]);
    this.child.on("error", (error) => this.end(javaMissing(error)));
    this.child.on("close", (code, signal) => {
      this.end(
        new UserError(`The planner ended unexpectedly (${signal ?? `exit status ${code}`}). ${this.lastWords}`.trim()),
      );
    });
    // A write to a dead planner is reported by "close".
    this.child.stdin.on("error", () => undefined);
    createInterface(this.child.stderr).on("line", (line) => this.remember(line));
    createInterface(this.child.stdout).on("line", (line) => this.receive(line));
    // Only a request's timer keeps Node running.
    this.child.unref();
    for (const pipe of [this.child.stdin, this.child.stdout, this.child.stderr]) (pipe as Socket).unref();
  }

  async send(operation: string, request: Partial<PlanRequest>, timeoutSeconds: number): Promise<unknown> {
    const timer = setTimeout(() => {
      this.end(
        new UserError(
          `The planner gave no answer in ${timeoutSeconds} s and was stopped. A catalog may be unreachable, or a ` +
            "function may hang as it is set up. FLINKSQL_PLANNER_TIMEOUT sets the limit, in seconds.",
        ),
      );
    }, timeoutSeconds * 1000);
    try {
      return await new Promise((resolve, reject) => {
        this.waiting = { resolve, reject };
        this.child.stdin.write(
          `${JSON.stringify({ id: ++this.requests, operation, request: this.shortened(request) })}\n`,
        );
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** A catalog may have megabytes, and many jobs in a row share it. */
  private shortened(request: Partial<PlanRequest>): unknown {
    if (request.catalog === undefined) return request;
    const repeated = isDeepStrictEqual(request.catalog, this.lastCatalog);
    this.lastCatalog = { ...request.catalog };
    return repeated ? { ...request, catalog: "as before" } : request;
  }

  private receive(line: string): void {
    if (!line.startsWith('{"')) return this.remember(line);
    const { answer, crash } = replySchema.parse(JSON.parse(line));
    if (crash === undefined) this.waiting?.resolve(answer);
    else this.end(new UserError(`The planner crashed: ${crash}`));
  }

  /** Keeps only what the JVM says of itself: other output may come from a connector, with a secret in it. */
  private remember(line: string): void {
    if (/^(Error|Terminating|Unrecognized|\s*java\.lang\.\w+Error)/.test(line)) this.lastWords = line.trim();
  }

  private end(reason: Error): void {
    this.alive = false;
    this.child.kill("SIGKILL");
    this.waiting?.reject(reason);
  }
}
