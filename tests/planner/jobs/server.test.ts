import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import path from "node:path";
import { bootstrapJar, DEFAULT_FLINK_VERSION, flinkClassPath } from "../../../provider/jvm/flink";
import { javaOptions, javaProgram } from "../../../provider/jvm/java";
import { compiledJar } from "../../support/compiled-jar";
import { atExit, temporaryFolder } from "../../support/processes";
import { eventually } from "../../support/wait";
import { requestFor, TABLES } from "./plans";

describe("The planner's server", () => {
  it("writes nothing but answers, outlives a bad request, and ends in mid-request when its input closes", async () => {
    const mark = path.join(temporaryFolder("server"), "started");
    const jar = await compiledJar("stuck.jar", {
      Stuck: `public class Stuck extends org.apache.flink.table.functions.ScalarFunction {
        public Stuck() throws Exception {
          System.out.println("noise");
          new java.io.File("${mark}").createNewFile();
          Thread.sleep(Long.MAX_VALUE);
        }
        public long eval(Long v) { return v; }
      }`,
    });
    const classPath = [...(await flinkClassPath({ version: DEFAULT_FLINK_VERSION })), bootstrapJar()];
    const options = ["-XX:TieredStopAtLevel=1", ...javaOptions(classPath), "flinksql.server.PlannerServer"];
    const server = spawn(javaProgram(), options, { stdio: ["pipe", "pipe", "ignore"] });
    atExit(() => server.kill("SIGKILL"));
    let output = "";
    server.stdout.setEncoding("utf8").on("data", (text) => (output += text));

    const stuck = `${TABLES} CREATE FUNCTION stuck AS 'Stuck'; INSERT INTO changes SELECT k, stuck(v) FROM events`;
    for (const message of [
      { id: 1, operation: "hunter2", request: { secrets: { password: "hunter2" } } },
      {
        id: 2,
        operation: "checkResources",
        request: { resources: { name: "r", text: '{"operators":[{"name":"订单[1]"}]}' } },
      },
      { id: 3, operation: "plan", request: requestFor(stuck, { dependencies: [jar] }) },
    ]) {
      server.stdin.write(`${JSON.stringify(message)}\n`);
    }
    await eventually("the function to hang", () => existsSync(mark));
    server.stdin.end();

    assert.deepEqual(await once(server, "close"), [0, null]);
    const [crash, ...answers] = output
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.match(crash.crash, /Unknown operation \*{6}\n/);
    assert.deepEqual(answers, [{ id: 2, answer: { entries: [{ name: "订单[1]", settings: {} }], findings: [] } }]);
  });
});
