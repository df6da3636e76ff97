import assert from "node:assert/strict";
import { fieldOf, optionChanges, recordsOf, rowFiltersOf } from "../../../provider/connectors";
import { files, iceberg, inPaimon, jdbc, kafka, mysql, postgres, table, upsertKafka, watched } from "./tables";

/** All that an edit is seen to change: effects, `rows`, `records`, and the columns that read something else. */
function noticed(before, after): string {
  const differs = (of) => JSON.stringify(of(before)) !== JSON.stringify(of(after));
  const read = [
    ...(differs(rowFiltersOf) ? ["rows"] : []),
    ...(differs(recordsOf) ? ["records"] : []),
    ...before.columns.filter(({ name, type }) => differs((t) => fieldOf(t, name, type, []).meaning)).map((c) => c.name),
  ];
  const effects = optionChanges(before, after).map(({ effect }) => effect);
  return [...new Set(effects), ...(before.use === "sink" ? [] : read)].join(" ");
}

const sink = { use: "sink" };
const keyed = { primaryKey: ["a"] };
const csvKey = { ...kafka, "key.format": "csv", "key.fields": "a;b" };
const onlyInKey = { ...csvKey, "value.fields-include": "EXCEPT_KEY" };
const stopping = { ...kafka, "scan.bounded.mode": "timestamp", "scan.bounded.timestamp-millis": "1" };
const kinesis = { connector: "kinesis", "stream.arn": "arn:s", "aws.region": "eu-west-1", format: "json" };
const search = { connector: "elasticsearch-7", hosts: "http://a:9200;http://b:9200", index: "i" };
const doris = { connector: "doris", fenodes: "a:8030", "table.identifier": "d.t" };
const starRocks = {
  connector: "starrocks",
  "jdbc-url": "jdbc:mysql://a:9030",
  "database-name": "d",
  "table-name": "t",
};
const sequence = { connector: "datagen", "fields.a.kind": "sequence", "fields.a.start": "1", "fields.a.end": "9" };
const other = { connector: "pulsar", topics: "t", "service-url": "pulsar://a", format: "json" };

