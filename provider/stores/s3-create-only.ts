// The journal settles races by writes that fail if their key is taken. Not every S3-compatible server has those.
import { randomUUID } from "node:crypto";
import { HeadObjectCommand, type S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import pRetry from "p-retry";
import { UserError } from "../errors";
import { Once } from "../once";
import { clientFor, newClient, statusOf } from "./s3-client";
import type { S3Settings } from "./settings";

export interface ObjectAddress {
  Bucket: string;
  Key: string;
}

const PART_BYTES = 16 * 1024 * 1024;
const WRITES = ["PutObjectCommand", "CreateMultipartUploadCommand", "CompleteMultipartUploadCommand"];

const probed = new Once<S3Client>();

/** A client whose `putIfAbsent` this bucket has been seen to honour. The probe's file stays, for the next process. */
export function createOnlyClient(settings: S3Settings, probe: ObjectAddress): Promise<S3Client> {
  return probed.get(JSON.stringify([settings, probe.Bucket]), async () => {
    try {
      return await proven(clientFor(settings), probe);
    } catch (error) {
      if (statusOf(error) !== 501 && (error as Error).name !== "NotImplemented") throw error;
      return proven(withOssHeader(newClient(settings)), probe);
    }
  });
}

async function proven(client: S3Client, probe: ObjectAddress): Promise<S3Client> {
  const isAccepted = (): Promise<boolean> => putIfAbsent(client, probe, Buffer.alloc(0));
  if ((await isAccepted()) && (await isAccepted())) {
    throw new UserError(
      "the server overwrites a file that it is asked only to create, so two deploys could change one job at once. " +
        "Upgrade the server, or set artifacts to a store that honours If-None-Match. On Alibaba OSS, use a bucket " +
        "that has never had versioning.",
    );
  }
  return client;
}

/** Alibaba OSS refuses If-None-Match on a write, and has a header of its own. */
function withOssHeader(client: S3Client): S3Client {
  client.middlewareStack.add(
    (next, { commandName = "" }) =>
      (call) => {
        const { headers } = call.request as { headers: Record<string, string> };
        delete headers["if-none-match"];
        if (WRITES.includes(commandName)) headers["x-oss-forbid-overwrite"] = "true";
        return next(call);
      },
    { step: "build" },
  );
  return client;
}

export async function putIfAbsent(client: S3Client, address: ObjectAddress, bytes: Buffer): Promise<boolean> {
  const writer = randomUUID();
  const params = { ...address, Body: bytes, IfNoneMatch: "*", Metadata: { writer } };
  try {
    await pRetry(() => new Upload({ client, params, partSize: PART_BYTES }).done(), {
      retries: 4,
      minTimeout: 100,
      // 409 is S3's answer while another write to the key is under way.
      shouldRetry: ({ error }) => statusOf(error) === 409 && !isTaken(error),
    });
    return true;
  } catch (error) {
    if (!isTaken(error)) throw error;
    // The client repeats a request whose reply was lost, and is then refused because of its own file.
    return (await client.send(new HeadObjectCommand(address))).Metadata?.writer === writer;
  }
}

function isTaken(error: unknown): boolean {
  return statusOf(error) === 412 || (error as Error).name === "FileAlreadyExists";
}
