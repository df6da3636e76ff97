import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { readSource } from "../../../provider/bundle/sources";
import { readArguments, UNKNOWN } from "../../../provider/hosts/pulumi/arguments";
import { catalogChanges } from "../../../provider/review/catalog-changes";
import { scriptArgumentsSchema } from "../../../provider/hosts/pulumi/script/arguments";
import { masking } from "../../../provider/redaction";
import { temporaryFolder } from "../../support/processes";

describe("a job's arguments", () => {
  const read = (args: object, defaults = {}) =>
    readArguments(scriptArgumentsSchema, { ...args, __origin: { project: "p", stack: "s", name: "n", defaults } }, [
      "variables",
    ]);

  it("are laid over the stack's configuration: maps by key, the rest whole", () => {
    const defaults = { variables: { a: 1, b: true }, target: { session: { url: "http://a" } }, stateDir: "/state" };
    assert.deepEqual(read({ variables: { b: "own" }, target: "local" }, defaults).values, {
      variables: { a: "1", b: "own" },
      target: { local: {} },
      stateDir: "file:///state",
    });
  });

  it("are not checked where they are unknown", () => {
    const { values, unknown } = read({ target: { session: { url: UNKNOWN } }, variables: { a: UNKNOWN } });
    assert.deepEqual([values, unknown], [{ variables: { a: UNKNOWN } }, ["target"]]);
  });

  for (const [args, message] of [
    [{ stateDirectory: "/a" }, /Unrecognized key: "stateDirectory"/],
    [{ stateDir: "state" }, /stateDir: must be a URI or an absolute path/],
    [{ target: { session: { url: "flink:8081" } } }, /target\.session\.url: must be an http or https URL/],
    [{ target: {} }, /target: must name exactly one/],
  ] as const) {
    it(`name the mistake in ${JSON.stringify(args)}`, () => assert.throws(() => read(args), message));
  }
});

describe("reading a script", () => {
  const saved = (bytes: Buffer) => {
    const file = path.join(temporaryFolder("script"), "订单.sql");
    writeFileSync(file, bytes);
    return file;
  };

  it("drops a byte-order mark", async () =>
    assert.equal((await readSource(saved(Buffer.from("\ufeffSELECT '单'")))).text, "SELECT '单'"));
  it("names another encoding as the cause", () =>
    assert.rejects(readSource(saved(Buffer.from("\ufeffSELECT", "utf16le"))), /订单\.sql is not UTF-8/));
  it("names a missing file", () =>
    assert.rejects(readSource("missing.sql"), /Cannot read missing\.sql: there is no such file/));
});

describe("masking a cluster's words", () => {
  it("hides secrets, also as a URL spells them, and passwords that were typed in", () => {
    assert.equal(
      masking(["p@ss w0rd"])(
        "p@ss w0rd, p%40ss%20w0rd, jdbc:x://etl:typed@db/a?password=typed&b=1, password=${secret:db}",
      ),
      "******, ******, jdbc:x://etl:******@db/a?password=******&b=1, password=${secret:db}",
    );
  });
});

describe("a catalog's changes", () => {
  it("are told by table and column", () => {
    const before = {
      "table a": { "column x": "INT", "column y": "INT" },
      "table b": {},
      "table same": { "column x": "INT" },
    };
    const after = {
      "table a": { "column x": "BIGINT", "column z": "STRING" },
      "view c": {},
      "table same": { "column x": "INT" },
    };
    assert.deepEqual(catalogChanges(before, after), [
      "~ table a: column x: INT => BIGINT",
      "~ table a: - column y",
      "~ table a: + column z: STRING",
      "- table b",
      "+ view c",
    ]);
  });
});
