import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { HadoopConfiguration } from "../../../provider/hadoop/configuration";
import { settingsFor } from "../../../provider/stores/hdfs";
import { readFlinkConfig, withItem } from "../../../provider/targets/yarn/distribution";
import { type Properties, siteXml } from "../../support/hadoop-site";
import { temporaryFolder } from "../../support/processes";

function folderWith(files: Record<string, string>): string {
  const folder = temporaryFolder("conf");
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  return folder;
}

describe("Hadoop's configuration", () => {
  const hadoop = (properties: Properties) =>
    new HadoopConfiguration(folderWith({ "core-site.xml": siteXml(properties) }));

  it("is read as people write it", () => {
    const text = `\uFEFF<?xml version="1.0"?>\r\n<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
      <configuration><!-- <property><name>host</name><value>old</value></property> -->
        <property><name>host</name><value>\r\n rm </value><final>true</final></property>
        <property><name>empty</name><value/></property><property><name>bare</name></property>
        <property><name>address</name><value>\${host}:0808</value><description>a &amp; b</description></property>
      </configuration>`;
    const read = new HadoopConfiguration(
      folderWith({ "yarn-site.xml": text, "core-site.xml": "<configuration>\n</configuration>" }),
    );
    assert.deepEqual(
      ["address", "empty", "bare"].map((name) => read.get(name)),
      ["rm:0808", undefined, undefined],
    );
  });

  it("is refused by name if it is broken", () => {
    const folder = folderWith({ "hdfs-site.xml": "<configuration><property></configuration>" });
    assert.throws(() => new HadoopConfiguration(folder), { name: "UserError", message: /hdfs-site.xml is not/ });
  });

  it("gives the NameNodes of a name service, of the default file system and of any other host", () => {
    const site = hadoop({
      "fs.defaultFS": "hdfs://main:8020",
      "dfs.namenode.http-address": "0.0.0.0:50070",
      "dfs.ha.namenodes.lake": "a, b",
      "dfs.namenode.http-address.lake.a": "nn1:9870",
      "dfs.namenode.http-address.lake.b": "nn2:9870",
    });
    assert.deepEqual(site.nameNodeUrls("lake"), ["http://nn1:9870", "http://nn2:9870"]);
    assert.deepEqual(site.nameNodeUrls(""), ["http://main:50070"]);
    assert.deepEqual(site.nameNodeUrls("other:8020"), ["http://other:9870"]);
    assert.deepEqual(hadoop({ "dfs.http.policy": "HTTPS_ONLY" }).nameNodeUrls("nn"), ["https://nn:9871"]);
  });

  it("gives one ResourceManager or a pair", () => {
    assert.deepEqual(hadoop({}).resourceManagerUrls(), []);
    assert.deepEqual(hadoop({ "yarn.resourcemanager.address": "rm:8032" }).resourceManagerUrls(), ["http://rm:8088"]);
    const pair = hadoop({
      "yarn.http.policy": "HTTPS_ONLY",
      "yarn.resourcemanager.ha.enabled": true,
      "yarn.resourcemanager.ha.rm-ids": "rm1,rm2",
      "yarn.resourcemanager.hostname.rm1": "one",
      "yarn.resourcemanager.webapp.https.address.rm2": "two:443",
    });
    assert.deepEqual(pair.resourceManagerUrls(), ["https://one:8090", "https://two:443"]);
  });

  it("does not send one file system's addresses or token to another", () => {
    const store = {
      uri: "hdfs://main:8020/flink",
      hdfs: { webUrls: ["http://main:1"], delegationToken: "t", user: "etl" },
    };
    assert.deepEqual(settingsFor("hdfs://main/state", store), store.hdfs);
    assert.deepEqual(settingsFor("hdfs://other/state", store), { user: "etl" });
  });
});

describe("a Flink distribution's configuration", () => {
  const files = {
    "config.yaml": "rest:\n  port: 0808\n  address:\nyarn.ship-files: [a, b] # two\n",
    "flink-conf.yaml": "# old: 1\r\nenv.java.opts: -Da=b: c # note\r\nempty:\r\n yarn.ship-files: a;b\r\n",
  };

  it("is flattened, with its values as they were typed", async () => {
    const config = await readFlinkConfig(folderWith(files), "2.2.0");
    assert.deepEqual(config, { "rest.port": "0808", "yarn.ship-files": '["a","b"]' });
  });

  it("is the older file on 1.20, if there is one", async () => {
    const config = await readFlinkConfig(folderWith(files), "1.20.3");
    assert.deepEqual(config, { "env.java.opts": "-Da=b: c", "yarn.ship-files": "a;b" });
  });

  it("keeps the user's items of a list, in either spelling", () => {
    for (const list of ["a; b", "[a, 'b']"]) assert.equal(withItem(list, "c;d"), '["a","b","c;d"]');
    assert.equal(withItem(undefined, "c"), '["c"]');
  });
});
