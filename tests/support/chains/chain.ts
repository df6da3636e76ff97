// One chain of deploys, as a hunt reports it and as a test runs it again.
import type { Job } from "./job";
import { scriptOf } from "./sql";
import { Story, type Link, type Result, type Setting } from "./story";

export interface Chain {
  /** Of its input. */
  seed: string;
  jobs: Job[];
  /** Taken at the last deploy, if that asks. Earlier ones take the first choice that restores. */
  choice?: string;
}

export interface Ending {
  /** `stopped` if Flink refuses a job, if only a replay is offered, or after a deploy that leaves a table off. */
  result: Result | { kind: "stopped" };
  /** The verdicts on each edit that was reached. */
  words: string[][];
}

export type Fault = Extract<Result, { details: string }>;
export const isFault = (result: Ending["result"]): result is Fault => "details" in result;

/** Only the last deploy's tables are checked. */
export async function runChain({ seed, jobs, choice: lastChoice }: Chain, setting: Setting): Promise<Ending> {
  const story = new Story(seed, setting);
  const first = await story.begin(jobs[0]!);
  const links: Link[] = first ? [first] : [];
  const words: string[][] = [];
  while (first) {
    const isLast = links.length === jobs.length - 1;
    const preview = await story.preview(links, jobs[links.length]!);
    if (preview === undefined) break;
    words.push(preview.ruling.words);
    const choice = isLast && preview.choices.includes(lastChoice) ? lastChoice : preview.choices[0];
    if (preview.choices.length === 0) break;
    const restore = await preview.restore(choice, !isLast);
    if (restore.failure || isLast) return { result: await story.check(links, restore), words };
    if (restore.link === undefined) break;
    links.push(restore.link);
  }
  return { result: { kind: "stopped" }, words };
}

/** Whether the last job also goes wrong with no edit at all, which no verdict could prevent. */
export async function failsUnedited({ seed, jobs }: Chain, setting: Setting): Promise<boolean> {
  const unedited = { seed, jobs: jobs.map(() => jobs.at(-1)!) };
  return (await runChain(unedited, { ...setting, from: setting.to })).result.kind !== "right";
}

/** The first script, then the lines that each deploy changes, its verdicts, and what went wrong. */
export function formatChain({ jobs, choice }: Chain, { result, words }: Ending, { from, to }: Setting): string {
  const scripts = jobs.map((job, deploy) => scriptOf(job, deploy === 0 ? from : to).split("\n"));
  const edits = scripts
    .slice(1)
    .flatMap((lines, index) => [
      `-- edit ${index + 1}, on Flink ${to}`,
      ...scripts[index]!.filter((line) => !lines.includes(line)).map((line) => `- ${line}`),
      ...lines.filter((line) => !scripts[index]!.includes(line)).map((line) => `+ ${line}`),
      ...(words[index] ?? []).map((line) => `> ${line}`),
    ]);
  const outcome = isFault(result) ? `${result.table ?? "the job"}: ${result.details}` : result.kind;
  return [`-- on Flink ${from}`, ...scripts[0]!, ...edits, `${choice ? `after ${choice}, ` : ""}${outcome}`].join("\n");
}
