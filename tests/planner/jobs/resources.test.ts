import assert from "node:assert/strict";
import { formatFinding } from "../../../provider/finding";
import { openPlanner } from "../../../provider/planner";
import { VERSIONS } from "../../support/versions";
import { operatorWith, plansOn, requestFor, TABLES, WORD_COUNT } from "./plans";

const MB = 2 ** 20;
const only = (...operators: object[]) => ({ resources: { version: 1, operators } });

describe("A resources file", () => {
  const check = (content: object | string) => {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    return openPlanner(VERSIONS[0]).ask("checkResources", { resources: { name: "r.json", text } });
  };
  const settingsOf = async (resource: object) =>
    (await check({ operators: [{ uid: "a", resource }] })).entries[0]!.settings;

  it("has eight profiles", async () => {
    for (const [profile, size] of Object.entries({
      small: "0.25, 512 MB",
      normal: "0.5, 1 GB",
      large: "1, 2 GB, 256 MB",
      xlarge: "2, 4 GB, 512 MB",
      stateless: "0.5, 512 MB",
      stateful: "1, 2 GB, 256 MB",
      join_heavy: "1, 4 GB, 512 MB",
      sink: "0.5, 1 GB",
    })) {
      assert.equal(Object.values(await settingsOf({ profile })).join(", "), size);
    }
  });

  it("takes sizes as people write them, and lets a field amend a profile", async () => {
    assert.deepEqual(
      await settingsOf({ cpu: 1.5, heap: "1.5g", managed: "64MiB", offHeap: "32 mb", external: { gpu: 1 } }),
      {
        cpu: "1.5",
        heap: "1536 MB",
        managed: "64 MB",
        offHeap: "32 MB",
        "external.gpu": "1",
      },
    );
    assert.deepEqual(await settingsOf({ profile: "SMALL", managed: "1g" }), {
      cpu: "0.25",
      heap: "512 MB",
      managed: "1 GB",
    });
  });

  it("reads the same with a byte-order mark, CRLF and nulls", async () => {
    const entry = {
      uid: "a",
      name: null,
      parallelism: -1,
      chainStrategy: null,
      resource: { profile: null, external: null },
    };
    const text = `\uFEFF${JSON.stringify({ version: 1, defaultParallelism: 0, operators: [entry] }, null, 1).replaceAll("\n", "\r\n")}`;
    assert.deepEqual(await check(text), { findings: [], entries: [{ uid: "a", settings: {} }] });
  });

  it("reports each mistake at its place", async () => {
    const { findings } = await check(
      [
        '{"operators": [',
        '{"uid": "a", "parallelism": 1.5},',
        '{"uid": "b", "resource": {"profile": "statefull"}},',
        '{"uid": "c", "resource": {"cpu": 1, "heap": 512}},',
        '{"uid": "d", "resource": {"cpu": 1}},',
        '{"uid": "e", "chainStrategy": "SOMETIMES"},',
        '{"parallelism": 2},',
        '{"uid": "f", "paralelism": 2}]}',
      ].join("\n"),
    );
    const expected = [
      /^r.json:2:29: invalid-field: 'parallelism' must be a whole number/,
      /^r.json:3:38: unknown-profile: .*Did you mean 'stateful'/,
      /^r.json:4:45: invalid-field: 'heap' must be a size with its unit/,
      /^r.json:5:26: invalid-field: .*both 'cpu' and 'heap'/,
      /^r.json:6:31: invalid-field: .*HEAD, ALWAYS or NEVER/,
      /^r.json:7:1: invalid-field: .*needs a 'uid' or a 'name'/,
      /^r.json:8:14: unknown-field: .*Did you mean 'parallelism'/,
    ];
    assert.equal(findings.length, expected.length);
    findings.forEach((finding, index) => assert.match(formatFinding(finding), expected[index]!));
    assert.match((await check({ version: 2 })).findings[0]!.message, /must be 1/);
  });
});

