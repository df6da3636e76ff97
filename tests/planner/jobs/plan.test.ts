import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { resolveDependencies } from "../../../provider/bundle/dependencies";
import type { Jar } from "../../../provider/planner/protocol";
import { compiledJar } from "../../support/compiled-jar";
import { temporaryFolder } from "../../support/processes";
import { VERSIONS } from "../../support/versions";
import { operatorWith, plansOn, TABLES, WORD_COUNT } from "./plans";

const SUM = `${TABLES} INSERT INTO totals SELECT k, SUM(v) FROM events GROUP BY k;`;
const BATCH = { config: { "execution.runtime-mode": "batch" } };

const files = (name: string, folder: string, more = "") =>
  `CREATE TABLE ${name} (k STRING, v BIGINT) ${more}
   WITH ('connector' = 'filesystem', 'path' = '${folder}', 'format' = 'csv');`;

const aggregate = (step: number) => `
  public class Total extends org.apache.flink.table.functions.AggregateFunction<Long, Total.Sum> {
    public static class Sum { public long value; }
    public Sum createAccumulator() { return new Sum(); }
    public void accumulate(Sum sum, Long v) { sum.value += ${step} * v; }
    public Long getValue(Sum sum) { return sum.value; }
  }`;

const NAMES = `
  import java.util.*;
  import org.apache.flink.configuration.ConfigOption;
  import org.apache.flink.table.connector.source.*;
  import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
  import org.apache.flink.table.data.RowData;
  public class Names implements org.apache.flink.table.factories.DynamicTableSourceFactory, LookupTableSource {
    public static class Find extends org.apache.flink.table.functions.LookupFunction {
      public Collection<RowData> lookup(RowData key) { return List.of(key); }
    }
    public String factoryIdentifier() { return "names"; }
    public Set<ConfigOption<?>> requiredOptions() { return Set.of(); }
    public Set<ConfigOption<?>> optionalOptions() { return Set.of(); }
    public DynamicTableSource createDynamicTableSource(org.apache.flink.table.factories.DynamicTableFactory.Context context) { return this; }
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) { return LookupFunctionProvider.of(new Find()); }
    public DynamicTableSource copy() { return this; }
    public String asSummaryString() { return "names"; }
  }`;

let names: Promise<Jar> | undefined;
const lookupConnector = () =>
  (names ??= compiledJar(
    "names.jar",
    { Names: NAMES },
    { "META-INF/services/org.apache.flink.table.factories.Factory": "Names" },
  ));

let aggregates: Promise<Jar[]> | undefined;

