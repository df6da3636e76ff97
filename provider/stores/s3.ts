import { randomUUID } from "node:crypto";
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import pRetry from "p-retry";
import { messageOf, UserError } from "../errors";
import { parseRemoteAddress } from "./address";
import type { S3Settings } from "./settings";
import type { Store } from "./store";

const PART_BYTES = 16 * 1024 * 1024;

export class S3Store implements Store {
  readonly uri: string;
  private readonly bucket: string;
  private readonly root: string[];
  private readonly endpoint: string | undefined;
  private readonly client: S3Client;

  constructor(uri: string, settings: S3Settings = {}) {
    ({ uri: this.uri, authority: this.bucket, folders: this.root } = parseRemoteAddress(uri));
    if (this.bucket === "") throw new UserError(`${uri} names no bucket. Write it as s3://bucket/folder.`);
    this.endpoint = settings.endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL;
    this.client = clientFor({ ...settings, endpoint: this.endpoint });
  }

  read(key: string): Promise<Buffer | undefined> {
    return this.explained("read", key, async () => {
      try {
        const { Body } = await this.client.send(new GetObjectCommand(this.object(key)));
        return Buffer.from((await Body?.transformToByteArray()) ?? []);
      } catch (error) {
        if (error instanceof S3ServiceException && error.name === "NoSuchKey") return undefined;
        throw error;
      }
    });
  }

  has(key: string): Promise<boolean> {
    // A HEAD request answers alike for a missing file and a missing bucket. A listing tells them apart.
    return this.explained("look for", key, async () => {
      const { Bucket, Key } = this.object(key);
      const { Contents } = await this.client.send(new ListObjectsV2Command({ Bucket, Prefix: Key, MaxKeys: 1 }));
      return Contents?.[0]?.Key === Key;
    });
  }

  async create(key: string, bytes: Buffer): Promise<boolean> {
    // Spares the upload, and protects the file on a server that ignores If-None-Match.
    if (await this.has(key)) return false;
    const writer = randomUUID();
    const params = { ...this.object(key), Body: bytes, IfNoneMatch: "*", Metadata: { writer } };
    return this.explained("write", key, async () => {
      try {
        await pRetry(() => new Upload({ client: this.client, params, partSize: PART_BYTES }).done(), {
          retries: 4,
          minTimeout: 100,
          onFailedAttempt: ({ error }) => {
            // 409 is S3's answer while another write to the key is under way.
            if (statusOf(error) !== 409) throw error;
          },
        });
        return true;
      } catch (error) {
        if (statusOf(error) !== 412) throw error;
        // The client repeats a request whose reply was lost, and is then refused because of its own file.
        const { Metadata } = await this.client.send(new HeadObjectCommand(this.object(key)));
        return Metadata?.writer === writer;
      }
    });
  }

  list(folder: string): Promise<string[]> {
    return this.explained("list", folder, async () => {
      const { Bucket, Key } = this.object(folder);
      const Prefix = Key === "" ? "" : `${Key}/`;
      const names = new Set<string>();
      for await (const page of paginateListObjectsV2({ client: this.client }, { Bucket, Prefix, Delimiter: "/" })) {
        const files = page.Contents?.map((file) => file.Key) ?? [];
        const folders = page.CommonPrefixes?.map((entry) => entry.Prefix?.slice(0, -1)) ?? [];
        for (const path of [...files, ...folders]) names.add(path?.slice(Prefix.length) ?? "");
      }
      // Hadoop marks a folder with an empty object of the folder's own name.
      names.delete("");
      return [...names].sort();
    });
  }

  private object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: [...this.root, ...key.split("/").filter((part) => part !== "")].join("/") };
  }

  private async explained<T>(verb: string, key: string, action: () => Promise<T>): Promise<T> {
    try {
      return await action();
    } catch (error) {
      const server = this.endpoint === undefined ? "" : ` at ${this.endpoint}`;
      throw new UserError(`Cannot ${verb} ${this.uri}/${key}${server}: ${this.adviceFor(error)}`);
    }
  }

  private adviceFor(error: unknown): string {
    if (!(error instanceof Error)) return messageOf(error);
    if (error.name === "NoSuchBucket") {
      return `the bucket "${this.bucket}" does not exist. Create it, or correct the URI.`;
    }
    if (error.name === "CredentialsProviderError") {
      return `no AWS credentials (${error.message}). Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`;
    }
    if (statusOf(error) === 403) {
      return `access is denied (${error.name}). Check the credentials, and that they allow s3:ListBucket, s3:GetObject and s3:PutObject.`;
    }
    if (statusOf(error) !== undefined) return `the server answered ${statusOf(error)} ${error.name}: ${error.message}`;
    const cause = (error as NodeJS.ErrnoException).code ?? error.message;
    return `the server does not answer (${cause}). Check the network and artifacts.s3.endpoint.`;
  }
}

const clients = new Map<string, S3Client>();

/** Jobs share a client, so that credentials are looked up once and connections are kept. */
function clientFor(settings: S3Settings): S3Client {
  const key = JSON.stringify(settings);
  const client = clients.get(key) ?? newClient(settings);
  clients.set(key, client);
  return client;
}

function newClient({ endpoint, pathStyle, region, profile }: S3Settings): S3Client {
  let configuredRegion: Promise<string> | undefined;
  return new S3Client({
    endpoint,
    profile,
    region: region ?? (() => (configuredRegion ??= new S3Client({ profile }).config.region().catch(() => "us-east-1"))),
    followRegionRedirects: true,
    forcePathStyle: pathStyle ?? endpoint !== undefined,
    // Many S3-compatible servers refuse the checksums that the client adds by default.
    requestChecksumCalculation: endpoint === undefined ? undefined : "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 5_000, socketTimeout: 30_000 },
  });
}

function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}
