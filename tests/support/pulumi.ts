import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { cacheFolder } from "../../provider/folders";
import { root } from "../../tools/commands.mjs";
import { findPulumi } from "../../tools/find-pulumi.mjs";
import { localBackend } from "../../tools/local-backend.mjs";
import { type Result, type RunningCommand, startCommand, temporaryFolder } from "./processes";

export interface StackOptions {
  /** By path. The program is `index.js`, `index.ts`, or a `Pulumi.yaml` of your own. */
  files?: Record<string, string | Buffer>;
  /** Values may be objects. */
  config?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  project?: string;
  name?: string;
  language?: "nodejs" | "yaml";
  /** An existing project folder that resolves the package by itself, in place of a new one. */
  folder?: string;
}

const typeScriptSettings = { compilerOptions: { module: "nodenext", moduleResolution: "nodenext", target: "es2022" } };

/** A throw-away stack on the real Pulumi CLI, with its own home, backend and data folder. It runs the built package. */
export class TestStack {
  private constructor(
    readonly name: string,
    /** The project folder. */
    readonly folder: string,
    /** The variables that each command gets. Change them to play another machine. */
    readonly env: NodeJS.ProcessEnv & { FLINKSQL_DATA_DIR: string },
    private readonly cli: string,
  ) {}

  static async create(options: StackOptions = {}): Promise<TestStack> {
    const { files = {}, project = "test", name = "dev", language = "nodejs" } = options;
    const scratch = temporaryFolder("stack");
    const env = {
      ...localBackend(path.join(scratch, "backend")),
      PULUMI_HOME: path.join(scratch, "home"),
      FLINKSQL_DATA_DIR: path.join(scratch, "data"),
      AWS_EC2_METADATA_DISABLED: "true",
      ...options.env,
    };
    const folder = options.folder ?? path.join(scratch, "project");
    const stack = new TestStack(name, folder, env, findPulumi(cacheFolder("pulumi"), language));
    if (options.folder === undefined) {
      linkPackages(scratch);
      const typescript = "index.ts" in files;
      stack.write({
        "Pulumi.yaml": YAML.stringify({ name: project, runtime: { name: "nodejs", options: { typescript } } }),
        "package.json": JSON.stringify({ name: project, main: typescript ? "index.ts" : "index.js" }),
        ...(typescript && { "tsconfig.json": JSON.stringify(typeScriptSettings) }),
      });
    }
    stack.write(files);
    return stack.initialise(options.config);
  }

  /** Another stack of the same project, backend and data folder. */
  sibling(name: string, config?: Record<string, unknown>): Promise<TestStack> {
    return new TestStack(name, this.folder, { ...this.env }, this.cli).initialise(config);
  }

  write(files: Record<string, string | Buffer>): void {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.folder, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }

  /** `undefined` removes a key. */
  async setConfig(config: Record<string, unknown>): Promise<void> {
    for (const [key, value] of Object.entries(config)) {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      const args = value === undefined ? ["rm", key] : ["set", "--plaintext", key, "--", text];
      succeeded(await this.run("config", ...args));
    }
  }

  async setSecret(key: string, value: string): Promise<void> {
    succeeded(await this.run("config", "set", "--secret", key, "--", value));
  }

  preview(...args: string[]): Promise<Result> {
    return this.run("preview", ...args);
  }

  /** Skips the preview, unless given `--skip-preview=false`. */
  up(...args: string[]): Promise<Result> {
    return this.startUp(...args).result;
  }

  /** An `up` that a test can kill with its providers. Killing it also clears the backend's lock, as `pulumi cancel` does. */
  startUp(...args: string[]): RunningCommand {
    const up = this.start("up", "--yes", "--skip-preview", ...args);
    return {
      ...up,
      kill: async () => {
        const result = await up.kill();
        succeeded(await this.run("cancel", "--yes"));
        return result;
      },
    };
  }

  refresh(...args: string[]): Promise<Result> {
    return this.run("refresh", "--yes", "--skip-preview", ...args);
  }

  destroy(...args: string[]): Promise<Result> {
    return this.run("destroy", "--yes", "--skip-preview", ...args);
  }

  async outputs(...args: string[]): Promise<Record<string, any>> {
    return JSON.parse(succeeded(await this.run("stack", "output", "--json", ...args)).stdout);
  }

  /** The stack's state, with its secrets encrypted. */
  async export(): Promise<{ deployment: { resources?: any[]; pending_operations?: any[] } }> {
    return JSON.parse(succeeded(await this.run("stack", "export")).stdout);
  }

  /** Any command of the CLI. */
  run(...args: string[]): Promise<Result> {
    return this.start(...args).result;
  }

  private start(...args: string[]): RunningCommand {
    const env = { ...this.env, PULUMI_STACK: this.name };
    return startCommand(this.cli, ["--non-interactive", "--color=never", ...args], { cwd: this.folder, env });
  }

  private async initialise(config: Record<string, unknown> = {}): Promise<this> {
    succeeded(await this.run("stack", "init", this.name));
    await this.setConfig(config);
    return this;
  }
}

export function succeeded(result: Result): Result {
  assert.equal(result.exitCode, 0, result.output);
  return result;
}

export function failed(result: Result): Result {
  assert.notEqual(result.exitCode, 0, `It succeeded:\n${result.output}`);
  return result;
}

// Above the project, since Pulumi reads every folder below it in search of plugins.
function linkPackages(scratch: string): void {
  const modules = path.join(scratch, "node_modules");
  mkdirSync(modules);
  symlinkSync(root, path.join(modules, "pulumi-flink-sql"));
  for (const name of ["@pulumi", "@types", "typescript"]) {
    symlinkSync(path.join(root, "node_modules", name), path.join(modules, name));
  }
}
