// One spelling for each path, list of servers and URL.
import { posix } from "node:path";

export function listOf(text = ""): string[] {
  const items = text.split(/[,;]/).map((item) => item.trim());
  return [...new Set(items.filter((item) => item !== ""))].sort();
}

export function overlap(one: string[], other: string[]): boolean {
  return one.some((item) => other.includes(item));
}

export function plainList(text: string): string {
  return listOf(text).join();
}

/** As Flink's `Path` spells it. A local file has no scheme. */
export function flinkPath(path: string): string {
  const [, origin = "", rest = ""] = /^([a-z][\w+.-]*:(?:\/\/[^/]*)?)?(.*)$/is.exec(path.trim()) ?? [];
  const folder = rest === "" ? "" : posix.normalize(rest.replaceAll("\\", "/"));
  const start = /^file:(\/\/)?$/.test(origin) ? "" : origin.replace(/:\/\/$/, ":").replace(/\/\/[^/]*:[^/]*@/, "//");
  return `${start}${folder}`.replace(/(?<=.)\/$/, "");
}

/** Equal for paths to the same files. */
export function plainPath(path: string): string {
  return flinkPath(path).replace(/^s3[anp]:/, "s3:");
}

/** Names of hosts have no case, but those of secrets have. */
export function plainHost(host: string): string {
  return host.trim().replace(/\$\{[^}]*\}|[A-Z]/g, (found) => (found.length > 1 ? found : found.toLowerCase()));
}

/** The servers of a list, without protocols and logins. */
export function serversOf(text = ""): string[] {
  const bare = listOf(text).map((server) => server.replace(/^[\w:]+:\/\/([^/]*@)?/, "").replace(/[/?].*$/, ""));
  return listOf(bare.map(plainHost).join());
}

export function plainServers(text: string): string {
  return serversOf(text).join();
}

/** Without credentials and tuning, but with the parameters that choose a database or schema. */
export function plainUrl(url: string): string {
  const [address = "", ...parameters] = url.trim().split(/[?&;]/);
  const bare = address.replace(/\/\/[^/]*@/, "//").replace(/^(jdbc:oracle:\w+:)[^@]*@/i, "$1@");
  return [bare.replace(/(?<=[^/:])\/$/, ""), ...parameters.flatMap(choiceOf).sort()].join(";");
}

function choiceOf(parameter: string): string[] {
  const decoded = new URLSearchParams(parameter).entries().next().value;
  const [key, value] = [decoded?.[0].toLowerCase() ?? "", decoded?.[1] ?? ""];
  if (/^(currentschema|schema|searchpath)$/.test(key)) return [`currentSchema=${value}`];
  if (/^(database(name)?|db(name)?|pgdbname)$/.test(key)) return [`database=${value}`];
  if (/^(instancename|servername|port(number)?|host|pghost|pgport)$/.test(key)) return [`${key}=${value}`];
  // PostgreSQL takes any server setting in `options`.
  const searchPath = key === "options" ? /search[_-]path=((?:\\ |\S)+)/i.exec(value)?.[1] : undefined;
  return searchPath === undefined ? [] : [`currentSchema=${searchPath}`];
}

const defaultPorts: Record<string, string> = { postgresql: "5432", mysql: "3306", mariadb: "3306", sqlserver: "1433" };

export interface JdbcAddress {
  dialect: string;
  servers: string[];
  /** The database, and the parameters that choose one or a schema. */
  within: string;
}

/** Absent for a URL of another shape, such as Oracle's, or one that is a secret. */
export function jdbcAddressOf(url: string): JdbcAddress | undefined {
  const [, dialect, hosts = "", within = ""] = /^jdbc:(\w+)[\w:]*:\/\/([^/;]*)\/?(.*)$/.exec(plainUrl(url)) ?? [];
  if (dialect === undefined) return undefined;
  const port = defaultPorts[dialect];
  const servers = serversOf(hosts).map((host) => (port === undefined || /:\d+$/.test(host) ? host : `${host}:${port}`));
  return { dialect, servers, within };
}

export function matchesWhole(javaPattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${javaPattern})$`).test(text);
  } catch {
    // Java knows a few constructs that JavaScript does not.
    return false;
  }
}

/** The names of the `${secret:…}` placeholders in a value. `$${` is no placeholder. */
export function secretsIn(value: string): string[] {
  return [...value.matchAll(/(?<!\$)\$\{secret:([^}]+)\}/g)].map(([, name = ""]) => name);
}
