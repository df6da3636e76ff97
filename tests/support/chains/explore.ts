// A tree of edits from one job. Each path from its root is a chain, and siblings restore the same savepoint.
import { failsUnedited, isFault, type Chain } from "./chain";
import { drawJob } from "./draw";
import { drawEdit, type Focus } from "./edits";
import { kindOf } from "./job";
import { Random } from "./random";
import { Story, type Link, type Restore, type Result, type Setting } from "./story";

/** For the first, second and third edit: how many follow each deploy, and the chance that one is followed itself. */
const shape = [
  { edits: 6, followed: 0.5 },
  { edits: 3, followed: 0.4 },
  { edits: 2, followed: 0 },
];

/** A reset promises little, so only some are tried. */
const CHANCE_OF_RESET = 0.25;

export interface Tried {
  choice?: string;
  migrating: boolean;
  /** In the tables that have to be right. `Flink's own` goes wrong without the edits too. */
  result: Result | { kind: "Flink's own" };
  /** After `keep`: the tables that were called off came right too, so the question was needless for this input. Absent if they got no rows. */
  needless?: boolean;
}

export interface Report {
  /** The seed, and the place of each edit among its siblings. */
  id: string;
  chain: Chain;
  edits: string[][];
  operators: string[];
  needsApproval: boolean;
  codes: string[];
  /** The verdicts on the last edit. */
  words: string[];
  /** Empty if nothing on offer restores. */
  tried: Tried[];
}

export function faultsIn({ tried }: Report) {
  return tried.flatMap(({ choice, result }) => ("details" in result ? [{ choice, ...result }] : []));
}

/** Deploys the seed's job, and gives a way to try the edits. In between, the first Flink version is free to stop. */
export async function plant(seed: string, focus: Focus, setting: Setting): Promise<() => Promise<Report[]>> {
  const story = new Story(seed, setting);
  const root = await story.begin(drawJob(new Random(`job ${seed}`)));
  return async () => (root ? explore(story, focus, seed, [root], []) : []);
}

async function explore(story: Story, focus: Focus, parent: string, links: Link[], past: string[][]): Promise<Report[]> {
  const { edits: count, followed } = shape[links.length - 1]!;
  const jobs = links.map(({ job }) => job);
  const siblings: { report: Report; restores: Restore[] }[] = [];
  for (let place = 1; place <= count; place++) {
    const id = `${parent}/${place}`;
    const random = new Random(`edit ${id}`);
    const { job, edits } = drawEdit(jobs, random, focus);
    const [goesOn, triesReset] = [random.chance(followed), random.chance(CHANCE_OF_RESET)];
    const preview = await story.preview(links, job);
    if (preview === undefined) continue;
    const { needsApproval, codes, words } = preview.ruling;
    const restores: Restore[] = [];
    for (const [index, choice] of preview.choices.entries()) {
      if (choice !== "reset" || triesReset) restores.push(await preview.restore(choice, goesOn && index === 0));
    }
    const chain = { seed: story.seed, jobs: [...jobs, job] };
    const operators = job.queries.flatMap(({ stages }) => stages.map(kindOf));
    siblings.push({
      report: { id, chain, edits: [...past, edits], operators, needsApproval, codes, words, tried: [] },
      restores,
    });
  }

  // Checked together, they share the oracle's jobs.
  await Promise.all(
    siblings.map(async ({ report, restores }) => {
      report.tried = await Promise.all(restores.map((restore) => judge(story, links, report.chain, restore)));
    }),
  );
  const reports = siblings.map(({ report }) => report);
  for (const { report, restores } of siblings) {
    const link = report.tried[0]?.result.kind === "right" && restores[0]!.link;
    if (link) reports.push(...(await explore(story, focus, report.id, [...links, link], report.edits)));
  }
  return reports;
}

async function judge(story: Story, links: Link[], chain: Chain, restore: Restore): Promise<Tried> {
  const { choice, ruling } = restore;
  const about = { choice, migrating: Object.keys(ruling.migrations ?? {}).length > 0 };
  const [result, off] = await Promise.all([
    story.check(links, restore),
    choice === "keep" && story.check(links, restore, "off"),
  ]);
  if (isFault(result))
    return { ...about, result: (await failsUnedited(chain, story.setting)) ? { kind: "Flink's own" } : result };
  return { ...about, result, needless: off && off.kind !== "restored" ? off.kind === "right" : undefined };
}
