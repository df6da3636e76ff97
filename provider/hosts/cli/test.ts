import path from "node:path";
import { readSource } from "../../bundle/sources";
import { UserError } from "../../errors";
import type { Finding } from "../../finding";
import { openPlanner } from "../../planner";
import { filesBelow } from "../../warehouse/folder";
import { formatFindings, type Options, type Outcome } from "./outcome";
import { isFolder, requestFor } from "./requests";
import { differs, diffRows, formatRowDiff, type RowDiff } from "./sql-tests/row-diff";
import { parseTestFile } from "./sql-tests/test-file";

const TEST_FILE = /\.test\.ya?ml$/;
// A test must give the same rows on every machine.
const DEFAULTS = { "table.local-time-zone": "UTC" };

interface Result {
  file: string;
  /** Absent if the file itself is at fault. */
  name?: string;
  passed: boolean;
  findings: Finding[];
  sinks: RowDiff[];
}

export async function run(locations: string[], options: Options): Promise<Outcome> {
  const results: Result[] = [];
  for (const file of (locations.length > 0 ? locations : ["."]).flatMap(testFilesAt)) {
    results.push(...(await runFile(file, options).catch((error) => [faultyFile(file, error)])));
  }
  if (results.length === 0) {
    const named = options.name === undefined ? "" : ` with '${options.name}' in its name`;
    throw new UserError(`There is no test${named}. The tests of orders.sql go in orders.test.yaml.`);
  }
  const failed = results.filter(({ passed }) => !passed).length;
  const passed = results.length - failed;
  return {
    ok: failed === 0,
    json: { passed, failed, tests: results },
    text: [...results.flatMap(formatResult), "", `${passed} passed, ${failed} failed`].join("\n"),
  };
}

function testFilesAt(location: string): string[] {
  if (isFolder(location)) return filesBelow(location).filter((file) => TEST_FILE.test(file));
  return [location.replace(/\.sql$/i, ".test.yaml")];
}

async function runFile(file: string, options: Options): Promise<Result[]> {
  const parsed = parseTestFile(await readSource(file));
  if (Array.isArray(parsed)) return [{ file, passed: false, findings: parsed, sinks: [] }];

  const beside = (name: string | undefined): string | undefined =>
    name && (path.isAbsolute(name) ? name : path.join(path.dirname(file), name));
  const script = await readSource(beside(parsed.script) ?? file.replace(TEST_FILE, ".sql"));
  const request = await requestFor(script, {
    ...options,
    catalog: beside(parsed.catalog) ?? options.catalog,
    resources: undefined,
    var: { ...options.var, ...parsed.variables },
    config: { ...options.config, ...parsed.config },
  });
  // No secret's value is needed where nothing real is reached.
  const secrets = Object.fromEntries(Object.keys(request.secrets ?? {}).map((name) => [name, null]));

  const results: Result[] = [];
  for (const test of parsed.tests.filter(({ name }) => name.includes(options.name ?? ""))) {
    const answer = await openPlanner(options.flinkVersion).ask("test", {
      ...request,
      secrets,
      defaults: DEFAULTS,
      test,
    });
    const sinks = answer.sinks.map(diffRows);
    const passed = answer.findings.length === 0 && !sinks.some(differs);
    results.push({ file, name: test.name, passed, findings: answer.findings, sinks });
  }
  return results;
}

function faultyFile(file: string, error: unknown): Result {
  if (!(error instanceof UserError)) throw error;
  const finding: Finding = { severity: "error", code: "test-not-run", message: error.message, file };
  return { file, passed: false, findings: [finding], sinks: [] };
}

function formatResult({ file, name, passed, findings, sinks }: Result): string[] {
  const details = [...formatFindings(findings).split("\n"), ...sinks.filter(differs).flatMap(formatRowDiff)];
  return [
    `${passed ? "ok  " : "FAIL"} ${name === undefined ? file : `${file}: ${name}`}`,
    ...details.filter((line) => line !== "").map((line) => `     ${line}`),
  ];
}
