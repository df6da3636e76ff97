import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { answerTo, assertScriptFindings, COPY_ORDERS, ORDERS_AND_SINK, planOf } from "../support/findings";
import { NEWEST_FLINK, VERSIONS } from "../support/versions";

const JOB = ORDERS_AND_SINK + COPY_ORDERS;
const PRODUCTION_HEADER = readFileSync(require.resolve("../support/production-header.sql"), "utf8");

describe("a job's options", () => {
  for (const version of VERSIONS) {
    it(`takes a production header as it stands on Flink ${version}`, async () => {
      await assertScriptFindings(
        PRODUCTION_HEADER + JOB,
        [
          ["unknown-option", "taskmanager.memory.preallocate"],
          ["unknown-option", "state.backend.rocksdb.ttl.compaction.filter.enabled"],
        ],
        { version },
      );
      const { config, clusterOptions } = await planOf(PRODUCTION_HEADER + JOB, { version });
      assert.equal(Object.keys(config).length, 26);
      assert.deepEqual(config, {
        ...config,
        "state.backend.type": "rocksdb",
        "execution.checkpointing.incremental": "true",
        "execution.checkpointing.dir": "file:///tmp/flink/checkpoints",
        "execution.checkpointing.num-retained": "3",
        "execution.checkpointing.timeout": "300000",
        "restart-strategy.type": "fixed-delay",
        "table.local-time-zone": "Asia/Shanghai",
      });
      assert.deepEqual(clusterOptions, ["jobmanager.memory.process.size", "taskmanager.memory.process.size"]);
    });

    it(`refuses bad values on Flink ${version}`, async () => {
      const sql = `SET table.exec.state.ttl = 10days!;
        SET 'state.backend' = 'rockdb';
        SET state.backend.rocksdb.writebuffer.size = big;
        SET execution.checkpointing.mode = ONCE;
        SET execution.checkpointing.interval = 1ms;
        SET table.local-time-zone = Asia/Shangai;
        SET state.checkpoints.dir = /checkpoints;
        SET parallelism.default = 0;
        SET execution.checkpointing.intervall = 1s;
        ${JOB}`;
      await assertScriptFindings(
        sql,
        [
          ["invalid-option", "10days!", /duration/],
          ["invalid-option", "'rockdb'", /rocksdb/],
          ["invalid-option", "big", /size/],
          ["invalid-option", "ONCE", /EXACTLY_ONCE, AT_LEAST_ONCE/],
          ["invalid-option", "1ms", /10 ms/],
          ["invalid-option", "Asia/Shangai"],
          ["invalid-option", "/checkpoints", /scheme/],
          ["invalid-option", "0"],
          ["unknown-option", "execution.checkpointing.intervall", /mean 'execution.checkpointing.interval'/],
        ],
        { version },
      );
    });
  }

  it("ranks defaults, config and SET under any of an option's names", async () => {
    const { findings, plan } = await answerTo(
      `SET state.checkpoints.num-retained = 3; SET execution.checkpointing.interval = 60s;
       SET parallelism.default = 9; RESET parallelism.default; SET 'pipeline.name' = 'a; b'; ${JOB}`,
      {
        defaults: { "state.backend.type": "hashmap", "parallelism.default": "2" },
        config: {
          "state.backend": "rocksdb",
          "execution.checkpointing.num-retained": "2",
          "execution.checkpointing.interval": "1 min",
        },
      },
    );
    assert.deepEqual(plan?.config, {
      "execution.checkpointing.interval": "60s",
      "execution.checkpointing.num-retained": "3",
      "parallelism.default": "2",
      "pipeline.name": "a; b",
      "state.backend.type": "rocksdb",
    });
    assert.deepEqual(new Set(plan.operators.map(({ parallelism }) => parallelism)), new Set([2]));
    assert.deepEqual(
      findings.map(({ code, line, column }) => [code, line, column]),
      [["option-overridden", 1, 5]],
    );
  });

  it("keeps an old name in force that Flink 2 has forgotten", async () => {
    const { config } = await planOf(`SET table.exec.topn-cache-size = 5; ${JOB}`, { version: NEWEST_FLINK });
    assert.deepEqual(config, { "table.exec.rank.topn-cache-size": "5" });
  });

  it("refuses a savepoint in the script, which would undo each upgrade", async () => {
    await assertScriptFindings(`SET execution.savepoint.path = file:///old; ${JOB}`, [
      ["invalid-option", "execution.savepoint.path", /restoreFrom/],
    ]);
  });

  it("refuses two values under two names in config", async () => {
    const config = { "state.backend": "rocksdb", "state.backend.type": "hashmap" };
    await assertScriptFindings(JOB, [["invalid-option", "", /one option/]], { config });
  });

  it("gives each statement the table options in force where it stands", async () => {
    const hinted = "INSERT INTO totals SELECT buyer, amount FROM orders /*+ OPTIONS('number-of-rows' = '1') */;";
    await assertScriptFindings(
      `${ORDERS_AND_SINK}${hinted}\nSET table.dynamic-table-options.enabled = false;\n${hinted}`,
      [
        ["option-after-write", "table.dynamic"],
        ["invalid-statement", "totals", /hint is allowed only/],
      ],
    );
  });

  it("says what is wrong with a malformed SET", async () => {
    await assertScriptFindings(`SET a.b = 1\nSET c.d = 2;\nSET pipeline.name = my job;\nSET 'e.f' = 3;\n${JOB}`, [
      ["syntax-error", "SET c.d", /semicolon/],
      ["syntax-error", "job", /quotes/],
      ["syntax-error", "3", /quoted value/],
    ]);
  });
});
