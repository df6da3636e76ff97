import { UserError } from "../errors";

/** A bucket's or a file system's URI, taken apart as Flink does it: `%`, `#` and `?` are plain characters. */
export interface RemoteAddress {
  /** Without a final slash. */
  uri: string;
  authority: string;
  /** The parts of the path. */
  folders: string[];
}

export function parseRemoteAddress(uri: string): RemoteAddress {
  const [, scheme = "", authority = "", path = ""] = /^([^:]*):(?:\/\/([^/]*))?(.*)$/s.exec(uri) ?? [];
  if (authority.includes("@")) {
    throw new UserError(`A ${scheme}:// URI must not hold credentials. Remove the part before its "@".`);
  }
  const folders = path.split("/").filter((part) => part !== "");
  return { uri: [`${scheme.toLowerCase()}://${authority}`, ...folders].join("/"), authority, folders };
}
