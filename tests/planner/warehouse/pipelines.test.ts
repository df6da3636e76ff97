import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { outputOf, temporaryFolder } from "../../support/processes";
import { program } from "../../support/programs";
import { example, gitHubCommands, gitLabCommands, readYaml } from "../../support/warehouse-example";

describe("the example's pipelines", () => {
  it("pass actionlint", async () => {
    // It finds a workflow's own actions only from the root of a repository.
    const cwd = temporaryFolder("workflow");
    cpSync(`${example}/.github`, `${cwd}/.github`, { recursive: true });
    await outputOf("git", ["init", "--quiet"], { cwd });
    await outputOf(await program("actionlint", "actionlint"), [], { cwd });
  });

  it("pass GitLab's schema", async () => {
    const args = ["--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml"];
    await outputOf(await program("check-jsonschema", "check-jsonschema"), args, { cwd: example });
  });

  it("run the same commands on the same stacks, so that the example's test covers both", () => {
    const { jobs } = readYaml(".github/workflows/warehouse.yml");
    assert.deepEqual(Object.keys(jobs), readYaml(".gitlab-ci.yml").stages);
    for (const job of Object.keys(jobs)) {
      assert.deepEqual(gitLabCommands(job), gitHubCommands(job));
      assert.equal(readYaml(".gitlab-ci.yml")[job].variables?.STACK, jobs[job].env?.STACK);
    }
  });
});
