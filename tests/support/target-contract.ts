import assert from "node:assert/strict";
import { openStoreAt } from "../../provider/stores/open";
import { newJobId } from "../../provider/targets/job-id";
import type { Launch, Observation } from "../../provider/targets/target";
import { FilePipeline } from "./file-pipeline";
import { launchFor, type Place } from "./launch";
import { eventually } from "./wait";

/** What every target must do. It takes one job through two runs, so its tests depend on their order. */
export function targetContract(open: () => Place | Promise<Place>): void {
  describe("the target contract", function () {
    this.bail(true);
    let place: Place;
    let pipeline: FilePipeline;
    let first: Launch;
    let second: Launch;
    let savepoint: string;

    const observed = (
      run: Launch,
      what: string,
      holds: (seen: Exclude<Observation, { status: "absent" }>) => unknown,
    ) =>
      eventually(
        what,
        async () => {
          const seen = await place.target.observe(run);
          assert(seen.status !== "absent" && holds(seen), JSON.stringify(seen));
          return seen;
        },
        { timeoutMs: 240_000 },
      );

    before(async () => {
      place = await open();
      pipeline = new FilePipeline();
      first = await launchFor("contract", { sql: pipeline.sql() }, place);
      second = { ...first, jobId: newJobId(first.jobKey) };
    });

    after(async () => {
      for (const run of first ? [first, second] : []) {
        await place.target.cancel(run);
        await place.target.release(run);
      }
    });

    it("does not know a run that was only prepared, and has nothing to cancel", async () => {
      await place.target.prepare(first, {});
      assert.deepEqual(await place.target.observe(first), { status: "absent" });
      await place.target.cancel(first);
    });

    it("starts one copy, however often it is asked", async () => {
      await place.target.start(first, undefined);
      assert.notEqual((await place.target.observe(first)).status, "absent");
      await place.target.start(first, undefined);
      await observed(first, "all tasks to run", ({ status }) => status === "running");
      await pipeline.goesOn();
    });

    it("shows a run's checkpoints and vertices", async () => {
      await place.target.requestCheckpoint(first);
      const { latest } = await observed(first, "a checkpoint", (seen) => seen.completedSnapshots > 0 && seen.latest);
      assert.match(latest!.path, new RegExp(`/${first.jobId}/chk-${latest!.id}$`));
      assert.match((await place.target.describeVertices(first)).join(), /OverAggregate/);
    });

    it("stops a run with a savepoint in the directory that it is given", async () => {
      await place.target.prepare(second, { replacing: first });
      savepoint = await place.target.savepoint(first, {
        directory: `${place.stateDir}/stop`,
        stop: true,
        timeoutMs: 120_000,
      });
      assert.match(savepoint, /\/stop\/savepoint-\w+-\w+$/);
      assert.match((await place.target.observe(first)).status, /^(finished|absent)$/);
      await place.target.release(first);
    });

    it("starts the next run from that savepoint", async () => {
      pipeline.send();
      await place.target.start(second, savepoint);
      await observed(second, "all tasks to run", ({ status }) => status === "running");
      await pipeline.goesOn();
    });

    it("cancels a run, and keeps its checkpoint", async () => {
      await place.target.cancel(second);
      assert.match((await place.target.observe(second)).status, /^(cancelled|absent)$/);
      await place.target.release(second);
      const directory = `${second.config["execution.checkpointing.dir"]}/${second.jobId}`;
      const names = await openStoreAt(directory, place.connection).list("");
      assert(
        names.some((name) => name.startsWith("chk-")),
        `${directory} holds ${names}`,
      );
    });
  });
}
