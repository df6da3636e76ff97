import { chownSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Client } from "pg";
import { outputOf, startServer, temporaryFolder } from "./processes";
import { program } from "./programs";
import { freePort } from "./wait";

const NOBODY = 65534;

export interface Postgres {
  /** Host and port. */
  address: string;
  /** Every value comes as text. */
  query(database: string, sql: string): Promise<Record<string, unknown>[]>;
  stop(): Promise<void>;
}

/** A real PostgreSQL that asks its one user for a password. It starts with the database `postgres`. */
export async function startPostgres(user: string, password: string): Promise<Postgres> {
  const folder = temporaryFolder("postgres");
  const passwordFile = path.join(folder, "password");
  writeFileSync(passwordFile, password);

  // PostgreSQL refuses to run as root, and another user cannot enter root's cache.
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const programs = path.dirname(realpathSync(await program("initdb", "postgresql", owner && folder)));
  if (owner) for (const file of [folder, passwordFile]) chownSync(file, owner.uid, owner.gid);

  const data = path.join(folder, "data");
  const access = ["--username", user, "--pwfile", passwordFile, "--auth=scram-sha-256"];
  const options = { cwd: folder, ...owner };
  await outputOf(path.join(programs, "initdb"), [data, ...access, "--no-sync", "--no-locale", "-E", "UTF8"], options);

  const port = await freePort();
  const listen = ["-h", "127.0.0.1", "-p", `${port}`, "-k", ""];
  const log = path.join(folder, "log");
  const server = startServer(
    path.join(programs, "postgres"),
    ["-D", data, "-F", "-c", "wal_level=logical", ...listen],
    { ...options, log },
  );

  async function query(database: string, sql: string): Promise<Record<string, unknown>[]> {
    const types = { getTypeParser: () => (text: string) => text };
    const client = new Client({ host: "127.0.0.1", port, user, password, database, types });
    await client.connect();
    try {
      return (await client.query(sql)).rows;
    } finally {
      await client.end();
    }
  }
  await server.ready(() => query("postgres", "SELECT 1"));
  return { address: `127.0.0.1:${port}`, query, stop: server.stop };
}