for (const version of VERSIONS) {
  describe(`The plan of a job on Flink ${version}`, () => {
    const { ask, planOf, errorsOf } = plansOn(version);

    it("numbers and names operators as existing resources files do, whatever was planned before", async () => {
      await planOf(SUM);
      const plan = await planOf(WORD_COUNT);
      assert.deepEqual(
        plan.operators.map(({ id, name, chainStrategy, slotGroup }) => [id, name, chainStrategy, slotGroup]),
        [
          ["1_source", "source_table[1]", "HEAD", "default"],
          ["2_correlate", "Correlate[2]", "ALWAYS", "default"],
          ["3_calc", "Calc[3]", "ALWAYS", "default"],
          ["5_group-aggregate", "GroupAggregate[5]", "ALWAYS", "default"],
          ["6_sink", "sink_table[6]", "ALWAYS", "default"],
        ],
      );
      assert.deepEqual(
        plan.nodes.map(({ id, spec }) => [id, spec.id]),
        [1, 2, 3, 4, 5, 6].map((id) => [id, id]),
      );
      assert.deepEqual([plan.flinkVersion, plan.mode, plan.bounded], [version, "streaming", false]);
    });

    it("is the same after other jobs, and takes over none of their tables or options", async () => {
      const before = await planOf(WORD_COUNT, { variables: { turn: "1" } });
      await planOf(`SET 'table.exec.state.ttl' = '1 h'; SET 'parallelism.default' = '3'; ${SUM}`);
      assert.match((await errorsOf("INSERT INTO totals SELECT k, v FROM events"))[0]!.message, /totals|events/);
      assert.deepEqual(await planOf(WORD_COUNT, { variables: { turn: "2" } }), before);
    });

    it("uses the catalog of its own request, also one of the same name as the last", async () => {
      const catalogWith = (type: string) => {
        const table = (name: string, connector: string) => ({
          name,
          columns: [{ name: "v", type }],
          options: { connector },
        });
        const tables = [table("a", "datagen"), table("b", "print")];
        return {
          name: "catalog.json",
          text: JSON.stringify({ version: 1, catalogName: "c", databaseName: "d", tables }),
        };
      };
      for (const [turn, type] of ["INT", "INT", "STRING", "INT"].entries()) {
        const plan = await planOf(`INSERT INTO b SELECT v FROM a -- ${turn}`, { catalog: catalogWith(type) });
        assert.equal(plan.tables[0]!.columns[0]!.type, type);
      }
    });

    it("keeps its digests across layout and comments", async () => {
      const edited = SUM.replace("k STRING, v BIGINT, ts", "k STRING COMMENT 'key', v BIGINT, ts");
      const [a, b] = [
        await planOf(SUM),
        await planOf(`-- totals\n${edited.replaceAll(" FROM", "\r\n  FROM /* all */")}`),
      ];
      assert.deepEqual([b.digests.fingerprint, b.digests.behaviour], [a.digests.fingerprint, a.digests.behaviour]);
    });

    it("counts options, hints and sizing as behaviour, and only the query in its fingerprint", async () => {
      const base = (await planOf(SUM)).digests;
      for (const { digests } of [
        await planOf(SUM.replace("'datagen'", "'datagen', 'rows-per-second' = '5'")),
        await planOf(SUM.replace("INTO totals", "INTO totals /*+ OPTIONS('print-identifier' = 'x') */")),
        await planOf(SUM, { config: { "execution.checkpointing.interval": "5 s" } }),
        await planOf(SUM, { resources: { defaultParallelism: 2 } }),
      ]) {
        assert.equal(digests.fingerprint, base.fingerprint);
        assert.notEqual(digests.behaviour, base.behaviour);
      }
      assert.notEqual((await planOf(SUM.replace("SUM(v)", "MAX(v)"))).digests.fingerprint, base.fingerprint);
    });

    it("shows hints in the tables' options and nowhere else", async () => {
      const plan = await planOf(`${TABLES}
        INSERT INTO totals /*+ OPTIONS('print-identifier' = 'marker]]], x') */
        SELECT k, v FROM events /*+ OPTIONS('rows-per-second' = '4711') */`);
      assert.deepEqual(
        plan.tables.map(({ use, options }) => [use, options]),
        [
          ["source", { connector: "datagen", "rows-per-second": "4711" }],
          ["sink", { connector: "print", "print-identifier": "marker]]], x" }],
        ],
      );
      assert.doesNotMatch(JSON.stringify([plan.nodes, plan.operators]), /marker|4711|datagen/);
    });

    it("tells apart the hints of one table's uses, in a subquery, a lookup and a batch job", async () => {
      const optionsIn = async (sql: string, option: string, more = {}) =>
        (await planOf(sql, more)).tables
          .flatMap(({ use, options }) => (option in options ? [`${use} ${options[option]}`] : []))
          .sort();
      const limited = (rows: number) => `events /*+ OPTIONS('number-of-rows' = '${rows}') */`;
      const nested = `${TABLES} CREATE VIEW few AS SELECT * FROM ${limited(1)};
        INSERT INTO changes SELECT k, v FROM few WHERE v IN (SELECT v FROM ${limited(2)})`;
      assert.deepEqual(await optionsIn(nested, "number-of-rows"), ["source 1", "source 2"]);
      assert.deepEqual(await optionsIn(nested, "number-of-rows", BATCH), ["source 1", "source 2"]);

      const lookup = `${TABLES} CREATE TABLE names (k STRING) WITH ('connector' = 'names');
        INSERT INTO changes SELECT n.k, e.v FROM (SELECT *, PROCTIME() AS now FROM events) e
        JOIN names /*+ OPTIONS('region' = 'north') */ FOR SYSTEM_TIME AS OF e.now n ON e.k = n.k`;
      assert.deepEqual(await optionsIn(lookup, "region", { dependencies: [await lookupConnector()] }), [
        "lookup north",
      ]);
    });

    it("holds the schema of a temporary table too", async () => {
      const temporary = await planOf(SUM.replaceAll("CREATE TABLE", "CREATE TEMPORARY TABLE"));
      assert.match(JSON.stringify(temporary.nodes[0]!.spec), /"watermarkSpecs"/);
      assert.deepEqual(temporary.nodes, (await planOf(SUM)).nodes);
    });

    it("lists the writer and the committer of each sink under its own node", async () => {
      const line = version.split(".").slice(0, 2).join(".");
      const connector = line === "1.20" ? "3.4.0-1.20" : ["2.0", "2.1"].includes(line) ? "4.0.1-2.0" : "5.0.0-2.2";
      const dependencies = await resolveDependencies([`maven:org.apache.flink:flink-connector-kafka:${connector}`]);
      const topic = (name: string) => `CREATE TABLE ${name} (k STRING, v BIGINT) WITH ('connector' = 'kafka',
        'topic' = '${name}', 'properties.bootstrap.servers' = '127.0.0.1:9', 'format' = 'json');`;
      const sql = `${TABLES} ${topic("a")} ${topic("b")}
        INSERT INTO a SELECT k, v FROM events; INSERT INTO b SELECT k, v FROM events;`;
      const resources = { operators: [{ name: "b[5]", parallelism: 3, resource: { profile: "sink" } }] };
      const { operators } = await planOf(sql, { dependencies, resources });
      assert.deepEqual(
        operators.filter(({ role }) => role.startsWith("sink")).map((o) => [o.id, o.parallelism, o.slotSize?.cpu]),
        [
          ["4_sink", 1, undefined],
          ["4_sink-committer", 1, undefined],
          ["5_sink", 3, 0.5],
          ["5_sink-committer", 3, 0.5],
        ],
      );
    });

    it("knows a job that ends", async () => {
      assert.equal((await planOf(`${TABLES} INSERT INTO changes VALUES ('a', 1)`)).bounded, true);
    });

    it("plans a batch job whatever the time and the size of its tables, and makes no folder", async () => {
      const folder = temporaryFolder("batch");
      mkdirSync(path.join(folder, "in"));
      const sql = `${files("a", `${folder}/in`)} ${files("b", `${folder}/out`)}
        INSERT INTO b SELECT x.k || CAST(CURRENT_TIMESTAMP AS STRING), COUNT(*) FROM a x JOIN a y ON x.k = y.k GROUP BY x.k`;
      const first = await planOf(sql, BATCH);
      writeFileSync(path.join(folder, "in", "rows.csv"), "a,1\n".repeat(1000));
      const second = await planOf(sql, { ...BATCH, variables: { turn: "2" } });
      assert.notDeepEqual(second.nodes, first.nodes);
      assert.deepEqual(second.digests, first.digests);
      assert.deepEqual([first.mode, first.bounded], ["batch", true]);
      assert.deepEqual(readdirSync(folder), ["in"]);
      const edited = await planOf(sql.replace("COUNT(*)", "SUM(y.v)"), BATCH);
      assert.notEqual(edited.digests.fingerprint, first.digests.fingerprint);
    });

    it("keeps its fingerprint when a partition appears, but not when the filter changes", async () => {
      const folder = temporaryFolder("partitions");
      const add = (partition: string) => mkdirSync(path.join(folder, `k=${partition}`));
      const fingerprint = async (filter: string, turn: string) => {
        const sql = `${TABLES} ${files("a", folder, "PARTITIONED BY (k)")} INSERT INTO changes SELECT * FROM a WHERE ${filter}`;
        return (await planOf(sql, { variables: { turn } })).digests.fingerprint;
      };
      ["m", "n"].forEach(add);
      const first = await fingerprint("k > 'c'", "1");
      add("o");
      assert.equal(await fingerprint("k > 'c'", "2"), first);
      assert.notEqual(await fingerprint("k > 'd'", "2"), first);
    });

    it("makes no folder for a streaming job's output or checkpoints", async () => {
      const folder = temporaryFolder("streaming");
      const config = {
        "execution.checkpointing.interval": "1 s",
        "execution.checkpointing.dir": `file://${folder}/state`,
      };
      const plan = await planOf(`${TABLES} ${files("b", `${folder}/out`)} INSERT INTO b SELECT k, v FROM events`, {
        config,
      });
      assert.equal(operatorWith(plan, "streaming-writer").node, plan.nodes.length);
      assert.deepEqual(readdirSync(folder), []);
    });

    it("describes a function from the request's own jar", async () => {
      aggregates ??= Promise.all([1, 2].map((step) => compiledJar("total.jar", { Total: aggregate(step) })));
      const [one, two] = await aggregates;
      const sql = `CREATE FUNCTION total AS 'Total'; ${SUM.replace("SUM(v)", "total(v)")}`;
      const [first] = (await planOf(sql, { dependencies: [one!] })).functions;
      const [second] = (await planOf(sql, { dependencies: [two!] })).functions;
      assert.deepEqual([first!.name, first!.className], ["total", "Total"]);
      assert.match(first!.accumulatorType!, /`value` BIGINT/);
      assert.notEqual(second!.code, first!.code);
      assert.equal((await ask(sql)).plan, undefined);

      const udfs = [{ name: "total", className: "Total" }];
      const catalog = {
        name: "c.json",
        text: JSON.stringify({ version: 1, catalogName: "c", databaseName: "d", udfs }),
      };
      const fromSnapshot = await planOf(SUM.replace("SUM(v)", "total(v)"), { catalog, dependencies: [one!] });
      assert.deepEqual(fromSnapshot.functions, [first]);
    });

    it("reports each INSERT that the optimiser rejects, at its line", async () => {
      const updating = "SELECT k, SUM(v) FROM events GROUP BY k;";
      const errors = await errorsOf(
        [
          `${TABLES} ${files("a", "/unused/a")} ${files("b", "/unused/b")}`.replaceAll("\n", " "),
          `INSERT INTO a ${updating}`,
          `INSERT INTO totals ${updating}`,
          `INSERT INTO b ${updating}`,
        ].join("\n"),
      );
      assert.deepEqual(
        errors.map(({ line }) => line),
        [2, 4],
      );
    });
  });
}
