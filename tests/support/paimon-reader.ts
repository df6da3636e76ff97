import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import { resolveDependencies } from "../../provider/bundle/dependencies";
import { coordinatesOf } from "../../provider/connectors";
import { flinkClassPath } from "../../provider/jvm/flink";
import { javaProgram } from "../../provider/jvm/java";
import { Once } from "../../provider/once";
import { PAIMON_DEPENDENCIES } from "./paimon";

const readers = new Once<(request: string) => Promise<string[][]>>();

/** The committed rows of the table in a folder, as text, read with the lake's own library. */
export async function lakeRows(lake: "iceberg" | "paimon", folder: string): Promise<string[][]> {
  return (await readers.get("", startReader))(`${lake} ${folder}`);
}

/** Of a table of numbers in the default database. */
export async function paimonRows(warehouse: string, table: string): Promise<number[][]> {
  return (await lakeRows("paimon", path.join(warehouse, "default.db", table))).map((row) => row.map(Number));
}

async function startReader() {
  const jars = [
    ...(await resolveDependencies([...PAIMON_DEPENDENCIES, ...coordinatesOf("connector iceberg", "1.20.3")!])).map(
      (jar) => jar.path,
    ),
    ...(await flinkClassPath({ version: "1.20.3" })),
  ];
  const options = [
    "-XX:TieredStopAtLevel=1",
    "-cp",
    jars.join(path.delimiter),
    path.join(__dirname, "java", "LakeRows.java"),
  ];
  // It ends with its standard input, and so with mocha.
  const reader = spawn(javaProgram(), options);
  let errors = "";
  reader.stderr.on("data", (text) => (errors += text));
  const lines = createInterface(reader.stdout)[Symbol.asyncIterator]();
  return async (request: string) => {
    reader.stdin.write(`${request}\n`);
    const { done, value } = await lines.next();
    assert(!done, errors);
    return JSON.parse(value);
  };
}
