// Answers from plans that the real planner once made, so that no JVM is needed.
import { digestOfValue } from "../../../provider/digest";
import { planSchema, type Plan } from "../../../provider/plan/model";
import type { Planner, PlanRequest } from "../../../provider/planner/protocol";
import stored from "./plans.json";

/** The option in which a plan, and so a launch, carries its script. */
export const SCRIPT_OPTION = "pipeline.global-job-parameters";

export const storedPlans = Object.fromEntries(
  Object.entries(stored).map(([name, plan]) => [name, planSchema.parse(plan)]),
) as Record<keyof typeof stored, Plan>;

// What the provider works out from a plan is kept with that object, which saves most of a sequence's time.
const made = new Map<string, Plan>();

/**
 * A script is the name of a stored plan, and then any words. Other words make another release that keeps all state.
 * The job uses every secret that it is given.
 */
export function storedPlanner(alter: (plan: Plan) => Plan): Planner {
  const planOf = ({ script, defaults, config, secrets = {} }: PlanRequest): Plan => {
    const plan = storedPlans[script.text.split(" ")[0] as keyof typeof stored];
    const options = { ...defaults, ...config, ...plan.config, [SCRIPT_OPTION]: script.text };
    const digests = { ...plan.digests, behaviour: digestOfValue(options), logic: script.text };
    const key = `${digests.behaviour} ${Object.keys(secrets)}`;
    if (!made.has(key)) made.set(key, { ...plan, digests, config: options, secrets: Object.keys(secrets) });
    return alter(made.get(key)!);
  };
  return { ask: async (_operation, request) => ({ findings: [], plan: planOf(request as PlanRequest) }) as never };
}
