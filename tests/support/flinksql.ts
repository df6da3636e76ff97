import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { packageFile } from "../../provider/folders";
import { type CommandOptions, type Result, runCommand, temporaryFolder } from "./processes";

/** Runs the built command. */
export function flinksql(args: string[], options: CommandOptions = {}): Promise<Result> {
  return runCommand(process.execPath, [packageFile("dist", "provider", "hosts", "cli", "main.js"), ...args], options);
}

/** A new folder that holds the given files, by path. */
export function folderWith(files: Record<string, string | Buffer>): string {
  const folder = temporaryFolder("files");
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}
