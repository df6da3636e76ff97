// Takes from a chain whatever its fault does not need.
import { isFault, runChain, type Chain, type Ending } from "./chain";
import { settle } from "./draw";
import { callsOf, inputsOf, type Job, type Query } from "./job";
import { optionSets, without } from "./options";
import { unlessUnfit, Unfit } from "./random";
import { scriptOf } from "./sql";
import type { Setting } from "./story";

/** Gives the chain as it is if it does not fail again. */
export async function shrink(chain: Chain, setting: Setting): Promise<{ chain: Chain; ending: Ending }> {
  let best = { chain, ending: await runChain(chain, setting) };
  if (!isFault(best.ending.result)) return best;
  const attempt = async (smaller: Chain | undefined) => {
    if (smaller === undefined || JSON.stringify(smaller) === JSON.stringify(best.chain)) return;
    const ending = await runChain(smaller, setting);
    if (ending.result.kind === best.ending.result.kind) best = { chain: smaller, ending };
  };
  for (let deploy = chain.jobs.length - 2; deploy >= 0; deploy--)
    if (best.chain.jobs.length > 2) await attempt({ ...best.chain, jobs: best.chain.jobs.toSpliced(deploy, 1) });
  for (const cut of cutsOf(best.chain.jobs)) await attempt(unlessUnfit(() => inEachJob(best.chain, cut)));
  return best;
}

type Cut = (job: Job) => unknown;

function inEachJob(chain: Chain, cut: Cut): Chain {
  const jobs = structuredClone(chain.jobs);
  for (const job of jobs) {
    cut(job);
    if (job.queries.length === 0) throw new Unfit("it was the only query");
    for (const query of job.queries) settle(query, job);
    scriptOf(job, "");
  }
  return { ...chain, jobs };
}

/** The largest first. */
function cutsOf(jobs: Job[]): Cut[] {
  const queries = jobs.flatMap((job) => job.queries);
  const branchesOf = (query: Query) => [...inputsOf(query).values()].flatMap(({ branches }) => branches);
  const each = (names: (query: Query) => string[], cut: (query: Query, name: string) => unknown): Cut[] =>
    [...new Set(queries.flatMap(names))].map((name) => (job) => job.queries.forEach((query) => cut(query, name)));
  const stageIds = (query: Query) => query.stages.map(({ id }) => id).toReversed();
  const branchIds = (query: Query) => branchesOf(query).map(({ id }) => id);
  return [
    ...[...new Set(queries.map(({ table }) => table))].map(
      (table): Cut =>
        (job) =>
          (job.queries = job.queries.filter((it) => it.table !== table)),
    ),
    (job) => (job.options = {}),
    ...Object.values(optionSets).map(
      (set): Cut =>
        (job) =>
          (job.options = without(job.options, set)),
    ),
    (job) => (job.widened = []),
    ...each(stageIds, (query, id) => (query.stages = query.stages.filter((stage) => stage.id !== id))),
    ...each(branchIds, (query, id) => {
      for (const input of inputsOf(query).values())
        if (input.branches.length > 1) input.branches = input.branches.filter((branch) => branch.id !== id);
    }),
    ...each(
      (query) => [...stageIds(query), ...branchIds(query)],
      (query, id) => [...query.stages, ...branchesOf(query)].forEach((part) => part.id === id && delete part.where),
    ),
    ...each(
      (query) => [
        ...callsOf(query).map(({ name }) => name),
        ...query.outputs.flatMap(({ key, column }) => (key || !column ? [] : [column])),
      ],
      (query, name) => (query.outputs = query.outputs.filter(({ key, column }) => key || column !== name)),
    ),
  ];
}
