import { plainPath, plainUrl } from "../addresses";
import { isRead, isSink, isSource, type Connector } from "../connector";
import { naming, ownName } from "../judgements";
import type { Dataset, Options, Table } from "../table";
import { filesAt } from "./filesystem";

const address = /^(ur[il]|hosts?|hostname|port|endpoint|service-url|zookeeper\.quorum|fenodes|jdbc-url)$/;
const name =
  /^(topics?|path|stream|stream\.arn|delivery-stream|queue|index|collection|database|table|(database|schema|table)[-.](name|identifier))$/;

export const tuning =
  /password|secret|token|user|credential|auth|ssl|tls|sasl|security|timeout|interval|retr(y|ies)|backoff|buffer|batch|bulk|flush|fetch|cache|pool|queue\.size|threads|parallelism|watermark|heartbeat|keep\.?alive/i;

/** Known by the options that look like an address or a name, or else by the table's own name. */
export function locatedBy(options: Options, table: Table): Dataset[] {
  const location = Object.keys(options)
    .filter((key) => address.test(key) || name.test(key))
    .sort()
    .map((key) => `${key}=${plainUrl(options[key] ?? "")}`);
  const text = `${options.connector} ${location.length > 0 ? location.join(" ") : table.path.join(".")}`;
  return [{ id: text, name: text }];
}

/** Any option that does not look like tuning may matter. */
export const unknown: Connector = {
  names: [],
  // Like Iceberg, a connector may take the table's name for that of the data.
  implied: (table) =>
    Object.keys(table.options).some((key) => name.test(key) || address.test(key)) ? {} : ownName(table),
  datasets: (_options, table) =>
    table.options.path === undefined ? locatedBy(table.options, table) : [filesAt(table.options.path)],
  rules: [
    naming(/^path$/, { plain: plainPath }),
    naming(name),
    { keys: address, locates: true, plain: plainUrl, effect: "unverified" },
    { keys: /^sink\./, when: isRead },
    { keys: /^(scan|source|lookup)\./, when: isSink },
    { keys: /startup|offset\.reset/, when: isSource, effect: "start" },
    { keys: /^scan\.bounded\./, when: isSource, effect: "ignored" },
    { keys: /^((key|value)\.)?format$/ },
    { keys: tuning },
    { keys: /./, effect: "unverified" },
  ],
  holdsPendingWrites: true,
  keyedMessages: "key-fields",
};
