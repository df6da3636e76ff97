import { randomUUID } from "node:crypto";
import path from "node:path";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { startServer, temporaryFolder } from "./processes";
import { program } from "./programs";
import { freePort } from "./wait";

export interface S3Server {
  endpoint: string;
  /** What a child process needs to reach the server. This process has it already. */
  env: Record<string, string>;
  /** What Flink's S3 file system needs to reach it. */
  flinkConfig: Record<string, string>;
  client: S3Client;
  /** Makes an empty bucket and gives its name. */
  newBucket(): Promise<string>;
}

let shared: Promise<S3Server> | undefined;

/** A real MinIO on loopback, shared by all tests in the process. */
export function s3Server(): Promise<S3Server> {
  return (shared ??= start());
}

async function start(): Promise<S3Server> {
  const folder = temporaryFolder("minio");
  const api = await freePort();
  const endpoint = `http://127.0.0.1:${api}`;
  const credentials = { accessKeyId: "tests", secretAccessKey: randomUUID() };
  const minio = startServer(
    await program("minio", "minio-server"),
    ["server", path.join(folder, "data"), "--address", `127.0.0.1:${api}`, "--certs-dir", path.join(folder, "certs")],
    {
      log: path.join(folder, "minio.log"),
      env: {
        MINIO_ROOT_USER: credentials.accessKeyId,
        MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
        MINIO_UPDATE: "off",
        MINIO_BROWSER: "off",
      },
    },
  );
  const env = {
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_ENDPOINT_URL: endpoint,
    AWS_EC2_METADATA_DISABLED: "true",
  };
  for (const name of ["AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"]) {
    Reflect.deleteProperty(process.env, name);
  }
  Object.assign(process.env, env);

  const client = new S3Client({ endpoint, credentials, region: "us-east-1", forcePathStyle: true });
  const newBucket = async () => {
    const Bucket = `test-${randomUUID()}`;
    await client.send(new CreateBucketCommand({ Bucket }));
    return Bucket;
  };
  await minio.ready(newBucket);
  const flinkConfig = {
    "s3.endpoint": endpoint,
    // Flink cannot write "s3.endpoint.region" beside "s3.endpoint" as YAML.
    "s3a.endpoint.region": "us-east-1",
    "s3.path.style.access": "true",
    "s3.access-key": credentials.accessKeyId,
    "s3.secret-key": credentials.secretAccessKey,
  };
  return { endpoint, env, flinkConfig, client, newBucket };
}
