import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { resolveDependencies } from "../../provider/bundle/dependencies";
import { coordinatesOf, datasetsOfTable, sameDataset } from "../../provider/connectors";
import { openPlanner } from "../../provider/planner";
import { answerTo, planOf } from "../support/findings";
import { temporaryFolder } from "../support/processes";

const NUMBERS = `SET execution.checkpointing.interval = 1min;
  CREATE TEMPORARY TABLE numbers (id INT, amount INT) WITH ('connector' = 'datagen');`;

for (const [version, mark] of [
  ["1.20.3", ""],
  ["2.0.0", " [extended]"],
]) {
  describe(`Iceberg on Flink ${version}, with Hadoop as a dependency${mark}`, () => {
    let dependencies;
    let folder: string;
    before(async () => {
      const needs = ["connector iceberg", "library hadoop"] as const;
      dependencies = await resolveDependencies(needs.flatMap((need) => coordinatesOf(need, version)!));
    });
    beforeEach(() => (folder = temporaryFolder("iceberg")));

    const place = () => `'catalog-type' = 'hadoop', 'warehouse' = 'file://${folder}/lake'`;
    const inCatalog = (body: string, more = "") =>
      `${NUMBERS} CREATE CATALOG lake WITH ('type' = 'iceberg', ${place()}${more}); ${body}`;
    const CREATE = "CREATE DATABASE lake.shop; CREATE TABLE lake.shop.orders (id INT, amount INT);";
    const FILL = "INSERT INTO lake.shop.orders SELECT * FROM numbers;";
    const contents = () =>
      fs
        .readdirSync(folder, { recursive: true, encoding: "utf8" })
        .map((name) => `${name} ${fs.statSync(path.join(folder, name)).mtimeMs}`);

    async function preview(sql: string, extras = {}) {
      const before = contents();
      const plan = await planOf(sql, { version, dependencies, ...extras });
      assert.deepEqual(contents(), before);
      assert.equal(plan.readsLiveCatalog, true);
      return plan;
    }

    async function apply(text: string, extras = {}): Promise<string[]> {
      const request = { script: { name: "job.sql", text }, dependencies, ...extras };
      const { findings, applied } = await openPlanner(version).ask("applyCatalogChanges", request);
      assert.deepEqual(findings, []);
      return applied;
    }

    it("previews a table that the script creates as the job that it is once the table exists", async () => {
      const sql = inCatalog(CREATE + FILL, ", 's3.secret-access-key' = '${secret:key}', 'token' = 'planted-typed'");
      const secrets = { key: "planted" };
      const first = await preview(sql, { secrets });
      assert.deepEqual(contents(), []);
      assert.doesNotMatch(JSON.stringify(first), /planted|flinksql-preview/);
      const second = await preview(sql, { secrets, appliedStatements: await apply(sql, { secrets }) });
      assert.deepEqual(second.catalogChanges, []);
      assert.deepEqual([second.digests, second.operators], [first.digests, first.operators]);
    });

    it("previews a new column, a reader, and a table that names its own folders", async () => {
      await apply(inCatalog(CREATE));
      await preview(
        inCatalog(`ALTER TABLE lake.shop.orders ADD note STRING;
          CREATE TABLE lake.shop.copy (id INT, amount INT, note STRING)
            WITH ('location' = '${folder}/own', 'write.metadata.path' = '${folder}/metadata');
          INSERT INTO lake.shop.copy SELECT * FROM lake.shop.orders /*+ OPTIONS('streaming' = 'true') */`),
      );
    });

    it("creates no table for the connector, and knows it as the catalog's table", async () => {
      const sql = `${NUMBERS} CREATE TABLE o (id INT, amount INT) WITH ('connector' = 'iceberg', ${place()},
        'catalog-name' = 'c', 'catalog-database' = 'shop', 'catalog-table' = 'orders', 'location' = '${folder}/own');
        INSERT INTO o SELECT * FROM numbers`;
      const first = await preview(sql);
      await apply(inCatalog(CREATE));
      assert.deepEqual((await preview(sql)).digests, first.digests);
      const like = "CREATE TEMPORARY TABLE t LIKE lake.shop.orders; INSERT INTO t SELECT * FROM numbers";
      const [own] = datasetsOfTable(first.tables.at(-1)!);
      for (const other of [await preview(inCatalog(FILL)), await preview(inCatalog(like))])
        assert.ok(sameDataset(own, datasetsOfTable(other.tables.at(-1)!)[0]));
    });

    it("names Hadoop's jars where they are missing", async () => {
      const { findings } = await answerTo(inCatalog(FILL), { version, dependencies: dependencies.slice(0, 1) });
      assert.match(findings[0].message, /maven:org\.apache\.hadoop:hadoop-client-api/);
    });
  });
}
