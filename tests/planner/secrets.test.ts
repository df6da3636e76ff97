import assert from "node:assert/strict";
import { resolveDependencies } from "../../provider/bundle/dependencies";
import { answerTo, assertScriptFindings, COPY_ORDERS, ORDERS_AND_SINK, planOf } from "../support/findings";
import { VERSIONS } from "../support/versions";

const JDBC = ["maven:org.apache.flink:flink-connector-jdbc:3.3.0-1.20"];

const jdbcJob = (url: string, password: string) => `${ORDERS_AND_SINK}
  CREATE TABLE db (a INT) WITH ('connector' = 'jdbc', 'table-name' = 'a', 'username' = 'app',
    'url' = '${url}', 'password' = 'unused');
  INSERT INTO db /*+ OPTIONS('password' = '${password}') */ SELECT amount FROM orders`;

describe("variables", () => {
  it("keeps a value one value in strings, names and SET, and leaves comments and escapes alone", async () => {
    const awkward = "it's `a`; -- ${b}";
    const plan = await planOf(
      `${ORDERS_AND_SINK} -- \${unset}
       SET pipeline.name = \${text};
       CREATE TABLE \`\${text}\` (a INT) /* \${unset} */
         WITH ('connector' = 'print', 'print-identifier' = '\${text} $\${text} $\${secret:text}');
       INSERT INTO \`\${text}\` SELECT amount FROM \${table} WHERE amount > \${least}`,
      { variables: { text: awkward, table: "orders", least: "41 + 1" } },
    );
    const sink = plan.tables.find(({ use }) => use === "sink");
    assert.equal(plan.config["pipeline.name"], awkward);
    assert.equal(sink?.path[2], awkward);
    assert.ok(sink.options["print-identifier"]?.startsWith(`${awkward} \${text} `));
    assert.deepEqual(plan.secrets, []);
    assert.match(plan.nodes.map((node) => node.description).join(), /amount > 42/);
  });

  it("places errors in the file as written", async () => {
    await assertScriptFindings(
      `${ORDERS_AND_SINK}SELECT '\${tpic}', '\${secret:gone}', '\${ a}' FROM orders;
       SELECT '\${long}', amout FROM orders;
       SELECT \${escapes} FROM orders;
       CREATE TABLE t (a INT) WITH ('password' = '\${secret:gone}');`,
      [
        ["missing-variable", "${tpic}", /Did you mean 'topic'/],
        ["misplaced-secret", "${secret:gone}"],
        ["invalid-variable", "${ a}"],
        ["unknown-column", "amout"],
        ["invalid-variable", "${escapes}"],
        ["missing-secret", "${secret:gone}"],
      ],
      { variables: { topic: "t", long: "many\nlong\nlines", escapes: "1 --" } },
    );
  });
});

describe("secrets", () => {
  const withSecrets = jdbcJob("jdbc:postgresql://db/app?password=${secret:inUrl}", "${secret:inHint}");

  it("shows placeholders, in a plan that is the same whatever the values", async () => {
    const dependencies = await resolveDependencies(JDBC);
    const [first, ...others] = await Promise.all(
      ["hunter2-planted", "a", null].map((value, index) =>
        // The variable keeps the planner's cache, which knows secrets only by name, from answering.
        planOf(withSecrets, {
          dependencies,
          secrets: { inUrl: value, inHint: value, unused: value },
          variables: { round: String(index) },
        }),
      ),
    );
    assert.deepEqual(others, [first, first]);
    assert.deepEqual(first?.secrets, ["inHint", "inUrl"]);
    assert.equal(first.tables.at(-1)?.options.url, "jdbc:postgresql://db/app?password=${secret:inUrl}");
    assert.doesNotMatch(JSON.stringify(first), /planted/);
  });

  for (const version of VERSIONS) {
    it(`hands the value to the connector, and keeps it out of the error, on Flink ${version}`, async () => {
      const sql = ORDERS_AND_SINK + COPY_ORDERS.replace(";", " /*+ OPTIONS('number-of-rows' = '${secret:n}') */");
      assert.equal((await planOf(sql, { version, secrets: { n: "5" } })).bounded, true);
      const message = /^'\$\{secret:n}' is no value for 'number-of-rows'\. It takes a whole number\.$/;
      await assertScriptFindings(sql, [["bad-connector-option", "'${secret:n}'", message]], {
        version,
        secrets: { n: "a" },
        variables: { round: "2" },
      });
    });
  }

  it("takes a secret out of a connector's own words, and garbles nothing else", async () => {
    const dependencies = await resolveDependencies(JDBC);
    const sql = jdbcJob("jdbc:nosuch://db/${secret:key}", "${secret:key}");
    const messages = [];
    for (const key of ["hunter2-planted", "a"]) {
      const { findings } = await answerTo(sql, { dependencies, secrets: { key } });
      messages.push(findings.map(({ message }) => message).join());
    }
    assert.match(messages[0] ?? "", /can handle url 'jdbc:nosuch:\/\/db\/\$\{secret:key}'/);
    assert.equal(messages[1], messages[0]);
  });

  it("checks the rest, and gives no plan, while a connector needs a secret that is not known", async () => {
    const extras = { dependencies: await resolveDependencies(JDBC), secrets: { url: null } };
    const sql = jdbcJob("${secret:url}", "x");
    const { findings, plan } = await answerTo(sql, extras);
    assert.deepEqual(
      [findings.map(({ severity, code }) => `${severity} ${code}`), plan],
      [["warning unchecked"], undefined],
    );
    await assertScriptFindings(sql.replace("SELECT amount", "SELECT amout"), [["unknown-column", "amout"]], extras);
  });
});

describe("a password typed into an option", () => {
  it("is masked in the plan, and still counts as a change", async () => {
    const dependencies = await resolveDependencies(JDBC);
    const job = (password: string) =>
      `SET s3.secret-key = planted1; SET 'env.java.opts.all' = '-Da=http://u:planted2@proxy -Dpassword=planted3';
       ${jdbcJob("jdbc:postgresql://db/app?user=u&password=planted4&ssl=true", password)}`;
    const plan = await planOf(job("planted5"), { dependencies });
    assert.doesNotMatch(JSON.stringify(plan), /planted/);
    assert.equal(plan.tables.at(-1)?.options.url, "jdbc:postgresql://db/app?user=u&password=******&ssl=true");
    const rotated = await planOf(job("planted6"), { dependencies });
    assert.notEqual(rotated.digests.behaviour, plan.digests.behaviour);
    assert.equal(rotated.digests.fingerprint, plan.digests.fingerprint);
  });

  it("is masked in errors", async () => {
    const { findings } = await answerTo(
      `${jdbcJob("jdbc:nosuch://app:planted1@db/app", "planted2")};
       CREATE TABLE a (a INT) WITH ('password' 'planted3');
       CREATE TABLE b (a INT) WITH ('password' = planted4);
       CREATE TABLE c (a INT) WITH ('connector' = 'print', 'sink.parallelism' = 'x',
         'properties.sasl.jaas.config' = 'Login required username="u" password="planted5";');
       INSERT INTO c VALUES (1);
       CREATE CATALOG d WITH ('type' = 'jdbc', 'base-url' = 'jdbc:nosuch://u:planted6@db', 'password' = 'planted7',
         'username' = 'u', 'default-database' = 'd');`,
      { dependencies: await resolveDependencies(JDBC) },
    );
    assert.equal(findings.length, 5);
    assert.doesNotMatch(JSON.stringify(findings), /planted/);
  });
});