// The options before, the edit, what it changes, and the rest of the table.
const edits = [
  [kafka, { topic: "t;u" }, "more-input"],
  [{ ...kafka, topic: "t;u" }, { topic: "u; t" }, ""],
  [{ ...kafka, topic: "t;u" }, { topic: "t" }, "ignored"],
  [{ ...kafka, topic: "t;u" }, { topic: "t;v" }, "ignored"],
  [kafka, { topic: "u" }, "other-data"],
  [kafka, { topic: "u" }, "other-data", sink],
  [kafka, { topic: "${secret:topic}" }, "unverified"],
  [kafka, { topic: undefined, "topic-pattern": "t.*" }, "more-input"],
  [kafka, { topic: undefined, "topic-pattern": "t" }, ""],
  [kafka, { topic: undefined, "topic-pattern": "u.*" }, "other-data"],
  [{ ...kafka, topic: undefined, "topic-pattern": "t.*" }, { "topic-pattern": "t.*|u.*" }, "more-input"],
  [{ ...kafka, topic: undefined, "topic-pattern": "t.*" }, { "topic-pattern": "t.+" }, "ignored"],
  [{ ...kafka, topic: undefined, "topic-pattern": "t.*" }, { topic: "t1", "topic-pattern": undefined }, "ignored"],
  [kafka, { "properties.bootstrap.servers": "PLAINTEXT://B:1, c:1" }, ""],
  [kafka, { "properties.bootstrap.servers": "c:1" }, "unverified"],
  [kafka, { "properties.group.id": "g", "properties.max.poll.records": "9", "sink.partitioner": "fixed" }, ""],
  [kafka, { "scan.startup.mode": "earliest-offset" }, "start"],
  [kafka, { "scan.startup.mode": "group-offsets", "scan.bounded.mode": "UNBOUNDED" }, ""],
  [kafka, { "scan.startup.mode": "earliest-offset", "scan.bounded.mode": "latest-offset" }, "", sink],
  [kafka, stopping, "ignored"],
  [stopping, { "scan.bounded.timestamp-millis": "2" }, "ignored"],
  [stopping, { "scan.bounded.mode": undefined }, "ignored"],
  [kafka, { "scan.bounded.timestamp-millis": "2" }, ""],
  [kafka, { "sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "p" }, "", sink],
  [kafka, { connector: "upsert-kafka" }, "other-data"],

  [kafka, csvKey, ""],
  [csvKey, { "key.fields": "b;a", "key.csv.field-delimiter": "|" }, ""],
  [csvKey, onlyInKey, "a b"],
  [onlyInKey, { "key.fields": "a; b" }, ""],
  [onlyInKey, { "key.fields": "b;a" }, "a b"],
  [onlyInKey, { "key.csv.field-delimiter": "|" }, "a b"],
  [{ ...onlyInKey, "key.format": "json", "key.fields": "a" }, { "key.fields-prefix": "a" }, "a"],
  [{ ...csvKey, format: "csv" }, { "csv.field-delimiter": "|" }, "a b at"],
  [upsertKafka, { "key.csv.field-delimiter": "|" }, "a", keyed],
  [upsertKafka, { "key.format": "json" }, "other-data", { ...keyed, ...sink }],
  [upsertKafka, { "key.csv.null-literal": "-" }, "other-data", { ...keyed, ...sink }],
  [upsertKafka, { "sink.buffer-flush.max-rows": "9", "value.format": "csv" }, "", { ...keyed, ...sink }],

  [kafka, { format: undefined, "value.format": "json" }, ""],
  [kafka, { format: "csv" }, "records a b at"],
  [kafka, { "json.map-null-key.mode": "DROP", "json.encode.ignore-null-fields": "true" }, ""],
  [kafka, { "json.ignore-parse-errors": "true", "json.timestamp-format.standard": "SQL" }, ""],
  [kafka, { "json.timestamp-format.standard": "ISO-8601" }, "at"],
  [{ ...kafka, format: "canal-json" }, { "canal-json.table.include": "orders" }, "rows"],
  [{ ...kafka, format: "debezium-json" }, { "debezium-json.schema-include": "FALSE" }, ""],
  [{ ...kafka, format: "debezium-json" }, { "debezium-json.schema-include": "true" }, "a b at"],
  [{ ...kafka, format: "maxwell-json" }, { "maxwell-json.map-null-key.literal": "x" }, ""],
  [{ ...kafka, format: "avro" }, { "avro.encoding": "binary", "avro.codec": "snappy" }, ""],
  [{ ...kafka, format: "raw" }, { "raw.charset": "utf-8", "raw.endianness": "little-endian" }, ""],
  [{ ...kafka, format: "thrift" }, { "thrift.class": "X" }, "a b at"],
  [files, { "csv.field-delimiter": ",", "csv.write-bigdecimal-in-scientific-notation": "false" }, ""],
  [files, { "csv.null-literal": "n/a" }, "a b at"],
  [{ ...files, format: "parquet" }, { "parquet.utc-timezone": "true", "parquet.compression": "zstd" }, "at"],

  [watched, { path: "s3://lake//x/../in/." }, ""],
  [{ ...watched, path: "/in" }, { path: "file:///in/" }, ""],
  [watched, { path: "s3a://lake/in" }, "other-data"],
  [files, { path: "s3a://lake/in" }, "", sink],
  [watched, { "source.monitor-interval": "1h" }, ""],
  [files, watched, "other-data"],
  [watched, { "source.path.regex-pattern": ".*csv" }, "rows"],
  [files, { format: "json" }, "other-data", sink],
  [files, { "csv.field-delimiter": ";" }, "other-data", sink],
  [files, { "sink.rolling-policy.file-size": "1mb", "csv.ignore-parse-errors": "true" }, "", sink],

  [jdbc, { url: "jdbc:postgresql://DB/shop?ssl=true&options=-c%20statement_timeout=9" }, ""],
  [jdbc, { url: "jdbc:postgresql://db:5432/shop?options=-c search_path=eu" }, "other-data"],
  [{ ...jdbc, url: `${jdbc.url}?currentSchema=eu` }, { url: `${jdbc.url}?options=-c%20search_path%3Deu` }, ""],
  [jdbc, { url: "jdbc:postgresql://standby:5432/shop" }, "unverified"],
  [jdbc, { url: "jdbc:postgresql://db:5432/other" }, "other-data"],
  [jdbc, { url: "${secret:url}" }, "unverified"],
  [jdbc, { "scan.partition.upper-bound": "9" }, "rows"],
  [jdbc, { "scan.partition.num": "9", "scan.fetch-size": "9", "lookup.cache": "PARTIAL" }, ""],

  [mysql, { port: "3306", "scan.incremental.snapshot.enabled": "true", "scan.startup.mode": "initial" }, ""],
  [mysql, { "jdbc.properties.useSSL": "false", "debezium.max.queue.size": "9", "server-id": "1-4" }, ""],
  [mysql, { "scan.incremental.snapshot.chunk.size": "9", "scan.incremental.close-idle-reader.enabled": "true" }, ""],
  [mysql, { hostname: "standby" }, "unverified"],
  [mysql, { port: "3307" }, "unverified"],
  [mysql, { "table-name": "u" }, "other-data"],
  [mysql, { "table-name": "t|u" }, "ignored"],
  [mysql, { "table-name": "(t|u)", "scan.newly-added-table.enabled": "true" }, "more-input"],
  [mysql, { "scan.incremental.snapshot.enabled": "false" }, "other-data"],
  [mysql, { "scan.startup.mode": "latest-offset" }, "start"],
  [mysql, { "scan.startup.mode": "snapshot" }, "ignored"],
  [mysql, { "server-time-zone": "Asia/Tokyo" }, "at"],
  [mysql, { "debezium.skipped.operations": "d" }, "rows"],
  [postgres, { "scan.lsn-commit.checkpoints-num-delay": "9", "heartbeat.interval.ms": "9" }, ""],
  [postgres, { "slot.name": "s2" }, "unverified"],
  [postgres, { "scan.incremental.snapshot.enabled": "true" }, "other-data"],
  [postgres, { "changelog-mode": "upsert" }, "records"],

  [{}, { "scan.partitions": "b=x" }, "rows", inPaimon],
  [{}, { "consumer-id": "c" }, "other-data", inPaimon],
  [{ "consumer-id": "c" }, { "consumer-id": "d", "consumer.mode": "exactly-once" }, "start", inPaimon],
  [{ "consumer-id": "c" }, { "consumer.mode": "at-least-once" }, "other-data", inPaimon],
  [{}, { branch: "main", path: "file:/lake/db.db/t", "write-buffer-size": "1mb" }, "", inPaimon],
  [{}, { "scan.bounded": "true" }, "other-data", inPaimon],
  [{}, { branch: "b" }, "other-data", inPaimon],
  [iceberg, { "catalog-table": "t", "catalog-name": "d", "catalog-type": "HIVE", warehouse: "/w" }, ""],
  [iceberg, { "catalog-table": "u" }, "other-data"],
  [iceberg, { uri: "thrift://standby:9083" }, "unverified"],
  [iceberg, { "start-snapshot-id": "1" }, "start"],
  [iceberg, { streaming: "true" }, "other-data"],

  [kinesis, { "source.init.position": "TRIM_HORIZON" }, "start"],
  [kinesis, { "source.shard.get-records.max-record-count": "9" }, ""],
  [kinesis, { "stream.arn": "arn:u" }, "other-data"],
  [search, { "sink.bulk-flush.max-actions": "9", hosts: "https://b:9200" }, "", sink],
  [search, { index: "j" }, "other-data", sink],
  [doris, { "sink.flush.queue-size": "9", "sink.label-prefix": "p" }, "", sink],
  [starRocks, { "sink.label-prefix": "p", "load-url": "b:8030" }, "", sink],
  [starRocks, { "table-name": "u" }, "other-data", sink],
  [sequence, { "fields.a.end": "99" }, "ignored"],
  [sequence, { "rows-per-second": "9", "fields.b.kind": "random", "fields.b.length": "2" }, ""],
  [other, { "pulsar.client.requestTimeoutMs": "9", "json.ignore-parse-errors": "true" }, ""],
  [other, { "source.subscription-name": "s" }, "unverified"],
  [other, { topics: "u" }, "other-data"],
];

describe("an edit of a connector's options", () => {
  for (const [options, edit, expected, rest] of edits) {
    it(`${options.connector ?? "paimon"} ${rest?.use ?? "source"}: ${JSON.stringify(edit)} changes ${expected || "nothing"}`, () => {
      const [before, after] = [table(options, rest), table({ ...options, ...edit }, rest)];
      assert.equal(noticed(before, after), expected);
      assert.equal(noticed(after, after), "");
    });
  }

  it("names the option with its values as written", () => {
    assert.deepEqual(optionChanges(table(kafka), table({ ...kafka, topic: "t; u" })), [
      { key: "topic", was: "t", now: "t; u", effect: "more-input" },
    ]);
  });

  it("follows a renamed table only where the name locates the data", () => {
    const renamed = { path: ["default_catalog", "default_database", "u"] };
    assert.equal(noticed(table(iceberg), table(iceberg, renamed)), "other-data");
    assert.equal(noticed(table(iceberg), table({ ...iceberg, "catalog-table": "t" }, renamed)), "");
    assert.equal(noticed(table(kafka), table(kafka, renamed)), "");
  });

  it("follows a column that moves in CSV, and not in JSON", () => {
    const moved = { columns: table({}).columns.toReversed() };
    assert.equal(noticed(table({ ...csvKey, format: "csv" }), table({ ...csvKey, format: "csv" }, moved)), "a at");
    assert.equal(noticed(table(csvKey), table(csvKey, moved)), "");
  });

  it("compares what a mask hides, unless it is a login or a plan has no digest", () => {
    const masked = (options, key, digest) => table(options, { optionDigests: digest && { [key]: digest } });
    const path = { ...files, path: "/in/token=******" };
    assert.equal(noticed(masked(path, "path", "1"), masked(path, "path", "2")), "other-data");
    assert.equal(noticed(masked(path, "path", "1"), masked(path, "path", "1")), "");
    assert.equal(noticed(masked(path, "path", undefined), masked(path, "path", "2")), "");
    const login = { ...jdbc, url: `${jdbc.url}?password=******` };
    assert.equal(noticed(masked(login, "url", "1"), masked(login, "url", "2")), "");
  });
});
