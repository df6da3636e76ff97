import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cacheFolder } from "../../provider/folders";

/** The path of a program: the one on PATH, else conda-forge's, installed into the per-user cache. */
export function condaProgram(program: string, condaPackage: string): string {
  const prefix = cacheFolder("conda", condaPackage.replace(/\W+/g, "-"));
  const installed = [path.join(prefix, "bin"), path.join(prefix, "sbin")];
  const known = find(program, [...pathFolders(), ...installed]);
  if (known !== undefined) return known;

  const micromamba = find("micromamba", pathFolders());
  if (micromamba === undefined) {
    throw new Error(`The tests need ${program}. Put it on PATH, or install micromamba to get ${condaPackage}.`);
  }
  execFileSync(micromamba, ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", condaPackage]);
  const found = find(program, installed);
  if (found === undefined) throw new Error(`conda-forge's ${condaPackage} has no ${program}.`);
  return found;
}

function pathFolders(): string[] {
  return process.env.PATH!.split(path.delimiter);
}

function find(program: string, folders: string[]): string | undefined {
  return folders.map((folder) => path.join(folder, program)).find((file) => fs.existsSync(file));
}
