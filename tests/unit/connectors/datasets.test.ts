import assert from "node:assert/strict";
import {
  addressSecretsOf,
  canRewind,
  isTuning,
  transactionLifetimeMs,
  datasetsOfTable,
  feeds,
  sameDataset,
  startOf,
} from "../../../provider/connectors";
import { files, iceberg, inPaimon, jdbc, kafka, mysql, postgres, table } from "./tables";

const only = (options, more = {}) => datasetsOfTable(table(options, more))[0];
const named = (name) => ({ path: ["lake", "db", name] });

describe("the data behind a table", () => {
  it("tells Iceberg tables of one metastore apart, and knows one through a connector and a catalog", () => {
    const inCatalog = { catalogOptions: { type: "iceberg", uri: iceberg.uri, warehouse: "/w" } };
    assert.ok(!feeds(only(iceberg, named("orders")), only(iceberg, named("refunds"))));
    assert.ok(feeds(only(iceberg, named("orders")), only({}, { ...named("orders"), ...inCatalog })));
  });

  it("links a Paimon table to its path and its system tables", () => {
    const written = only({}, inPaimon);
    assert.ok(sameDataset(written, only({ connector: "paimon", path: "/lake/db.db/t/" })));
    assert.ok(feeds(written, only({}, { ...inPaimon, ...named("t$audit_log") })));
    assert.ok(!feeds(written, only({}, { ...inPaimon, ...named("t2") })));
  });

  it("links a database's table to the reader of its change log", () => {
    assert.ok(feeds(only(jdbc), only(postgres)));
    assert.ok(!feeds(only({ ...jdbc, url: `${jdbc.url}?currentSchema=eu` }), only(postgres)));
    assert.ok(feeds(only({ ...jdbc, url: "jdbc:mysql://db/shop" }), only({ ...mysql, "table-name": "t|u" })));
    assert.ok(!feeds(only({ ...jdbc, url: "jdbc:mysql://other/shop" }), only(mysql)));
  });

  it("links topics by pattern and one shared broker, and folders by nesting", () => {
    const reader = { ...kafka, topic: undefined, "topic-pattern": "t.*", "properties.bootstrap.servers": "b:1" };
    assert.ok(feeds(only(kafka), only(reader)));
    assert.ok(!feeds(only(kafka), only({ ...reader, "properties.bootstrap.servers": "c:1" })));
    assert.ok(feeds(only(files), only({ ...files, path: "s3a://lake/in/day=1" })));
    assert.ok(!feeds(only(files), only({ ...files, path: "s3://lake/input" })));
  });

  it("tells paths apart that are masked alike", () => {
    const masked = (digest) => only({ ...files, path: "/token=******" }, { optionDigests: { path: digest } });
    assert.ok(!sameDataset(masked("1"), masked("2")));
    assert.ok(sameDataset(masked("1"), masked("1")));
  });

  it("names the secrets that are addresses, and no login", () => {
    const url = "jdbc:postgresql://${secret:Host}/shop?password=${secret:login}";
    assert.deepEqual(addressSecretsOf(table({ ...jdbc, url, password: "${secret:other}" })), ["Host"]);
    assert.deepEqual(addressSecretsOf(table({ ...kafka, "properties.bootstrap.servers": "${secret:B}" })), ["B"]);
    assert.deepEqual(addressSecretsOf(table({ ...files, path: "/$${secret:text}" })), []);
  });

  it("says where a source starts", () => {
    const reset = { ...kafka, "properties.auto.offset.reset": "earliest" };
    assert.match(startOf(table(reset)), /^its consumer group's offsets, or else .*earliest$/);
    assert.equal(startOf(table({ ...kafka, "scan.startup.mode": "latest-offset" })), "scan.startup.mode=latest-offset");
  });
});

describe("what a deploy must know of a table", () => {
  it("is which source cannot go back, and which sink's transactions expire", () => {
    assert.deepEqual(
      [postgres, mysql, kafka].map((options) => canRewind(table(options))),
      [false, true, true],
    );
    const once = { ...kafka, "sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "p" };
    assert.equal(transactionLifetimeMs(table(once, { use: "sink" })), 604_800_000);
    assert.equal(transactionLifetimeMs(table(kafka, { use: "sink" })), undefined);
  });

  it("is which options are mere tuning", () => {
    const keys = ["password", "sink.parallelism", "sink.rolling-policy.file-size", "url", "format", "fields.user.max"];
    assert.deepEqual(
      keys.filter((key) => isTuning(table(jdbc), key)),
      keys.slice(0, 3),
    );
  });
});
