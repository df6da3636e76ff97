// The verdicts that are put to the test: this checkout's, or earlier ones from the git history.
import { symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { packageFile } from "../../../provider/folders";
import type { Plan } from "../../../provider/plan/model";
import { objections } from "../../../provider/verdicts/causes";
import { compareState, type CompareOptions } from "../../../provider/verdicts/compare";
import { formatVerdicts } from "../../../provider/verdicts/wording";
import type { Decided, Deployed } from "../differential/restore";
import { outputOf, temporaryFolder } from "../processes";

export interface Ruling extends Decided {
  needsApproval: boolean;
  choices: string[];
  /** Of the causes that ask. */
  codes: string[];
  /** The tables that it says will be off. All others have to be right, whatever the choice. */
  off: string[];
  words: string[];
}

export type Rules = (previous: Deployed | undefined, next: Plan, generation: number, choice?: string) => Ruling;

const current = { compareState, formatVerdicts, objections };

function rulesFrom({ compareState, formatVerdicts, objections }: typeof current): Rules {
  return (previous, next, generation, choice) => {
    const comparison = compareState(previous, next, { generation, choice: choice as CompareOptions["choice"] });
    const { verdicts, tables, needsApproval } = comparison;
    const codes = [...verdicts, ...tables].flatMap(({ causes }) => objections(causes).map(({ code }) => code));
    const off = tables.filter(({ verdict }) => needsApproval && verdict === "off").map(({ table }) => table);
    return { ...comparison, codes: [...new Set(codes)], off, words: formatVerdicts(comparison) };
  };
}

export const currentRules = rulesFrom(current);

/** Those of a commit since version 0.1. */
export async function rulesAt(commit: string): Promise<Rules> {
  const load = await providerAt(commit);
  return rulesFrom({ ...load("verdicts/compare"), ...load("verdicts/wording"), ...load("verdicts/causes") });
}

/** They are known to break promises, so a hunt with them shows what the generator can find. */
export async function firstReleaseRules(): Promise<Rules> {
  const old = (await providerAt("fc7c4e0"))("plan/compare");
  return (previous, next, generation) => {
    const { identity, mayDrop, lost, ...rest } = old.compareState(previous, next, { generation });
    return { identity, mayDrop, needsApproval: lost, choices: [], codes: [], off: [], words: old.formatVerdicts(rest) };
  };
}

/** Gives a way to load its modules. */
async function providerAt(commit: string) {
  const folder = temporaryFolder("rules");
  const archive = path.join(folder, "provider.tar");
  await outputOf("git", ["archive", "--output", archive, commit, "provider"], { cwd: packageFile() });
  await outputOf("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(packageFile("node_modules"), path.join(folder, "node_modules"));
  return (module: string) => createRequire(__filename)(path.join(folder, "provider", `${module}.ts`));
}
