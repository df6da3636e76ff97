import { readFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { packageFile } from "../../provider/folders";

export const example = packageFile("examples", "warehouse");

// These need a package registry, a system's package manager or GitHub.
const CANNOT_RUN = /^(npm ci|apt-get |gh )/;

export function readYaml(file: string): any {
  return YAML.parse(readFileSync(path.join(example, file), "utf8"));
}

/** The shell commands of a job of the GitHub workflow, with those of the actions that it has beside it. */
export function gitHubCommands(job: string): string[] {
  const commandsOf = ({ run, uses }: { run?: string; uses?: string }): string[] =>
    uses?.startsWith("./") ? readYaml(`${uses}/action.yml`).runs.steps.flatMap(commandsOf) : run ? [run] : [];
  const commands: string[] = readYaml(".github/workflows/warehouse.yml").jobs[job].steps.flatMap(commandsOf);
  return commands.filter((command) => !CANNOT_RUN.test(command));
}

export function gitLabCommands(job: string): string[] {
  const pipeline = readYaml(".gitlab-ci.yml");
  return [...pipeline.default.before_script, ...pipeline[job].script].filter((command) => !CANNOT_RUN.test(command));
}
