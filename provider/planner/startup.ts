// Most of a cold planner's time goes to loading classes. The JVM can map them from an archive instead.
import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import type AdmZip from "adm-zip";
import { digestOfValue } from "../digest";
import { replaceFile, unlessMissing, withFolderLock } from "../files";
import { cacheFolder } from "../folders";
import { log } from "../progress";
import { bootstrapJar, flinkClassPath, type Flink } from "../jvm/flink";
import { javaProgram } from "../jvm/java";
import { PlannerProcess } from "./process";
import { WARM_UP } from "./warm-up";

const PREPARATION_TIMEOUT_SECONDS = 300;

export async function startPlanner(flink: Flink): Promise<PlannerProcess> {
  const jars = await flinkClassPath(flink);
  const folder = cacheFolder("class-data", digestOfValue(await stampsOf([await javaFile(), ...jars])).slice(0, 24));
  try {
    const libraries = await Promise.all(jars.filter(isNeeded).map((jar) => withinReach(jar, folder)));
    return await startFromArchive(libraries, folder, flink.version);
  } catch {
    // A cache that cannot be written only costs time, and a Java that cannot start fails again here.
    return new PlannerProcess([...jars, bootstrapJar()]);
  }
}

/** The archive holds Flink's classes only, so it outlasts an upgrade of this package. */
async function startFromArchive(libraries: string[], folder: string, version: string): Promise<PlannerProcess> {
  const classPath = [...libraries, bootstrapJar()];
  const archive = path.join(folder, "classes.jsa");
  const sizeOfArchive = async (): Promise<number | undefined> => (await unlessMissing(fs.stat(archive)))?.size;
  if ((await sizeOfArchive()) === undefined) {
    const trained = await withFolderLock(folder, async () => {
      if ((await sizeOfArchive()) !== undefined) return undefined;
      log(`Preparing the planner of Flink ${version} to start quickly; this happens once.`);
      return trainAndArchive(classPath, libraries, archive);
    });
    if (trained !== undefined) return trained;
  }
  // The JVM checks the archive's checksum, and starts without a damaged one.
  const options = [`-XX:SharedArchiveFile=${archive}`, "-XX:+VerifySharedSpaces", "-Xshare:auto"];
  return new PlannerProcess(classPath, (await sizeOfArchive()) ? options : []);
}

/** Gives the planner that showed which classes are needed, since it is warm by then. */
async function trainAndArchive(classPath: string[], libraries: string[], archive: string): Promise<PlannerProcess> {
  // The JVM of a killed process may still be writing its own.
  const [list, draft] = [`${archive}.${process.pid}.list`, `${archive}.${process.pid}.draft`];
  const planner = new PlannerProcess(classPath, [`-XX:DumpLoadedClassList=${list}`]);
  for (const request of WARM_UP) await planner.send("plan", request, PREPARATION_TIMEOUT_SECONDS);
  const dump = ["-Xshare:dump", "-Xlog:disable", `-XX:SharedClassListFile=${list}`, `-XX:SharedArchiveFile=${draft}`];
  try {
    await promisify(execFile)(javaProgram(), [...dump, "-cp", libraries.join(path.delimiter)], {
      timeout: PREPARATION_TIMEOUT_SECONDS * 1000,
    });
    await fs.rename(draft, archive);
  } catch {
    // This Java makes no archives. An empty file keeps later runs from trying again.
    await replaceFile(archive, "");
  }
  await Promise.all([list, draft].map((file) => fs.rm(file, { force: true })));
  return planner;
}

/** Nobody reads the planner's log, and setting it up takes a noticeable part of the start. */
function isNeeded(jar: string): boolean {
  return !path.basename(jar).startsWith("log4j-slf4j");
}

/** The jar, or a copy whose classes an archive can hold. */
async function withinReach(jar: string, folder: string): Promise<string> {
  const name = path.basename(jar);
  const rewrite = /^(janino|commons-compiler)-/.test(name)
    ? withoutSignature
    : name.startsWith("flink-table-planner-loader") && innerPlanner;
  if (!rewrite) return jar;
  const copy = path.join(folder, name);
  if ((await unlessMissing(fs.stat(copy))) === undefined) {
    const { default: Zip } = await import("adm-zip");
    await withFolderLock(folder, async () => {
      // An archive is void once one of its jars has been written again.
      if ((await unlessMissing(fs.stat(copy))) === undefined) await replaceFile(copy, rewrite(new Zip(jar)));
    });
  }
  return copy;
}

/** The JVM archives no class of a signed jar, and Janino signs its own with a dummy key. */
function withoutSignature(jar: AdmZip): Buffer {
  for (const name of ["META-INF/DUMMY.SF", "META-INF/DUMMY.DSA"]) jar.deleteFile(name);
  return jar.toBuffer();
}

/** A distribution packs its planner inside a loader, which unpacks it at each start. */
function innerPlanner(loader: AdmZip): Buffer {
  const planner = loader.readFile("flink-table-planner.jar");
  if (planner === null) throw new Error("The loader holds no planner.");
  return planner;
}

/** An archive fits one build of Java only. */
async function javaFile(): Promise<string> {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.resolve(folder, javaProgram()));
  const found = await Promise.all(onPath.map((file) => fs.realpath(file).catch(() => undefined)));
  return found.find((file) => file !== undefined) ?? javaProgram();
}

async function stampsOf(files: string[]): Promise<unknown> {
  const stats = await Promise.all(files.map((file) => unlessMissing(fs.stat(file))));
  return files.map((file, index) => [file, stats[index]?.size, stats[index]?.mtimeMs]);
}
