import { spawn } from "node:child_process";
import { root } from "./commands.mjs";
import { setUp } from "./set-up.mjs";

await setUp();

const given = process.argv.slice(2);
const namesFiles = given.some((argument) => argument.includes("tests/"));
const suites = namesFiles ? [] : ["unit", "planner", "cluster"].map((suite) => `tests/${suite}/**/*.test.ts`);
const mocha = spawn(
  process.execPath,
  ["node_modules/mocha/bin/mocha.js", "--reporter", "tools/reporter.cjs", "--fail-zero", ...suites, ...given],
  { cwd: root, stdio: "inherit" },
);
// Mocha stops its servers when it is told to end, so it has to hear of it.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => mocha.kill(signal));
mocha.on("exit", (status) => process.exit(status ?? 1));
