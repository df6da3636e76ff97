import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { packageFile } from "../../provider/folders";
import { formatFinding, isError } from "../../provider/finding";
import { openPlanner } from "../../provider/planner";
import { runCommand, temporaryFolder } from "../support/processes";

const pages = [
  "README.md",
  ...readdirSync(packageFile("docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const textOf = (page: string) => readFileSync(packageFile(page), "utf8");

function snippets(language: string): { name: string; text: string }[] {
  const found = pages.flatMap((page) =>
    [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text], index) => ({
      name: `${path.basename(page, ".md")}-${index + 1}.${language}`,
      text: text!,
    })),
  );
  assert(found.length > 0);
  return found;
}

describe("the docs", () => {
  it("have TypeScript that compiles against the built package", async () => {
    const folder = temporaryFolder("snippets");
    symlinkSync(packageFile("node_modules"), path.join(folder, "node_modules"));
    const files = snippets("ts").map(({ name, text }) => (writeFileSync(path.join(folder, name), text), name));
    const options =
      "--noEmit --strict --skipLibCheck --target es2022 --module nodenext --moduleDetection force --types node";
    const tsc = packageFile("node_modules/typescript/bin/tsc");
    const { output } = await runCommand(process.execPath, [tsc, ...options.split(" "), ...files], { cwd: folder });
    assert.equal(output, "");
  });

  it("have SQL that the planner reads", async () => {
    for (const script of snippets("sql")) {
      const standIns = (pattern: RegExp) =>
        Object.fromEntries([...script.text.matchAll(pattern)].map(([, name]) => [name, "1"]));
      const request = { script, variables: standIns(/\$\{(\w+)\}/g), secrets: standIns(/\$\{secret:(\w+)\}/g) };
      const { findings } = await openPlanner().ask("plan", request);
      // A snippet need not be a whole job.
      const errors = findings.filter((finding) => isError(finding) && finding.code !== "no-insert");
      assert.deepEqual(errors.map(formatFinding), []);
    }
  });

  it("have catalogs and resources files that the planner takes, and well-formed JSON and YAML", async () => {
    for (const { text } of snippets("yaml")) YAML.parse(text);
    for (const source of snippets("json")) {
      const { operators, catalogName } = JSON.parse(source.text);
      if (operators) assert.deepEqual((await openPlanner().ask("checkResources", { resources: source })).findings, []);
      if (catalogName) assert.deepEqual((await openPlanner().ask("checkCatalog", { catalog: source })).findings, []);
    }
  });

  it("link only to files and headings that exist", () => {
    const anchorsOf = (file: string) =>
      [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title!
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = pages.flatMap((page) =>
      [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, target, anchor]) => {
        const file = target ? packageFile(path.dirname(page), target) : packageFile(page);
        return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`;
      }),
    );
    assert.deepEqual(broken, []);
  });
});
