import type { Plan, TableUse } from "./model";

/** A physical thing that jobs read or write, whatever their tables call it. */
export interface Dataset {
  /** Equal for two tables over the same thing. */
  id: string;
  /** For people: `topic orders`. */
  name: string;
  topic?: { brokers: string[]; name: string; isPattern: boolean };
}

const withoutDataset = new Set(["print", "blackhole", "datagen", "faker"]);
const locationOption =
  /^(topics?|path|ur[il]|hosts?|hostname|port|endpoint|service-url|zookeeper\.quorum|fenodes|jdbc-url|stream|stream\.arn|index|collection|database|(database|schema|table)[-.](name|identifier))$/;

export function datasetsOf(plan: Plan): { reads: Dataset[]; writes: Dataset[] } {
  const distinct = (tables: TableUse[]): Dataset[] => [
    ...new Map(tables.flatMap(datasetsOfTable).map((dataset) => [dataset.id, dataset])).values(),
  ];
  return {
    reads: distinct(plan.tables.filter((table) => table.use !== "sink")),
    writes: distinct(plan.tables.filter((table) => table.use === "sink")),
  };
}

export function datasetsOfTable(table: TableUse): Dataset[] {
  const { options } = table;
  const { connector } = options;
  if (connector === undefined) return [catalogTable(table)];
  if (withoutDataset.has(connector)) return [];
  if (isKafka(table)) {
    const brokers = brokersOf(table);
    const pattern = options["topic-pattern"];
    const isPattern = pattern !== undefined;
    return (isPattern ? [pattern] : listOf(options.topic)).map((name) => ({
      id: `kafka:${brokers.join()}/${isPattern ? "~" : ""}${name}`,
      name: `${isPattern ? "topics matching" : "topic"} ${name}`,
      topic: { brokers, name, isPattern },
    }));
  }
  if (options.path !== undefined) {
    const path = plainPath(options.path);
    return [{ id: `path:${path}`, name: `path ${path}` }];
  }
  if (connector === "jdbc") {
    const name = `${plainUrl(options.url ?? "")}/${options["table-name"]}`;
    return [{ id: name, name: `table ${name.replace(/^jdbc:/, "")}` }];
  }
  const location = Object.entries(options)
    .filter(([key]) => locationOption.test(key))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}=${plainUrl(value)}`);
  const name = `${connector} ${location.length > 0 ? location.join(" ") : table.path.join(".")}`;
  return [{ id: name, name }];
}

/** Whether what is written to one dataset reaches a reader of the other. */
export function feeds(written: Dataset, read: Dataset): boolean {
  if (written.id === read.id) return true;
  if (written.topic && read.topic) {
    // Each job may list other brokers of one cluster.
    const { brokers, name, isPattern } = read.topic;
    const named = isPattern ? matchesWhole(name, written.topic.name) : name === written.topic.name;
    return named && written.topic.brokers.some((broker) => brokers.includes(broker));
  }
  const isBelow = (inner: Dataset, outer: Dataset): boolean => inner.id.startsWith(`${outer.id}/`);
  return written.id.startsWith("path:") && (isBelow(written, read) || isBelow(read, written));
}

function matchesWhole(javaPattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${javaPattern})$`).test(text);
  } catch {
    // Java knows a few constructs that JavaScript does not.
    return false;
  }
}

export function isKafka({ options }: TableUse): boolean {
  return options.connector === "kafka" || options.connector === "upsert-kafka";
}

export function brokersOf({ options }: TableUse): string[] {
  return listOf(options["properties.bootstrap.servers"]?.toLowerCase());
}

/** Two jobs may give one catalog two names, so it is known by where it is. */
function catalogTable({ path: [catalog, database, name], catalogOptions = {} }: TableUse): Dataset {
  const place = catalogOptions.warehouse ?? catalogOptions.uri ?? catalogOptions["base-url"];
  const where = place === undefined ? catalog : plainPath(plainUrl(place));
  return { id: `catalog:${where}/${database}/${name}`, name: `table ${database}.${name} in ${where}` };
}

function listOf(text = ""): string[] {
  return text
    .split(/[,;]/)
    .map((item) => item.trim())
    .filter((item) => item !== "")
    .sort();
}

function plainPath(path: string): string {
  return path
    .replace(/^file:\/*\//, "/")
    .replace(/^s3[anp]:/, "s3:")
    .replace(/(?<=.)\/+$/, "");
}

/** Without credentials and tuning, but with the parameters that choose a database or schema. */
function plainUrl(url: string): string {
  const [address = "", ...parameters] = url.split(/[?&;]/);
  const choices = parameters.filter((parameter) => /^(currentSchema|database(Name)?)=/i.test(parameter));
  return [address.replace(/\/\/[^/]*@/, "//"), ...choices].join(";");
}
