import assert from "node:assert/strict";
import type { Properties } from "../../../provider/hosts/pulumi/lifecycle";
import { assertEachOnce } from "../file-pipeline";
import { Simulation, Stack, type Interference, type Result } from ".";

export const KEY = "shop/dev/job";

/** A new simulation for each test of the suite, with one stack whose job is called `job`. */
export function simulated() {
  const fixture = {
    simulation: undefined as unknown as Simulation,
    stack: undefined as unknown as Stack,
    up: (job: Properties, interfere?: Interference) => fixture.stack.up({ job }, interfere),
    /** An `up` that has to succeed. */
    deploy: async (job: Properties) => succeeded(await fixture.up(job)),
    /** Sends rows, which must all be in the table once, with a count that has gone on. */
    goesOn() {
      const { world } = fixture.simulation;
      world.send(KEY);
      fixture.simulation.work();
      assertEachOnce(world.rows(KEY), world.sent(KEY));
    },
  };
  beforeEach(() => {
    fixture.simulation = new Simulation();
    fixture.stack = new Stack(fixture.simulation);
  });
  afterEach(() => fixture.simulation.end());
  return fixture;
}

export function succeeded(result: Result): Result {
  assert.equal(result.outcome, "succeeded", result.output);
  return result;
}

export function failed(result: Result): Result {
  assert.equal(result.outcome, "failed", result.output);
  return result;
}

/** The codes of a refusal, or of its risks. */
export function refusedFor({ refusal, output }: Result): string[] {
  assert(refusal, output);
  return refusal.code === "needs-approval" ? refusal.risks.map(({ code }) => code) : [refusal.code];
}

export function approval({ refusal, output }: Result, choice: string): string {
  assert(refusal?.code === "needs-approval" && refusal.choices.includes(choice as never), output);
  return `${refusal.token}:${choice}`;
}

export function killedAfter(step: string): Interference {
  return ({ call, event }) => ((event ?? call) === step ? "killed-after" : undefined);
}
