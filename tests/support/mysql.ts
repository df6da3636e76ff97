import path from "node:path";
import { outputOf, startServer, temporaryFolder } from "./processes";
import { program } from "./programs";
import { freePort } from "./wait";

export interface MySql {
  port: number;
  /** As root. Every value comes as text. */
  query(sql: string): Promise<string[][]>;
  stop(): Promise<void>;
}

/** A real MySQL, with its binary log on and a user that has a password and no rights yet. */
export async function startMySql(user: string, password: string): Promise<MySql> {
  const [daemon, client] = [await program("mysqld", "mysql-server=8.0"), await program("mysql", "mysql-client=8.0")];
  const folder = temporaryFolder("mysql");
  const port = await freePort();
  const socket = `--socket=${path.join(folder, "socket")}`;
  const settings = [
    "--no-defaults",
    `--datadir=${path.join(folder, "data")}`,
    "--innodb-flush-method=nosync",
    "--innodb-buffer-pool-size=32M",
    ...(process.getuid?.() === 0 ? ["--user=root"] : []),
  ];
  await outputOf(daemon, [...settings, "--initialize-insecure"]);
  const listen = ["--bind-address=127.0.0.1", `--port=${port}`, socket, "--mysqlx=OFF", "--default-time-zone=+00:00"];
  const server = startServer(daemon, [...settings, ...listen], { log: path.join(folder, "log") });

  async function query(sql: string): Promise<string[][]> {
    const text = await outputOf(client, ["--no-defaults", socket, "--user=root", "--batch", "-N", "--execute", sql]);
    return text.split("\n").flatMap((line) => (line === "" ? [] : [line.split("\t")]));
  }
  await server.ready(() => query("SELECT 1"));
  await query(`CREATE USER ${user} IDENTIFIED BY '${password}'`);
  return { port, query, stop: server.stop };
}
