// Pulumi tells a program of a resource only once it is done. The provider makes a file when a job has come up.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 250;

export class RunningSignals {
  private readonly folder = mkdtempSync(path.join(tmpdir(), "flinksql-signals-"));

  constructor() {
    process.once("exit", () => rmSync(this.folder, { recursive: true, force: true }));
  }

  fileOf(job: string): string {
    return path.join(this.folder, `${job}.up`);
  }

  /** Ends when the job has come up, or its deploy is `done`. It does not keep the program running. */
  async wait(job: string, done: Promise<unknown>): Promise<void> {
    let isDone = false;
    const ended = done.then(() => (isDone = true));
    while (!isDone && !existsSync(this.fileOf(job))) await Promise.race([ended, sleep(POLL_MS, null, { ref: false })]);
  }
}
