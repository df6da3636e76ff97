import fs from "node:fs/promises";
import { z } from "zod";
import { digestOfValue } from "../../digest";
import { UserError } from "../../errors";
import { bootstrapJar } from "../../jvm/flink";
import { markOf } from "../job-id";
import type { RestClient } from "../rest-client";
import type { Launch, Run } from "../target";

const MANIFEST = "deployment.json";
const STORED = 0;

export const MANIFEST_URI = `classpath:${MANIFEST}`;

const listingSchema = z.object({ files: z.array(z.object({ id: z.string(), name: z.string() })) });

/** Puts a launch on the cluster as one jar, unless it is there, and gives the jar's id. */
export function upload(client: RestClient, launch: Launch): Promise<string> {
  return uploadOnce(client, uploadName(launch), () => assemble(launch));
}

/** The bare jar, which goes with the job's other uploads. */
export function uploadBootstrap(client: RestClient, run: Run): Promise<string> {
  return uploadOnce(client, `${prefixOf(run)}bootstrap.jar`, () => fs.readFile(bootstrapJar()));
}

async function uploadOnce(client: RestClient, name: string, read: () => Promise<Buffer<ArrayBuffer>>): Promise<string> {
  const find = async (): Promise<string | undefined> => (await list(client)).find((file) => file.name === name)?.id;
  const known = await find();
  if (known !== undefined) return known;

  const form = new FormData();
  form.append("jarfile", new Blob([await read()], { type: "application/x-java-archive" }), name);
  await client.change("POST", "/jars/upload", form, z.unknown());
  const id = await find();
  if (id === undefined) throw new UserError(`Flink at ${client.endpoint.name} lost the jar that it was just sent.`);
  return id;
}

/** A running job does not need its upload, but a rollback is quicker with it. */
export async function removeUploads(client: RestClient, run: Run, except?: Launch): Promise<void> {
  for (const { id, name } of await list(client)) {
    if (name.startsWith(prefixOf(run)) && name !== (except && uploadName(except))) {
      await client.change("DELETE", `/jars/${id}`, undefined, z.unknown());
    }
  }
}

async function list(client: RestClient): Promise<{ id: string; name: string }[]> {
  return (await client.get("/jars", listingSchema)).files;
}

function prefixOf({ jobKey, slot }: Run): string {
  return `flinksql-${markOf(jobKey, slot)}-`;
}

function uploadName({ bootstrap, manifest, dependencies, ...run }: Launch): string {
  const digests = [bootstrap, manifest, ...dependencies].map(({ digest }) => digest);
  return `${prefixOf(run)}${digestOfValue(digests).slice(0, 16)}.jar`;
}

async function assemble({ bootstrap, manifest, dependencies }: Launch): Promise<Buffer<ArrayBuffer>> {
  const { default: AdmZip } = await import("adm-zip");
  const jar = new AdmZip(await bootstrap.read());
  jar.addFile(MANIFEST, await manifest.read());
  for (const [index, dependency] of dependencies.entries()) {
    // Numbered, because the order of entries is the order of the class path.
    const entry = `lib/${String(index).padStart(3, "0")}-${dependency.digest.slice(0, 16)}.jar`;
    jar.addFile(entry, await dependency.read()).header.method = STORED;
  }
  return jar.toBuffer() as Buffer<ArrayBuffer>;
}
