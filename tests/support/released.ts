import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { cacheFolder } from "../../provider/folders";
import { root } from "../../tools/commands.mjs";
import { runCommand } from "./processes";
import { installedOnce } from "./programs";
import { succeeded } from "./pulumi";

/** The commit of version 0.1.0. */
export const FIRST_RELEASE = "fc7c4e0";

/** The folder of the package as a commit built it. It needs the repository's history. */
export function releasedPackage(commit: string): Promise<string> {
  return installedOnce(cacheFolder("releases", commit), async (folder) => {
    const run = async (...[program, ...args]: string[]) => succeeded(await runCommand(program!, args, { cwd: folder }));
    mkdirSync(folder, { recursive: true });
    await run("git", "-C", root, "archive", "--output", path.join(folder, "source.tar"), commit);
    await run("tar", "-xf", "source.tar");
    await run("npm", "ci", "--omit=dev", "--omit=peer", "--ignore-scripts", "--no-audit", "--no-fund");
    mkdirSync(path.join(folder, "node_modules", "@pulumi"), { recursive: true });
    mkdirSync(path.join(folder, "node_modules", ".bin"), { recursive: true });
    for (const name of ["@pulumi/pulumi", "typescript"]) {
      symlinkSync(path.join(root, "node_modules", name), path.join(folder, "node_modules", name));
    }
    await run(process.execPath, "tools/build.mjs");
  });
}
