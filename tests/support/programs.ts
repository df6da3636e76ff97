import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { lock } from "proper-lockfile";
import { cacheFolder } from "../../provider/folders";
import { findOnPath } from "../../tools/commands.mjs";
import { outputOf } from "./processes";

/** The path of a program: the one on PATH, else from conda-forge. `condaPackage` may pin a version, as `etcd=3.6`. */
export async function program(name: string, condaPackage: string, under = cacheFolder("programs")): Promise<string> {
  const onPath = findOnPath(name);
  if (onPath) return onPath;

  const prefix = await installedOnce(path.join(under, condaPackage.replace(/[^\w.-]+/g, "-")), async (folder) => {
    if (!findOnPath("micromamba")) {
      throw new Error(
        `The tests need '${name}'. Put it on PATH, or install micromamba so that they can get '${condaPackage}' from conda-forge.`,
      );
    }
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await outputOf("micromamba", ["create", "--yes", "--quiet", "--prefix", folder, ...channel, condaPackage]);
  });
  const file = ["bin", "sbin"].map((folder) => path.join(prefix, folder, name)).find(existsSync);
  if (!file) throw new Error(`The conda-forge package '${condaPackage}' has no program '${name}'.`);
  return file;
}

/** Has `install` make `folder` unless an earlier call finished doing so. Other processes wait their turn. */
export async function installedOnce(folder: string, install: (folder: string) => Promise<void>): Promise<string> {
  const finished = path.join(folder, ".installed");
  if (existsSync(finished)) return folder;

  mkdirSync(path.dirname(folder), { recursive: true });
  const unlock = await lock(folder, { realpath: false, stale: 60_000, retries: { retries: 900, factor: 1 } });
  try {
    if (!existsSync(finished)) {
      rmSync(folder, { recursive: true, force: true });
      await install(folder);
      writeFileSync(finished, "");
    }
    return folder;
  } finally {
    await unlock();
  }
}
