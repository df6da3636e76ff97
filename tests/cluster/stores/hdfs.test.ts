import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import os from "node:os";
import { inspect } from "node:util";
import { openStore, openStoreAt } from "../../../provider/stores/open";
import type { HdfsSettings } from "../../../provider/stores/settings";
import { type Hadoop, makeHome, nameNodeApi, sharedHdfs } from "../../support/hadoop";
import { HadoopSite } from "../../support/hadoop-site";
import { type Hdfs, makeActive, startHdfs, startHttpFs } from "../../support/hdfs";
import { storeContract } from "../../support/store-contract";
import { freePort } from "../../support/wait";

const bytes = Buffer.from("x");

describe("the HDFS store, on a pair of NameNodes of which the first is the standby", () => {
  let site: HadoopSite;
  let hdfs: Hdfs;
  const open = (settings: HdfsSettings = {}, folder = `user/etl/${randomUUID()}`) =>
    openStore({ uri: `${hdfs.uri}/${folder}`, hdfs: { confDir: site.confDir, user: "etl", ...settings } });

  before(async () => {
    site = new HadoopSite();
    hdfs = await startHdfs(site, { standby: true });
    await makeActive(site, "b");
    await makeHome(hdfs, { user: os.userInfo().username });
  });
  after(() => Promise.all(site.servers.map((server) => server.stop())));

  describe("over WebHDFS", () => storeContract(async () => open()));

  describe("over HttpFS", () => {
    let gateway: string;
    before(async () => {
      gateway = await startHttpFs(site);
    });
    storeContract(async () => open({ webUrls: [gateway] }));
  });

  it("takes a URI without a host for the default file system", async () => {
    await open({}, "user/etl/default").create("file", bytes);
    const settings = { uri: "a-folder", hdfs: { confDir: site.confDir, user: "etl" } };
    assert.deepEqual(await openStoreAt("hdfs:///user/etl/default", settings).read("file"), bytes);
  });

  it("acts as the given user, and passes on a refusal", async () => {
    await assert.rejects(open({ user: "guest" }).create("file", bytes), {
      name: "UserError",
      message: /Cannot write hdfs:\/\/warehouse\/user\/etl\/.*Permission denied: user=guest, access=WRITE/,
    });
  });

  it("never takes a server that is down, or is not HDFS, for an empty store", async () => {
    const closed = `http://127.0.0.1:${await freePort()}`;
    await assert.rejects(open({ webUrls: [closed] }).list(""), {
      name: "UserError",
      message: new RegExp(`${closed} does not answer \\(ECONNREFUSED\\)`),
    });
    await assert.rejects(open({ webUrls: [`${hdfs.nameNodes[1].webUrl}/elsewhere`] }).has("file"), /HTTP 404/);
  });

  it("goes on with the other NameNode when the active one is lost", async () => {
    const store = open();
    await store.create("before", bytes);
    await hdfs.nameNodes[1].server.stop();
    await assert.rejects(store.list(""), /does not answer.*is not active \(StandbyException\)/);
    await makeActive(site, "a");
    assert.equal(await store.create("after", bytes), true);
    assert.deepEqual(await store.list(""), ["after", "before"]);
  });
});

describe("the HDFS store, with Kerberos", () => {
  let hadoop: Hadoop;
  const open = (hdfs: HdfsSettings) =>
    openStore({ uri: `${hadoop.home}/${randomUUID()}`, hdfs: { confDir: hadoop.site.confDir, ...hdfs } });
  const roundTrip = async (settings: HdfsSettings) => {
    const store = open(settings);
    assert.equal(await store.create("file", bytes), true);
    assert.deepEqual(await store.read("file"), bytes);
  };

  before(async () => {
    hadoop = await sharedHdfs();
  });
  afterEach(() => delete process.env.KRB5CCNAME);

  describe("from a keytab", () => storeContract(async () => open(hadoop.access)));

  it("logs in from the ticket cache", async () => {
    process.env.KRB5CCNAME = `FILE:${hadoop.site.kdc!.ticketCache}`;
    await roundTrip({});
  });

  it("says what to do without a ticket, or with the wrong keytab", async () => {
    const { user, serviceKeytab, ticketCache } = hadoop.site.kdc!;
    process.env.KRB5CCNAME = `FILE:${ticketCache}.missing`;
    await assert.rejects(roundTrip({}), /asks for Kerberos, and there is no valid ticket.*Run kinit/);
    await assert.rejects(roundTrip({ kerberos: { ...user, keytab: serviceKeytab } }), /has no key for it/);
    await assert.rejects(roundTrip({ kerberos: { ...user, keytab: "no.keytab" } }), /no.keytab does not exist/);
  });

  it("works with a delegation token, and shows it in no error", async () => {
    const call = (method: "GET" | "PUT", query: Record<string, string>) =>
      nameNodeApi(hadoop.hdfs, hadoop.access).call({ method, path: "/webhdfs/v1/", query });
    const delegationToken = JSON.parse(String((await call("GET", { op: "GETDELEGATIONTOKEN" })).bytes)).Token.urlString;
    await roundTrip({ delegationToken });

    await call("PUT", { op: "CANCELDELEGATIONTOKEN", token: delegationToken });
    const webUrls = [`http://127.0.0.1:${await freePort()}`];
    for (const settings of [
      { delegationToken },
      { delegationToken, webUrls },
      { delegationToken: `${delegationToken}!` },
    ]) {
      await assert.rejects(roundTrip(settings), (error: Error) => {
        assert.equal(error.name, "UserError");
        assert.ok(!inspect(error, { depth: null }).includes(delegationToken), error.message);
        return true;
      });
    }
  });
});
