import assert from "node:assert/strict";
import { openPlanner } from "../../provider/planner";
import {
  answerTo,
  assertFindings,
  assertScriptFindings,
  COPY_ORDERS,
  ORDERS_AND_SINK,
  planOf,
} from "../support/findings";
import { OLDEST_FLINK, VERSIONS } from "../support/versions";

const asCatalog = (text: string) => ({ catalog: { name: "catalog.sql", text } });

describe("a catalog of DDL", () => {
  const OTHERS = `CREATE TABLE events (id INT) WITH ('connector' = 'kafka', 'topic' = '\${topic}');
    CREATE FUNCTION shout AS 'com.example.Shout'; CREATE VIEW loud AS SELECT shout(buyer) AS buyer FROM orders;`;

  for (const version of VERSIONS) {
    it(`gives the job of its snapshot, whatever else it holds, on Flink ${version}`, async () => {
      const { text } = await openPlanner(version).ask("snapshot", { script: { name: "t.sql", text: ORDERS_AND_SINK } });
      const fromJson = await answerTo(COPY_ORDERS, { version, catalog: { name: "catalog.json", text: text! } });
      const fromDdl = await answerTo(COPY_ORDERS, { version, ...asCatalog(`-- Tables\n${ORDERS_AND_SINK}${OTHERS}`) });
      assert.ok(fromJson.plan);
      assert.deepEqual(fromDdl, fromJson);
      // A deployment holds the part that it uses, under the file's name.
      assert.deepEqual(await planOf(COPY_ORDERS, { version, ...asCatalog(fromDdl.usedCatalog!) }), fromJson.plan);
    });
  }

  it("places faults in the DDL, for a job and for the catalog alone", async () => {
    const text = `\n\n${ORDERS_AND_SINK.replace("'datagen'", "'datagen',\n 'rows-per-secnod' = '1'")}${OTHERS}`;
    const expected = [["bad-connector-option", "'rows-per-secnod'"]] as any;
    assertFindings((await answerTo(COPY_ORDERS, asCatalog(text))).findings, { "catalog.sql": text }, expected);
    const { findings, entries } = await openPlanner(OLDEST_FLINK).ask("checkCatalog", asCatalog(text));
    assertFindings(findings, { "catalog.sql": text }, expected);
    assert.ok("table default_database.events" in entries);
  });

  it("says which class a view lacks, to the job that reads it", async () => {
    const { findings } = await answerTo(
      "INSERT INTO totals SELECT buyer, 1 FROM loud",
      asCatalog(ORDERS_AND_SINK + OTHERS),
    );
    assert.match(findings.map(({ message }) => message).join(), /no class com\.example\.Shout/);
  });

  it("is refused if it writes", async () => {
    const text = ORDERS_AND_SINK + COPY_ORDERS;
    const { findings } = await answerTo(COPY_ORDERS, asCatalog(text));
    assertFindings(findings, { "catalog.sql": text }, [["unsupported-statement", "INSERT"]]);
  });
});

describe("a table that no statement uses", () => {
  it("changes nothing of the job, and needs neither its jar nor, as a template, all options", async () => {
    const unused = `CREATE TABLE k (a INT) WITH ('connector' = 'kafka');
      CREATE TABLE base (a INT) WITH ('connector' = 'filesystem', 'format' = 'csv');
      CREATE TABLE f WITH ('path' = '\${secret:place}') LIKE base;`;
    const sql = ORDERS_AND_SINK + unused + COPY_ORDERS;
    await assertScriptFindings(sql, [], { secrets: { place: "/in" } });
    const plan = await planOf(sql, { secrets: { place: "/in" } });
    assert.deepEqual(plan.secrets, []);
    assert.equal(plan.digests.behaviour, (await planOf(ORDERS_AND_SINK + COPY_ORDERS)).digests.behaviour);
  });
});

describe("a function in Python", () => {
  it("is named where it is declared, also if it is not temporary", async () => {
    await assertScriptFindings(
      `${ORDERS_AND_SINK} CREATE FUNCTION tidy AS 'cleaning.tidy' LANGUAGE PYTHON;
       INSERT INTO totals SELECT tidy(buyer), amount FROM orders`,
      [["unsupported-function", "'cleaning.tidy'", /^The function tidy is written in Python/]],
    );
  });
});