for (const version of VERSIONS) {
  describe(`Operator resources on Flink ${version}`, () => {
    const { ask, planOf, errorsOf } = plansOn(version);
    const WINDOW = `${TABLES} INSERT INTO changes SELECT k, SUM(v)
      FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY k, window_start, window_end`;

    it("apply to the listed operators only, and equal sizes share a group", async () => {
      const { operators } = await planOf(WORD_COUNT, {
        resources: {
          defaultParallelism: 2,
          operators: [
            { uid: "1_source", resource: { profile: "stateless" } },
            { name: "Correlate[2]", chainStrategy: "NEVER", resource: { cpu: 0.5, heap: "512m" } },
            { uid: "counts", name: "GroupAggregate[5]", parallelism: 4, resource: { profile: "stateful" } },
          ],
        },
      });
      const small = operators[0]!.slotGroup;
      assert.deepEqual(
        operators.map((o) => [
          o.parallelism,
          o.chainStrategy,
          o.slotGroup === small,
          o.slotSize?.heapBytes,
          o.resourceEntry,
        ]),
        [
          [2, "HEAD", true, 512 * MB, 0],
          [2, "NEVER", true, 512 * MB, 1],
          [2, "ALWAYS", false, undefined, undefined],
          [4, "ALWAYS", false, 2048 * MB, 2],
          [2, "ALWAYS", false, undefined, undefined],
        ],
      );
      assert.deepEqual([operators[2]!.slotGroup, operators[4]!.slotGroup], ["default", "default"]);
    });

    it("keep the changes to a row in order where parallelism differs", async () => {
      const plan = await planOf(WORD_COUNT, only({ uid: "3_calc", parallelism: 3 }, { uid: "6_sink", parallelism: 2 }));
      assert.deepEqual(
        plan.operators.flatMap(({ inputs }) => inputs.map(({ partitioning }) => partitioning)),
        ["FORWARD", "REBALANCE", "HASH", "HASH"],
      );
      const join = `${TABLES} INSERT INTO changes SELECT a.k, b.v + 1 FROM events a LEFT JOIN events b ON a.k = b.k`;
      const last = (await planOf(join)).operators.findLast(({ role }) => role === "calc")!;
      const resized = await planOf(join, only({ uid: last.id, parallelism: 2 }));
      assert.equal(resized.operators.find(({ id }) => id === last.id)!.inputs[0]!.partitioning, "HASH");
    });

    it("refuse a parallelism that would give wrong results", async () => {
      const global = `${TABLES} INSERT INTO changes SELECT 'all', COUNT(*) FROM events`;
      const singleton = operatorWith(await planOf(global), "group-aggregate");
      assert.equal(singleton.maxParallelism, 1);
      assert.match(
        (await errorsOf(global, only({ uid: singleton.id, parallelism: 2 })))[0]!.message,
        /only run as one task/,
      );

      const config = { "execution.runtime-mode": "batch" };
      const sorted = `${TABLES.replace("'datagen'", "'datagen', 'number-of-rows' = '9'")}
        INSERT INTO changes SELECT k, SUM(v) OVER (PARTITION BY k ORDER BY v) FROM events`;
      const sort = operatorWith(await planOf(sorted, { config }), "sort");
      const [error] = await errorsOf(sorted, { config, ...only({ uid: sort.id, parallelism: 3 }) });
      assert.match(error!.message, /Give both the same parallelism/);
    });

    it("refuse an entry that selects nothing, another operator, or one that is taken", async () => {
      const errors = await errorsOf(
        WORD_COUNT,
        only(
          { name: "GroupAggregate[7]" },
          { uid: "3_calc", name: "Calc[4]" },
          { uid: "6_sink" },
          { name: "sink_table[6]" },
        ),
      );
      assert.deepEqual(
        errors.map(({ code, file, line }) => [code, file, line]),
        [
          ["unmatched-resource-entry", "r.json", 5],
          ["resource-entry-mismatch", "r.json", 9],
          ["duplicate-resource-entry", "r.json", 14],
        ],
      );
      assert.match(errors[0]!.message, /candidates are 5_group-aggregate \(GroupAggregate\[5\]\), 1_source/);
    });

    it("follow a binding in place of the entry's uid and name", async () => {
      const stale = only({ uid: "3_calc", name: "GroupAggregate[3]", parallelism: 3 });
      const plan = await planOf(WORD_COUNT, { ...stale, resourceBindings: { 0: "5_group-aggregate" } });
      assert.deepEqual(
        plan.operators.map(({ parallelism }) => parallelism),
        [1, 1, 1, 3, 1],
      );
    });

    it("refuse a window without managed memory, and warn of RocksDB without it", async () => {
      const { id } = operatorWith(await planOf(WINDOW), "global-window-aggregate");
      const [error] = await errorsOf(WINDOW, only({ uid: id, resource: { profile: "small" } }));
      assert.equal(error!.code, "no-managed-memory");
      await planOf(WINDOW, only({ uid: id, resource: { profile: "stateful" } }));

      const config = { "state.backend.type": "rocksdb" };
      const { findings } = await ask(WORD_COUNT, {
        config,
        ...only({ uid: "5_group-aggregate", resource: { profile: "small" } }),
      });
      assert.deepEqual(
        findings.map(({ severity, code }) => [severity, code]),
        [["warning", "no-state-cache"]],
      );
    });

    it("have a template that changes nothing", async () => {
      const config = { "parallelism.default": "2" };
      const { text } = await openPlanner(version).ask("resourcesTemplate", requestFor(WINDOW, { config }));
      const [plain, templated] = [await planOf(WINDOW, { config }), await planOf(WINDOW, { config, resources: text })];
      assert.deepEqual(
        templated.operators.map(({ resourceEntry }) => resourceEntry),
        [...plain.operators.keys()],
      );
      assert.equal(templated.digests.behaviour, plain.digests.behaviour);
    });
  });
}
