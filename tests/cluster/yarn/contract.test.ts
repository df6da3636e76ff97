import assert from "node:assert/strict";
import { openStore } from "../../../provider/stores/open";
import { newJobId } from "../../../provider/targets/job-id";
import { openYarn } from "../../../provider/targets/yarn";
import type { YarnSettings } from "../../../provider/targets/yarn/settings";
import { FilePipeline } from "../../support/file-pipeline";
import { launchFor, type Place } from "../../support/launch";
import { temporaryFolder } from "../../support/processes";
import { targetContract } from "../../support/target-contract";
import { eventually, freePort } from "../../support/wait";
import { flinkOnYarn, type FlinkOnYarn } from "../../support/yarn";

describe("the yarn target", () => {
  let yarn: FlinkOnYarn;
  const place = (settings: YarnSettings = {}): Place => ({
    target: openYarn({ ...yarn.settings, ...settings }),
    store: openStore(temporaryFolder("store")),
    flinkVersion: "1.20.3",
    stateDir: `${yarn.home}/contract`,
    connection: { uri: yarn.home, hdfs: yarn.access },
  });
  const refuses = (work: Promise<unknown>, message: RegExp) => assert.rejects(work, { name: "UserError", message });

  before(async () => {
    yarn = await flinkOnYarn("1.20.3");
  });

  it("names what is missing or does not answer", async () => {
    const run = { jobKey: "words", jobId: newJobId("words") };
    await refuses(place({ flinkHome: "/nowhere" }).target.describe(""), /nowhere has no lib\/flink-dist jar/);
    await refuses(place({ session: "nightly" }).target.describe(""), /No application 'nightly' runs on YARN at/);
    await refuses(place({ webUrls: [`http://127.0.0.1:${await freePort()}`] }).target.observe(run), /ECONNREFUSED/);
  });

  it("tries each ResourceManager", async () => {
    const { target } = place({ webUrls: [`http://127.0.0.1:${await freePort()}`, yarn.webUrl] });
    assert.equal((await target.describe("")).flinkVersion, "1.20.3");
  });

  it("refuses a container that is larger than YARN gives", async () => {
    const here = place();
    const config = { "taskmanager.memory.process.size": "8g" };
    const launch = await launchFor("large", { sql: new FilePipeline().sql(), config }, here);
    await refuses(here.target.prepare(launch, {}), /needs 8192 MB, and YARN's largest container has 4096 MB/);
  });

  describe("in application mode [extended]", () => {
    after(() => yarn.killAll());
    targetContract(() => place());

    it("gives the cause when a job cannot start, and frees its JobManager", async () => {
      const here = place();
      const launch = await launchFor("broken", { sql: new FilePipeline().sql() }, here);
      await here.target.start(launch, `${yarn.home}/no-such-savepoint`);
      const twin = { ...launch, jobId: newJobId(launch.jobKey) };
      await refuses(here.target.start(twin, undefined), /runs a copy of 'test\/dev\/broken'/);

      const failure = await eventually("the failure", async () => {
        const seen = await here.target.observe(launch);
        return seen.status !== "absent" && seen.failure;
      });
      assert.match(failure, /no-such-savepoint/);
      await here.target.release(launch);
      assert.deepEqual(await yarn.resourceManager.live(), []);
    });
  });

  describe("in a session [extended]", () => {
    before(() =>
      yarn.run("yarn-session.sh", [
        "--detached",
        "--name",
        "shared",
        `-Dyarn.properties-file.location=${temporaryFolder("session")}`,
      ]),
    );
    after(() => yarn.killAll());
    targetContract(() => place({ session: "shared" }));
  });
});
