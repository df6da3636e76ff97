import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { newJobId } from "../../../provider/targets/job-id";
import { LocalTarget } from "../../../provider/targets/local";
import { protectDataFolder } from "../../../provider/targets/local/data-folder";
import { startServer, temporaryFolder } from "../../support/processes";

const targetIn = (dataFolder: string) => new LocalTarget({}, { stack: "shop/dev", flinkVersion: "1.20.3", dataFolder });

describe("a local cluster's data folder", () => {
  const modes = async (mode: number, ...held: string[]) => {
    const folder = temporaryFolder("data");
    for (const name of held) mkdirSync(path.join(folder, name), { mode: 0o755 });
    chmodSync(folder, mode);
    await protectDataFolder(folder);
    return ["", ...held].map((name) => (statSync(path.join(folder, name)).mode & 0o7777).toString(8));
  };

  it("is closed to others if it was open", async () => assert.deepEqual(await modes(0o755, "store"), ["700", "700"]));

  it("is closed only in our parts if it serves others too", async () => {
    assert.deepEqual((await modes(0o755, "state", "photos")).slice(0, 2), ["755", "700"]);
    assert.deepEqual(await modes(0o1777), ["1777"]);
  });

  it("shows that a cluster has stopped only if that cluster was there", async () => {
    const folder = temporaryFolder("data");
    const target = targetIn(folder);
    await protectDataFolder(folder);
    await assert.rejects(target.liveRuns("orders"), /may still run/);
    mkdirSync(target.cluster.folder);
    assert.deepEqual(await target.liveRuns("orders"), []);
  });

  it("leads to a cluster that version 0.1 started, also under a second name", async () => {
    const jobId = newJobId("orders");
    const flink = http.createServer(({ url }, response) =>
      response.writeHead(url === "/jobs" ? 200 : 404).end(JSON.stringify({ jobs: [{ id: jobId, status: "RUNNING" }] })),
    );
    await once(flink.listen(0, "127.0.0.1"), "listening");
    const [folder, link] = [temporaryFolder("data"), path.join(temporaryFolder("links"), "data")];
    symlinkSync(folder, link);
    const { cluster } = targetIn(folder);
    mkdirSync(cluster.folder, { recursive: true });
    const standIn = ["-e", "setTimeout(() => {}, 60_000)", "flinksql.cluster.LocalCluster", cluster.folder];
    const jvm = startServer(process.execPath, standIn, { log: path.join(cluster.folder, "errors.txt") });
    try {
      const url = `http://127.0.0.1:${(flink.address() as AddressInfo).port}`;
      writeFileSync(path.join(cluster.folder, "address.json"), JSON.stringify({ pid: jvm.pid, url }));
      for (const name of [folder, link]) {
        assert.deepEqual(await targetIn(name).liveRuns("orders"), [{ jobKey: "orders", jobId }]);
      }
    } finally {
      flink.close().closeAllConnections();
      await jvm.stop();
    }
  });
});
