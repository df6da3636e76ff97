import assert from "node:assert/strict";
import { resolveDependencies } from "../../../provider/bundle/dependencies";
import { optionChanges } from "../../../provider/connectors";
import { planSchema } from "../../../provider/plan/model";
import { answerTo, planOf } from "../../support/findings";
import { PAIMON_DEPENDENCIES } from "../../support/paimon";
import { temporaryFolder } from "../../support/processes";
import { VERSIONS } from "../../support/versions";

const SINK = "CREATE TABLE o (n BIGINT) WITH ('connector' = 'blackhole');";
const files = (name: string, path: string, more = "") =>
  `CREATE TABLE ${name} (n BIGINT) WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = 'csv'${more});`;

describe("what a plan tells exactly", () => {
  for (const version of VERSIONS) {
    it(`gives all digits of a literal, also from a plan that rounded them, on Flink ${version}`, async () => {
      const plan = await planOf(
        `${SINK} CREATE TABLE s (n BIGINT, d DECIMAL(38, 20)) WITH ('connector' = 'datagen');
         INSERT INTO o SELECT n + 9007199254740995 FROM s
         WHERE n IN (7, 9007199254740992, 9007199254740993, -9223372036854775807) AND d > 0.1234567890123456789`,
        { version },
      );
      const text = JSON.stringify(plan);
      for (const digits of ["9007199254740995", "9007199254740993", "-9223372036854775807", "0.1234567890123456789"])
        assert.ok(text.includes(`"value":"${digits}"`), digits);
      assert.ok(text.includes('"value":7'));
      const rounded = JSON.parse(text.replace(/"value":"(-?\d{16,})"/g, '"value":$1'));
      assert.notDeepEqual(rounded, plan);
      assert.deepEqual(planSchema.parse(rounded), plan);
    });
  }

  it("says of each source whether it ends", async () => {
    const plan = await planOf(
      `${SINK} ${files("once", "/in/a")} ${files("watched", "/in/b", ", 'source.monitor-interval' = '1s'")}
       INSERT INTO o SELECT * FROM once UNION ALL SELECT * FROM watched`,
    );
    assert.deepEqual(Object.fromEntries(plan.tables.map(({ path, bounded }) => [path[2], bounded])), {
      once: true,
      watched: false,
      o: undefined,
    });
  });

  it("tells paths apart that are masked alike, and shows neither", async () => {
    const sourceAt = async (path: string) =>
      (await planOf(`${SINK} ${files("s", path)} INSERT INTO o SELECT * FROM s`)).tables[0];
    const btc = await sourceAt("/in/token=btc");
    assert.doesNotMatch(JSON.stringify(btc), /btc/);
    assert.equal(optionChanges(btc, await sourceAt("/in/token=eth"))[0]?.effect, "other-data");
    assert.deepEqual(optionChanges(btc, await sourceAt("file:///in/token=btc/")), []);
  });

  it("gives a typed password for the launch, apart from the plan", async () => {
    const { plan, unmaskedConfig } = await answerTo(
      `SET 's3.secret-key' = 'planted'; ${SINK} INSERT INTO o VALUES (1)`,
    );
    assert.equal(plan?.config["s3.secret-key"], "******");
    assert.deepEqual(unmaskedConfig, { "s3.secret-key": "planted" });
  });

  it("has the same operators whether or not a secret equals a word of their names", async () => {
    const dependencies = await resolveDependencies(PAIMON_DEPENDENCIES);
    const sql = `CREATE CATALOG lake WITH ('type' = 'paimon', 'warehouse' = '${temporaryFolder("lake")}',
        's3.secret-key' = '\${secret:login}');
      CREATE TABLE lake.\`default\`.orders (n BIGINT); INSERT INTO lake.\`default\`.orders VALUES (1)`;
    const plans = [];
    for (const login of ["x7-rotated", "orders", "Committer"])
      plans.push(await planOf(sql, { dependencies, secrets: { login } }));
    assert.deepEqual(plans.slice(1), [plans[0], plans[0]]);
    assert.ok(plans[0].operators.some(({ name }) => /Committer.*orders/.test(name)));
  });
});
