import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { formatFinding } from "../../provider/finding";
import cases from "../fixtures/script-cases.json";
import { temporaryFolder } from "../support/processes";

describe("small files after public reports", () => {
  const home = process.cwd();
  afterEach(() => process.chdir(home));

  for (const { name, files, command, exit, mentions, absent } of cases) {
    it(name, async () => {
      const folder = temporaryFolder("case");
      for (const [file, text] of Object.entries(files)) {
        mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
        writeFileSync(path.join(folder, file), text.replaceAll("{dir}", folder));
      }
      // In this process, so that all cases share one planner.
      const [verb, ...words] = command;
      const dependency = words.filter((word) => word.startsWith("maven:"));
      const operands = words.filter((word) => !/^(maven:|--)/.test(word));
      process.chdir(folder);
      const { ok, text, json } = await createRequire(__filename)(`../../provider/hosts/cli/${verb}`).run(operands, {
        dependency,
      });
      assert.equal(ok, exit === 0, text);
      for (const word of mentions) assert.ok(text.toLowerCase().includes(word.toLowerCase()), `${word} in ${text}`);
      for (const file of absent) assert.ok(!existsSync(path.join(folder, file)), file);
      assert.doesNotMatch((json.findings ?? []).map(formatFinding).join(), /Exception/);
    });
  }
});
