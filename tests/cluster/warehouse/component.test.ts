import assert from "node:assert/strict";
import path from "node:path";
import { Journal } from "../../../provider/journal/journal";
import { FolderStore } from "../../../provider/stores/folder";
import { failed, succeeded, TestStack } from "../../support/pulumi";

/** A job that copies one folder of files to another, and ends. */
const copy = (from: string, to: string, column = "n") => `
CREATE TABLE ${from} (n INT) WITH ('connector' = 'filesystem', 'path' = '\${root}/${from}', 'format' = 'csv');
CREATE TABLE ${to} (n INT) WITH ('connector' = 'filesystem', 'path' = '\${root}/${to}', 'format' = 'csv');
INSERT INTO ${to} SELECT ${column} FROM ${from};`;

const program = (more: string) => `
const flink = require("pulumi-flink-sql");
new flink.Warehouse("w", { folder: "sql", variables: { root: __dirname }, ${more} });`;

describe("Warehouse", () => {
  it("reports every broken file, each once, and registers no job", async () => {
    const stack = await TestStack.create({
      files: {
        "index.js": program(`
          rules: { "no-doubling": ({ text }) => (text.includes("n * 2") ? "Do not double." : undefined) },
          jobs: { dwd_excused_di: { lint: { "no-doubling": "off" } } }`),
        "sql/dwd_column_di.sql": copy("a", "b", "m"),
        "sql/dwd_syntax_di.sql": "INSERT INTO;",
        "sql/dwd_sized_di.sql": copy("a", "c"),
        "sql/dwd_sized_di.resources.json": "{ nothing }",
        "sql/scratch.sql": copy("a", "d"),
        "sql/dwd_rule_di.sql": copy("a", "e", "n * 2"),
        "sql/dwd_excused_di.sql": copy("a", "f", "n * 2"),
        "sql/dwd/dwd_there_di.sql": copy("x", "y"),
        "sql/dws/dws_back_di.sql": copy("y", "x"),
      },
    });
    // Without a preview, nothing else would keep the sound jobs from being deployed.
    const { output } = failed(await stack.up());
    assert.deepEqual(
      [...output.matchAll(/^\s*sql\/(\S+?)(?::\d+:\d+)?: ([\w-]+): /gm)].map(([, ...parts]) => parts.join(" ")).sort(),
      [
        "dwd/dwd_there_di.sql cycle",
        "dwd/dwd_there_di.sql layer-order",
        "dwd_column_di.sql unknown-column",
        "dwd_rule_di.sql no-doubling",
        "dwd_sized_di.resources.json invalid-json",
        "dwd_syntax_di.sql syntax-error",
        "scratch.sql file-name",
      ],
      output,
    );
    assert.match(output, /6 of 8 jobs cannot be deployed/);
    assert.doesNotMatch(output, /SqlScript|^\s+at /m);
  });

  it("refuses settings for a job that it does not have", async () => {
    const stack = await TestStack.create({
      files: { "index.js": program(""), "sql/dwd_orders_di.sql": copy("a", "b") },
      config: { "flinksql:jobs": { dwd_order_di: { suspended: true } } },
    });
    assert.match(
      failed(await stack.up()).output,
      /flinksql:jobs names 'dwd_order_di', but there is no dwd_order_di\.sql/,
    );
  });

  it("plans each job once, also with a value that the preview does not know", async () => {
    const stack = await TestStack.create({
      // Only the program gets a Java that works, so each job's check must find its plan in the cache.
      env: { JAVA_HOME: "/no/java/here" },
      files: {
        "index.js":
          `process.env.JAVA_HOME = ${JSON.stringify(process.env.JAVA_HOME ?? "")};` +
          program(`jobs: { dws_late_di: { variables: { factor: require("@pulumi/pulumi").unknown } } }`),
        "sql/dwd_early_di.sql": copy("a", "b"),
        "sql/dws_late_di.sql": copy("b", "c", "CHAR_LENGTH('${factor}')"),
      },
    });
    const { steps } = JSON.parse(succeeded(await stack.preview("--json")).stdout);
    const jobs = steps.filter(({ urn }: any) => urn.includes("SqlScript")).map(({ newState }: any) => newState);
    assert.deepEqual(
      jobs.map(({ inputs }: any) => Object.keys(inputs.plan).sort().at(-1)),
      ["Source a", "Source b"],
    );
    assert.deepEqual(jobs[1].dependencies, [jobs[0].urn]);
  });

  it("deploys a bounded number at a time, and a failure stops only what depends on it", async () => {
    const stack = await TestStack.create({
      files: {
        "index.js": program(`concurrency: 1, config: { "restart-strategy.type": "none" }`),
        "good/rows.csv": "1\n",
        "bad/rows.csv": "not a number\n",
        "sql/dwd_fails_di.sql": copy("bad", "cleaned"),
        "sql/dws_reader_di.sql": copy("cleaned", "summed"),
        "sql/ads_first_di.sql": copy("good", "here"),
        "sql/ads_second_di.sql": copy("good", "there"),
      },
    });
    try {
      const { output } = failed(await stack.up("--continue-on-error"));
      const store = new FolderStore(path.join(stack.env.FLINKSQL_DATA_DIR, "store"));
      const journals = await Promise.all(
        (await Journal.ofStore(store)).map(({ jobKey }) => Journal.open(store, jobKey)),
      );
      const entries = (await Promise.all(journals.map((journal) => journal.entries()))).flat();
      const steps = entries
        .filter(({ event }) => ["starting", "deployed", "failed"].includes(event))
        .sort((a, b) => a.time.localeCompare(b.time))
        .map(({ jobKey, event }) => `${path.basename(jobKey)} ${event}`);
      const [first, second] = ["ads_first_di", "ads_second_di"].map((job) => [`${job} starting`, `${job} deployed`]);
      assert.deepEqual(steps, ["dwd_fails_di starting", "dwd_fails_di failed", ...first!, ...second!], output);
    } finally {
      await stack.destroy();
    }
  });

  it("starts an unrelated job while another is being watched", async () => {
    const idle = (table: string) =>
      copy(table, `${table}_out`).replace("'csv'", "'csv', 'source.monitor-interval' = '1s'");
    const stack = await TestStack.create({
      files: {
        "index.js": program("concurrency: 1, settleSeconds: 0, jobs: { dwd_slow_di: { settleSeconds: 10 } }"),
        "a/.keep": "",
        "b/.keep": "",
        "sql/dwd_slow_di.sql": idle("a"),
        "sql/dws_other_di.sql": idle("b"),
      },
    });
    try {
      const { output } = succeeded(await stack.up());
      assert.match(output, /dws_other_di: starting job.*dwd_slow_di: no row has passed through it in 10 s/s);
    } finally {
      await stack.destroy();
    }
  });
});
