import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import { resolveDependencies } from "../../provider/bundle/dependencies";
import { flinkClassPath } from "../../provider/jvm/flink";
import { javaProgram } from "../../provider/jvm/java";
import { Once } from "../../provider/once";
import { PAIMON_DEPENDENCIES } from "./paimon";

const readers = new Once<(folder: string) => Promise<number[][]>>();

/** The committed rows of a table of two BIGINT columns, read with Paimon's own library. */
export async function paimonRows(warehouse: string, table: string): Promise<number[][]> {
  return (await readers.get("", startReader))(path.join(warehouse, "default.db", table));
}

async function startReader() {
  const jars = [
    ...(await resolveDependencies(PAIMON_DEPENDENCIES)).map((jar) => jar.path),
    ...(await flinkClassPath({ version: "1.20.3" })),
  ];
  const options = [
    "-XX:TieredStopAtLevel=1",
    "-cp",
    jars.join(path.delimiter),
    path.join(__dirname, "java", "PaimonRows.java"),
  ];
  // It ends with its standard input, and so with mocha.
  const reader = spawn(javaProgram(), options);
  let errors = "";
  reader.stderr.on("data", (text) => (errors += text));
  const lines = createInterface(reader.stdout)[Symbol.asyncIterator]();
  return async (folder: string) => {
    reader.stdin.write(`${folder}\n`);
    const { done, value } = await lines.next();
    assert(!done, errors);
    return JSON.parse(value);
  };
}
