/* eslint-disable @typescript-eslint/no-require-imports -- A client takes long to load, so only the one in use is. */
import { UserError } from "../errors";
import { dataFolder } from "../folders";
import { FolderStore } from "./folder";
import type { StoreSettings } from "./settings";
import type { Store } from "./store";

export function defaultStore(): StoreSettings {
  return dataFolder("store");
}

export function openStore(settings: StoreSettings): Store {
  return openStoreAt(typeof settings === "string" ? settings : settings.uri, settings);
}

/** Another place, such as a script's folder or a state directory, reached with a store's connection settings. */
export function openStoreAt(uri: string, settings: StoreSettings = uri): Store {
  const connection = typeof settings === "string" ? { uri: settings } : settings;
  // One letter before a colon is a Windows drive.
  const scheme = /^([a-z][a-z0-9+.-]+):/i.exec(uri)?.[1]?.toLowerCase();
  switch (scheme) {
    case undefined:
      return new FolderStore(uri);
    case "file":
      // Flink writes `file:/a b` and `file:///a b` alike, and escapes nothing.
      if (/^file:\/\/[^/]/i.test(uri)) throw new UserError(`${uri} names a host. Write a folder as file:///path.`);
      return new FolderStore(uri.slice("file:".length));
    case "s3":
    case "s3a":
    case "s3p":
      return new (require("./s3") as typeof import("./s3")).S3Store(uri, connection.s3);
    case "hdfs": {
      const { HdfsStore, settingsFor } = require("./hdfs") as typeof import("./hdfs");
      return new HdfsStore(uri, settingsFor(uri, connection));
    }
    default:
      throw new UserError(`Cannot open a "${scheme}:" URI. Use a folder, or a file:, s3: or hdfs: URI.`);
  }
}
