import assert from "node:assert/strict";
import { expandAuto } from "../../../provider/bundle/auto";
import { withCoordinates } from "../../../provider/planner/advice";

const job = (text: string, more = {}) => ({ script: { name: "job.sql", text }, flinkVersion: "1.20.3", ...more });
const artifacts = (given, script, earlier?) =>
  expandAuto(given, script, earlier).dependencies.map((each) => each.replace(/^maven:[^:]+:/, ""));
const KAFKA = "CREATE TABLE k (a INT) WITH ('connector' = 'kafka', 'format' = 'json');";
const JDBC = "CREATE TABLE j (a INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:mysql://db/shop');";

describe('"auto" among the dependencies', () => {
  it("picks connectors, formats, drivers and Hadoop for the job's Flink", () => {
    assert.deepEqual(artifacts("auto", job(KAFKA.replace("json", "avro") + JDBC)), [
      "flink-connector-jdbc-core:3.3.0-1.20",
      "flink-connector-kafka:3.4.0-1.20",
      "flink-connector-jdbc-mysql:3.3.0-1.20",
      "mysql-connector-j:8.4.0",
      "flink-sql-avro:1.20.0",
    ]);
    assert.deepEqual(artifacts("auto", job(KAFKA, { flinkVersion: "2.1.1" })), ["flink-connector-kafka:4.0.1-2.0"]);
    assert.deepEqual(artifacts("auto", job(KAFKA, { flinkVersion: "2.3.0" })), ["flink-connector-kafka:5.0.0-2.2"]);
    assert.equal(artifacts("auto", job("CREATE CATALOG c WITH ('type'='iceberg')")).length, 3);
  });

  it("reads variables, and neither comments nor texts", () => {
    const sql = `-- 'connector' = 'jdbc' isn't used\n/* ${JDBC} */ SELECT '; ''connector'' = ''paimon'' --';
      ${KAFKA.replace("kafka", "${kind}")}`;
    assert.deepEqual(artifacts("auto", job(sql, { variables: { kind: "kafka" } })), [
      "flink-connector-kafka:3.4.0-1.20",
    ]);
  });

  it("takes from a catalog only what the script reaches", () => {
    const json = `{ // Tables
      "tables": [{ "name": "k", "options": { "connector": "kafka" } }, { "name": "p", "options": { "connector": "paimon" } },],
      "views": [{ "name": "v", "expandedQuery": "SELECT * FROM \`db\`.\`k\`" }] }`;
    for (const text of [json, `${KAFKA} ${JDBC} CREATE VIEW IF NOT EXISTS db.v AS SELECT * FROM k`]) {
      const script = job("INSERT INTO o SELECT * FROM ${from}", { catalog: { text }, variables: { from: "v" } });
      assert.deepEqual(artifacts("auto", script), ["flink-connector-kafka:3.4.0-1.20"]);
    }
  });

  it("leaves alone what is listed beside it", () => {
    const own = [
      "lib/flink-sql-connector-kafka-3.3.0-1.20.jar",
      "maven:org.apache.flink:flink-connector-jdbc:3.2.0-1.19",
    ];
    assert.deepEqual(expandAuto([...own, "auto"], job(KAFKA + JDBC)).dependencies, [
      ...own,
      "maven:com.mysql:mysql-connector-j:8.4.0",
    ]);
    assert.deepEqual(expandAuto(own, job(KAFKA + JDBC)), { dependencies: own });
  });

  it("keeps its earlier picks until the job moves to another Flink", () => {
    const earlier = { "connector kafka for Flink 1.20": ["maven:g:kafka:old"], "driver mysql for Flink 1.20": ["x"] };
    assert.deepEqual(artifacts("auto", job(KAFKA), earlier), ["kafka:old"]);
    assert.deepEqual(artifacts("auto", job(KAFKA, { flinkVersion: "2.0.0" }), earlier), [
      "flink-connector-kafka:4.0.1-2.0",
    ]);
  });

  it("says so where it knows no jar for that Flink", () => {
    const script = job("CREATE CATALOG c WITH ('type' = 'paimon')", { flinkVersion: "2.3.0" });
    assert.throws(() => expandAuto("auto", script), /no jar of the connector paimon for Flink 2\.3/);
  });
});

describe("the error for a missing or clashing jar", () => {
  const advice = (message: string) => withCoordinates({ severity: "error", code: "", message }, "1.20.3").message;

  it("gives the coordinates", () => {
    const url =
      "can handle url 'jdbc:mysql://db/shop' that implements 'org.apache.flink.JdbcFactory' in the classpath.";
    assert.match(
      advice(`Could not find any jdbc factory that ${url}`),
      /^No jar has the dialect mysql\. Add .*jdbc-mysql/,
    );
    assert.match(advice(`Multiple jdbc factories ${url}`), /^Several jars have jdbc/);
    assert.match(advice("There is no connector 'mysql-cdc'. Did you mean 'x'?"), /cdc:3\.3\.0 and maven:com\.mysql/);
    assert.match(advice("There is no format 'parquet'."), /flink-sql-parquet:1\.20\.0 and .*hadoop-client-api/);
    assert.match(
      advice("Multiple factories for identifier 'kafka' that implement"),
      /^Several jars have kafka.*3\.4\.0/,
    );
    assert.equal(
      advice("There is no connector 'prnt'. Did you mean 'print'?"),
      "There is no connector 'prnt'. Did you mean 'print'?",
    );
  });
});
