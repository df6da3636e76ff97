import { matchesWhole, overlap } from "./addresses";
import { connectorOf } from "./rows";
import { differ, optionsOf, settingsOf } from "./settings";
import type { Dataset, Table } from "./table";

export function datasetsOfTable(table: Table): Dataset[] {
  const digests = settingsOf(table).flatMap(({ rule, digest }) => (rule.locates ? (digest ?? []) : []));
  const datasets = connectorOf(table).datasets(optionsOf(table), table);
  return digests.length === 0 ? datasets : datasets.map((dataset) => ({ ...dataset, digest: digests.join() }));
}

/** For people: what the table is over, without the cluster that holds it. */
export function locationOf(table: Table): string {
  const names = datasetsOfTable(table).map((dataset) => dataset.name);
  return names.length > 0 ? names.join(", ") : `${table.options.connector} table ${table.path.join(".")}`;
}

export function sameDataset(one: Dataset, other: Dataset): boolean {
  if (one.id === other.id) return !differ(one.digest, other.digest);
  return [feeds(one, other), feeds(other, one)].every(Boolean) && one.folder === other.folder;
}

/** Whether what is written to one dataset reaches a reader of the other. */
export function feeds(written: Dataset, read: Dataset): boolean {
  if (written.id === read.id) return !differ(written.digest, read.digest);
  // Each job may list other servers of one cluster.
  if (written.topic && read.topic) {
    return names(read.topic, written.topic.name) && overlap(written.topic.brokers, read.topic.brokers);
  }
  if (written.relation && read.relation) {
    return names(read.relation, written.relation.name) && overlap(written.relation.servers, read.relation.servers);
  }
  if (written.folder === undefined || read.folder === undefined) return false;
  return isWithin(written.folder, read.folder) || isWithin(read.folder, written.folder);
}

function names({ name, isPattern }: { name: string; isPattern: boolean }, other: string): boolean {
  return isPattern ? matchesWhole(name, other) : name === other;
}

const isWithin = (inner: string, outer: string): boolean => `${inner}/`.startsWith(`${outer}/`);
