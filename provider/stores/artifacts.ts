import { z } from "zod";
import { digestOfBytes } from "../digest";
import { UserError } from "../errors";
import { Once } from "../once";
import type { Store } from "./store";

export const artifactRefSchema = z.object({ name: z.string(), digest: z.string() });
export type ArtifactRef = z.infer<typeof artifactRefSchema>;

// Jobs that deploy side by side share their connectors.
const uploads = new Once<void>();

/** The name is part of the key because Flink and YARN go by a jar's file name. */
export function artifactKey({ name, digest }: ArtifactRef): string {
  return `artifacts/${digest}/${name.replace(/[^\w.-]/g, "_")}`;
}

/** Uploads unless the store has the digest. `read` is called only then. */
export async function putArtifact(store: Store, ref: ArtifactRef, read: () => Promise<Buffer>): Promise<ArtifactRef> {
  const key = artifactKey(ref);
  await uploads.get(`${store.uri}/${key}`, async () => {
    if (await store.has(key)) return;
    const bytes = await read();
    if (digestOfBytes(bytes) !== ref.digest)
      throw new UserError(`${ref.name} changed after it was planned. Run again.`);
    await store.create(key, bytes);
  });
  return { name: ref.name, digest: ref.digest };
}

export function refOfText(name: string, text: string): ArtifactRef {
  return { name, digest: digestOfBytes(text) };
}

export function putText(store: Store, name: string, text: string): Promise<ArtifactRef> {
  return putArtifact(store, refOfText(name, text), () => Promise.resolve(Buffer.from(text)));
}

export async function readArtifact(store: Store, ref: ArtifactRef): Promise<Buffer> {
  const key = artifactKey(ref);
  const bytes = await store.read(key);
  if (bytes === undefined)
    throw new UserError(`The artifact ${store.uri}/${key} is missing. Restore it from a backup.`);
  if (digestOfBytes(bytes) !== ref.digest) {
    throw new UserError(`The artifact ${store.uri}/${key} does not match its digest. Restore it from a backup.`);
  }
  return bytes;
}
