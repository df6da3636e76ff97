import { readdirSync, statSync } from "node:fs";
import path from "node:path";
import { messageOf, UserError } from "../errors";

export interface ScriptFile {
  /** The file's name without `.sql`. It names the job, so moving the file to another subfolder changes nothing. */
  name: string;
  file: string;
  /** The resources file beside it. */
  resources?: string;
}

/** The scripts in a folder and below it. `name.STACK.resources.json` wins over `name.resources.json`. */
export function findScripts(folder: string, stack?: string): ScriptFile[] {
  const files = filesBelow(folder);
  const present = new Set(files);
  const scripts = new Map<string, ScriptFile>();
  for (const file of files.filter((each) => /\.sql$/i.test(each))) {
    const stem = file.slice(0, -".sql".length);
    const name = path.basename(stem);
    const twin = scripts.get(name);
    if (twin) throw new UserError(`${twin.file} and ${file} would both be the job '${name}'. Rename one.`);
    const candidates = [...(stack === undefined ? [] : [`${stem}.${stack}`]), stem];
    const resources = candidates.map((each) => `${each}.resources.json`).find((each) => present.has(each));
    scripts.set(name, { name, file, resources });
  }
  // To Pulumi, an empty warehouse is the order to stop every job.
  if (scripts.size === 0) throw new UserError(`There is no .sql file in ${folder}.`);
  return [...scripts.values()];
}

/** Sorted, with `/` on every system. Hidden files are editors' and tools' own. */
export function filesBelow(folder: string): string[] {
  try {
    return walk(folder.replaceAll(path.sep, "/"));
  } catch (error) {
    throw new UserError(`Cannot read the folder ${folder}: ${messageOf(error)}`);
  }
}

function walk(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .sort()
    .map((name) => path.posix.join(folder, name))
    .flatMap((file) => (statSync(file).isDirectory() ? walk(file) : [file]));
}
