import { readSource } from "../../bundle/sources";
import { rebindResources, withBindings } from "../../verdicts/bindings";
import { compareState, type StateComparison } from "../../verdicts/compare";
import type { Finding } from "../../finding";
import type { Plan } from "../../plan/model";
import { diffPlans, type PlanDiff } from "../../verdicts/outline";
import { openPlanner } from "../../planner";
import type { Answer, Planner, PlanRequest } from "../../planner/protocol";
import type { Options } from "./outcome";
import { distinct, obstacles, requestFor } from "./requests";

export interface Edit {
  before: Plan;
  after: Plan;
  comparison: StateComparison;
  diff: PlanDiff;
}

/** Judges the new script as a deploy would, had the old one been deployed first. Gives the errors if either is invalid. */
export async function judgeEdit(oldFile: string, newFile: string, options: Options): Promise<Edit | Finding[]> {
  const planner = openPlanner(options.flinkVersion);
  const { oldCatalog: catalog = options.catalog, oldResources: resources = options.resources } = options;
  const oldRequest = await requestFor(await readSource(oldFile), { ...options, catalog, resources });
  const request = await requestFor(await readSource(newFile), options);
  const errors = (answer: Answer<"plan">, file: string): Finding[] =>
    answer.plan ? [] : obstacles(answer.findings, file);

  const old = await planner.ask("plan", oldRequest);
  const bare = await planner.ask("plan", { ...request, resources: undefined });
  if (!old.plan || !bare.plan) return distinct([...errors(old, oldFile), ...errors(bare, newFile)]);

  const { identity } = compareState(undefined, old.plan, { generation: 1 });
  const deployed = { plan: old.plan, identity: withBindings(identity, await entriesOf(oldRequest, planner), old.plan) };
  const judge = (plan: Plan): StateComparison => compareState(deployed, plan, { generation: 2 });

  // Entries of the resources file follow their operators to their new places.
  const entries = await entriesOf(request, planner);
  const resourceBindings = rebindResources(deployed.identity, entries, bare.plan, judge(bare.plan).identity);
  const sized = request.resources ? await planner.ask("plan", { ...request, resourceBindings }) : bare;
  if (!sized.plan) return errors(sized, newFile);

  const comparison = judge(sized.plan);
  const diff = diffPlans(deployed, { plan: sized.plan, identity: comparison.identity });
  return { before: old.plan, after: sized.plan, comparison, diff };
}

async function entriesOf({ resources }: PlanRequest, planner: Planner): Promise<Answer<"checkResources">["entries"]> {
  return resources ? (await planner.ask("checkResources", { resources })).entries : [];
}
