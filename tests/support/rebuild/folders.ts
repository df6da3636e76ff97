import { mkdirSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import path from "node:path";
import { temporaryFolder } from "../processes";
import type { LocalJob } from "./local";
import { printTo } from "./printed";

/** Folders whose files get names that sort against the order of their writing. */
export class Folders {
  readonly root = temporaryFolder("history");
  private count = 0;

  constructor() {
    for (const name of ["events", "orders", "customers", "shops", "firsts", "tops"])
      mkdirSync(path.join(this.root, name));
  }

  write(folder: string, rows: object[]): string {
    const [draft, file] = [path.join(this.root, "draft"), path.join(this.root, folder, `${999 - ++this.count}.json`)];
    writeFileSync(draft, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    utimesSync(draft, this.count, this.count);
    renameSync(draft, file);
    return file;
  }

  /** The rows in the finished files that a job has written. */
  read(folder: string): string[] {
    const names = readdirSync(path.join(this.root, folder)).filter((name) => !name.startsWith("."));
    const texts = names.map((name) => readFileSync(path.join(this.root, folder, name), "utf8"));
    return texts
      .join("")
      .split("\n")
      .filter(Boolean)
      .map((line) => Object.values(JSON.parse(line)).join())
      .sort();
  }

  sql(text: string, job: LocalJob): { sql: string } {
    const sql = text.replaceAll("/data/", `${this.root}/`).replaceAll("'10s'", "'200ms'");
    return { sql: sql.replace("'connector' = 'print'", printTo(job)) };
  }
}
