import { existsSync } from "node:fs";
import path from "node:path";
import { fail, findOnPath, root, run } from "./commands.mjs";
import { findPulumi } from "./find-pulumi.mjs";

const prerequisites = { java: "a JDK, version 11 or later", mvn: "Apache Maven 3.8 or later" };

export function installPackages() {
  if (!existsSync(path.join(root, "node_modules", ".package-lock.json"))) run("npm", ["ci", "--no-audit", "--no-fund"]);
}

/** Takes a fresh clone to a built package and a Pulumi CLI. */
export async function setUp() {
  for (const [name, description] of Object.entries(prerequisites)) {
    if (!findOnPath(name)) fail(`'${name}' is not on PATH. Install ${description}.`);
  }
  installPackages();
  run(process.execPath, ["tools/build.mjs"]);

  const { cacheFolder, dataFolder } = await import("../dist/provider/folders.js");
  try {
    return { pulumi: findPulumi(cacheFolder("pulumi")), stateFolder: dataFolder("pulumi-state") };
  } catch (error) {
    return fail(error.message);
  }
}
