// The verdicts that are put to the test: this checkout's, or those of version 0.1.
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

export const currentRules: Rules = (previous, next, generation, choice) => {
  const comparison = compareState(previous, next, { generation, choice: choice as CompareOptions["choice"] });
  const codes = [...comparison.verdicts, ...comparison.tables].flatMap(({ causes }) =>
    objections(causes).map(({ code }) => code),
  );
  const off = comparison.tables.filter(({ verdict }) => verdict === "off").map(({ table }) => table);
  return {
    ...comparison,
    codes: [...new Set(codes)],
    off: comparison.needsApproval ? off : [],
    words: formatVerdicts(comparison),
  };
};

const FIRST_RELEASE = "fc7c4e0";

/** They are known to break promises, so a hunt with them shows what the generator can find. It needs the git history. */
export async function firstReleaseRules(): Promise<Rules> {
  const folder = temporaryFolder("rules");
  const archive = path.join(folder, "provider.tar");
  await outputOf("git", ["archive", "--output", archive, FIRST_RELEASE, "provider"], { cwd: packageFile() });
  await outputOf("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(packageFile("node_modules"), path.join(folder, "node_modules"));
  const old = createRequire(__filename)(path.join(folder, "provider", "plan", "compare.ts"));
  return (previous, next, generation) => {
    const { identity, mayDrop, lost, ...rest } = old.compareState(previous, next, { generation });
    return { identity, mayDrop, needsApproval: lost, choices: [], codes: [], off: [], words: old.formatVerdicts(rest) };
  };
}
