import { listOf, plainList, serversOf } from "../addresses";
import { isSink, isSource, type Connector, type Judgement, type Rule } from "../connector";
import { branchesOf, cluster, compareSelections, otherName, type Selection } from "../judgements";
import type { Claim, Dataset, Options, Table } from "../table";

function topicsOf({ options }: Table): Selection {
  const pattern = options["topic-pattern"];
  return pattern === undefined
    ? { items: listOf(options.topic), isPattern: false }
    : { items: branchesOf(pattern), isPattern: true };
}

/** The enumerator reads a topic that it discovers from the earliest offset, and never drops a restored split. */
const topicChange: Judgement = (was, now, before, after) => {
  // Where a list became a pattern, the option that is gone has nothing to add.
  if (now === undefined) return [];
  const relation = compareSelections(topicsOf(before), topicsOf(after));
  if (relation === "disjoint") return [otherName(was ?? topicsOf(before).items.join(), now)];
  if (relation === "same" || isSink(after)) return [];
  return [relation === "wider" ? "more-input" : "ignored"];
};

const mode = (key: string, value: string) => (table: Table) =>
  isSource(table) && (table.options[key] ?? "group-offsets").toLowerCase() === value;

const shared: Rule[] = [
  { keys: /^topic$/, locates: true, plain: plainList, effect: topicChange },
  { keys: /^topic-pattern$/, locates: true, effect: topicChange },
  cluster(/^properties\.bootstrap\.servers$/),
  // A split stores where it stops.
  { keys: /^scan\.bounded\.mode$/, when: isSource, effect: "ignored", fallback: "unbounded" },
  { keys: /^scan\.bounded\.timestamp-millis$/, when: mode("scan.bounded.mode", "timestamp"), effect: "ignored" },
  {
    keys: /^scan\.bounded\.specific-offsets$/,
    when: mode("scan.bounded.mode", "specific-offsets"),
    effect: "ignored",
    plain: (offsets) => offsets.replace(/\s/g, "").split(";").sort().join(";"),
  },
  {
    keys: /^sink\.transaction-naming-strategy$/,
    when: isSink,
    fallback: "INCREMENTING",
    effect: (_was, now) => (now === "INCREMENTING" ? ["other-data"] : []),
  },
];

function datasets(options: Options): Dataset[] {
  const brokers = serversOf(options["properties.bootstrap.servers"]);
  const pattern = options["topic-pattern"];
  const isPattern = pattern !== undefined;
  return (isPattern ? [pattern] : listOf(options.topic)).map((name) => ({
    id: `kafka:${brokers.join()}/${isPattern ? "~" : ""}${name}`,
    name: `${isPattern ? "topics matching" : "topic"} ${name}`,
    topic: { brokers, name, isPattern },
  }));
}

/** A transaction's id is made of the prefix, the task and the checkpoint. */
function claim(options: Options, table: Table): Claim | undefined {
  const option = "sink.transactional-id-prefix";
  const guarantee = options["sink.delivery-guarantee"] ?? options["sink.semantic"] ?? "";
  const value = isSink(table) && /^exactly.once$/i.test(guarantee) ? options[option] : undefined;
  return value === undefined
    ? undefined
    : { option, value, servers: serversOf(options["properties.bootstrap.servers"]) };
}

/** The brokers' default for `transactional.id.expiration.ms`. */
const SEVEN_DAYS = 7 * 24 * 60 * 60 * 1000;
const transactionLifetimeMs = (options: Options, table: Table): number | undefined =>
  claim(options, table) && SEVEN_DAYS;

export const kafka: Connector = {
  names: ["kafka"],
  claim,
  transactionLifetimeMs,
  datasets,
  rules: [
    ...shared,
    { keys: /^scan\.startup\.mode$/, when: isSource, effect: "start", fallback: "group-offsets" },
    { keys: /^scan\.startup\.|^properties\.auto\.offset\.reset$/, when: isSource, effect: "start" },
  ],
  start: "its consumer group's offsets",
  holdsPendingWrites: true,
  keyedMessages: "key-fields",
};

export const upsertKafka: Connector = {
  names: ["upsert-kafka"],
  claim,
  transactionLifetimeMs,
  datasets,
  rules: [
    ...shared,
    // A key in other bytes no longer replaces the old message.
    { keys: /^key\.(format|fields-prefix)$/, when: isSink, effect: "other-data" },
  ],
  start: "the earliest offsets",
  holdsPendingWrites: true,
  keyedMessages: "primary-key",
};
