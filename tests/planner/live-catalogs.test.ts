import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { resolveDependencies } from "../../provider/bundle/dependencies";
import type { Plan } from "../../provider/plan/model";
import { openPlanner } from "../../provider/planner";
import type { Jar } from "../../provider/planner/protocol";
import { assertScriptFindings, planOf, type Extras } from "../support/findings";
import { PAIMON_DEPENDENCIES } from "../support/paimon";

const CREATE = "CREATE TABLE orders (id INT, amount INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket' = '1');";
const FILL = "INSERT INTO orders (id, amount) SELECT id, amount FROM numbers;";

describe("a job on a Paimon catalog", () => {
  let dependencies: Jar[];
  let folder: string;

  before(async () => (dependencies = await resolveDependencies(PAIMON_DEPENDENCIES)));
  beforeEach(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), "paimon-"))));
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  const script = (body: string) => `SET execution.checkpointing.interval = 1min;
    CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = 'file://${folder}/lake'); USE CATALOG lake;
    CREATE TEMPORARY TABLE numbers (id INT, amount INT) WITH ('connector' = 'datagen', 'number-of-rows' = '1');
    ${body}`;

  const contents = () =>
    fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .sort()
      .map((name) => `${name} ${fs.statSync(path.join(folder, name)).mtimeMs}`);

  async function preview(body: string, extras: Extras = {}): Promise<Plan> {
    const before = contents();
    const plan = await planOf(script(body), { dependencies, ...extras });
    assert.deepEqual(contents(), before);
    return plan;
  }

  async function apply(body: string, extras: Extras = {}): Promise<string[]> {
    const request = { script: { name: "job.sql", text: script(body) }, dependencies, ...extras };
    const { findings, applied } = await openPlanner("1.20.3").ask("applyCatalogChanges", request);
    assert.deepEqual(findings, []);
    return applied;
  }

  const changesOf = (plan: Plan) =>
    plan.catalogChanges.map(({ summary, destructive }) => `${summary}${destructive ? " (destructive)" : ""}`);

  it("is previewed without a warehouse, as the job that it is once its tables exist", async () => {
    const body = `CREATE DATABASE shop; USE shop; DROP TABLE IF EXISTS orders; ${CREATE}
      INSERT INTO orders SELECT * FROM \`default\`.numbers`;
    const first = await preview(body);
    assert.deepEqual(contents(), []);
    assert.deepEqual(changesOf(first), [
      "CREATE DATABASE lake.shop",
      "DROP TABLE lake.shop.orders",
      "CREATE TABLE lake.shop.orders",
    ]);
    assert.equal(first.readsLiveCatalog, true);

    const appliedStatements = await apply(body);
    assert.deepEqual(
      appliedStatements,
      first.catalogChanges.map(({ digest }) => digest),
    );
    assert.ok(fs.existsSync(path.join(folder, "lake/shop.db/orders/schema/schema-0")));
    const second = await preview(`-- reformatted\n${body.toLowerCase()}`, { appliedStatements, upgrade: true });
    assert.deepEqual(second.catalogChanges, []);
    assert.deepEqual(second.digests, first.digests);
  });

  it("does not make the default database in a warehouse that lacks it", async () => {
    fs.mkdirSync(path.join(folder, "lake"));
    assert.deepEqual(changesOf(await preview(CREATE + FILL)), ["CREATE TABLE lake.default.orders"]);
  });

  it("never drops the table on an upgrade, unless its definition changed and that is shown", async () => {
    const body = `DROP TABLE IF EXISTS orders; ${CREATE} ${FILL}`;
    const appliedStatements = await apply(body);
    const before = contents();
    assert.deepEqual(await apply(body.replace("FROM numbers", "FROM numbers WHERE id > 0"), { appliedStatements }), []);
    assert.deepEqual(contents(), before);
    const redefined = await preview(body.replace("amount INT,", "amount BIGINT,"), { appliedStatements });
    assert.deepEqual(changesOf(redefined), [
      "DROP TABLE lake.default.orders (destructive)",
      "CREATE TABLE lake.default.orders",
    ]);
  });

  it("shows later statements what ALTER would do, and marks what destroys data", async () => {
    await apply(
      `${CREATE.replace("amount INT,", "amount INT, note STRING,")} CREATE DATABASE spare; CREATE TABLE spare.t (a INT);`,
    );
    const body = `ALTER TABLE orders ADD tax INT; ALTER TABLE orders DROP note; ALTER TABLE orders RENAME TO sales;
      CREATE TABLE IF NOT EXISTS sales (a INT); CREATE TABLE brief (a INT); DROP TABLE brief; DROP DATABASE spare CASCADE;
      INSERT INTO sales SELECT id, amount, 1 FROM numbers;`;
    const plan = await preview(body);
    assert.deepEqual(changesOf(plan), [
      "ALTER TABLE lake.default.orders",
      "ALTER TABLE lake.default.orders (destructive)",
      "ALTER TABLE lake.default.orders",
      "CREATE TABLE lake.default.brief",
      "DROP TABLE lake.default.brief",
      "DROP DATABASE lake.spare (destructive)",
    ]);
    const appliedStatements = await apply(body);
    assert.deepEqual((await preview(body, { appliedStatements })).digests, plan.digests);
  });

  it("sets an option again when the script goes back to an earlier value", async () => {
    const body = (hours: number) =>
      `${CREATE} ALTER TABLE orders SET ('snapshot.time-retained' = '${hours}h'); ${FILL}`;
    let appliedStatements: string[] = [];
    for (const hours of [1, 2, 1]) {
      const applied = await apply(body(hours), { appliedStatements });
      appliedStatements = [...appliedStatements.filter((digest) => !applied.includes(digest)), ...applied];
    }
    const plan = await preview(body(1), { appliedStatements });
    assert.deepEqual([plan.tables.at(-1)?.options["snapshot.time-retained"], plan.catalogChanges], ["1h", []]);
  });

  it("upgrades CREATE TABLE AS into its table, unless the columns differ", async () => {
    const body = "CREATE TABLE copy AS SELECT id, amount FROM numbers";
    assert.deepEqual(changesOf(await preview(body)), ["CREATE TABLE lake.default.copy"]);
    const upgrade = { appliedStatements: await apply(body), upgrade: true, dependencies };
    const edited = `${body} WHERE id > 0`;
    assert.deepEqual(changesOf(await preview(edited, upgrade)), []);
    await assertScriptFindings(script(edited), [["already-exists", "copy"]], { dependencies });
    await assertScriptFindings(script(body.replace("id, amount", "amount, id")), [["table-differs", "copy"]], upgrade);
    assert.deepEqual(changesOf(await preview(edited.replace("CREATE", "CREATE OR REPLACE"), upgrade)), [
      "REPLACE TABLE lake.default.copy (destructive)",
    ]);
  });

  it("resolves CALL, TRUNCATE and DELETE without running them", async () => {
    await apply(CREATE);
    const body = `SET execution.runtime-mode = batch; CALL sys.create_tag('default.orders', 'before');
      CALL sys.expire_snapshots('default.orders', 1); TRUNCATE TABLE orders; DELETE FROM orders; ${FILL}`;
    assert.deepEqual(changesOf(await preview(body)), [
      "CALL lake.sys.create_tag",
      "CALL lake.sys.expire_snapshots (destructive)",
      "TRUNCATE TABLE lake.default.orders (destructive)",
      "DELETE FROM lake.default.orders (destructive)",
    ]);
    await assertScriptFindings(
      script(`CALL sys.create_tag('default.orders', 'a');\nCALL sys.no_such(); ${FILL}`),
      [
        ["unchecked", "CALL sys.create_tag"],
        ["unknown-function", "no_such"],
      ],
      { dependencies },
    );
  });

  it("refuses in preview what Paimon would refuse, and a change to a table that a write above uses", async () => {
    await assertScriptFindings(
      script(`CREATE TABLE bad (a INT) WITH ('bucket' = '2', 'bucket-key' = 'b');
        ${CREATE} ${FILL}\nALTER TABLE orders ADD tax INT;`),
      [
        ["invalid-statement", "bad"],
        ["change-after-use", "ALTER"],
      ],
      { dependencies },
    );
  });

  it("reports the statements that ran before one failed", async () => {
    const request = {
      script: { name: "job.sql", text: script(`${CREATE} ${CREATE} CREATE DATABASE late;`) },
      dependencies,
    };
    const { findings, applied } = await openPlanner("1.20.3").ask("applyCatalogChanges", request);
    assert.deepEqual([findings.map(({ code }) => code), applied.length], [["already-exists"], 1]);
    assert.deepEqual(fs.readdirSync(path.join(folder, "lake")), ["default.db"]);
  });

  it("does not let the connector create its table in preview", async () => {
    const plan =
      await preview(`CREATE TEMPORARY TABLE t WITH ('connector' = 'paimon', 'path' = 'file://${folder}/t', 'auto-create' = 'true')
      LIKE numbers (EXCLUDING OPTIONS); INSERT INTO t SELECT * FROM numbers`);
    assert.equal(plan.tables.at(-1)?.options.path, `file://${folder}/t`);
  });

  it("keeps a secret of the catalog out of its tables' options", async () => {
    const sql = script(CREATE + FILL).replace(`file://${folder}/lake`, "${secret:where}");
    const plan = await planOf(sql, { dependencies, secrets: { where: `file://${folder}/planted` } });
    assert.doesNotMatch(JSON.stringify(plan), /planted/);
    await assertScriptFindings(sql, [["unchecked", "lake"]], { dependencies, secrets: { where: null } });
  });

  it("lets ADD JAR stand if the jar is a dependency", async () => {
    await preview(`ADD JAR '/opt/flink/${dependencies[0]?.name}'; ${CREATE} ${FILL}`);
  });
});
