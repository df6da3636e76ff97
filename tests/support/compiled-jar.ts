import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import AdmZip from "adm-zip";
import { digestOfBytes } from "../../provider/digest";
import { DEFAULT_FLINK_VERSION, flinkClassPath } from "../../provider/jvm/flink";
import { javaProgram } from "../../provider/jvm/java";
import type { Jar } from "../../provider/planner/protocol";
import { outputOf, temporaryFolder } from "./processes";

/** A jar of the given sources, by class name, compiled against Flink. */
export async function compiledJar(
  name: string,
  sources: Record<string, string>,
  resources: Record<string, string> = {},
): Promise<Jar> {
  const folder = temporaryFolder("jar");
  const classes = path.join(folder, "classes");
  mkdirSync(classes);
  const files = Object.entries(sources).map(([className, source]) => {
    const file = path.join(folder, `${className}.java`);
    writeFileSync(file, source);
    return file;
  });
  const classPath = (await flinkClassPath({ version: DEFAULT_FLINK_VERSION })).join(path.delimiter);
  const options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", classPath, "-d", classes];
  await outputOf(`${javaProgram()}c`, [...options, ...files]);
  const zip = new AdmZip();
  zip.addLocalFolder(classes);
  for (const [entry, text] of Object.entries(resources)) zip.addFile(entry, Buffer.from(text));
  const file = path.join(folder, name);
  zip.writeZip(file);
  return { name, path: file, digest: digestOfBytes(readFileSync(file)) };
}
