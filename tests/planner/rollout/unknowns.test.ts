import assert from "node:assert/strict";
import { failed, succeeded, TestStack } from "../../support/pulumi";

const program = (column: string) => `
const pulumi = require("@pulumi/pulumi");
const flink = require("pulumi-flink-sql");
class Later extends pulumi.dynamic.Resource {
  constructor() { super({ create: async () => ({ id: "1", outs: {} }) }, "later", { value: undefined }); }
}
const { value } = new Later();
const artifacts = pulumi.interpolate\`s3://\${value}/flink\`;
const catalog = new flink.CatalogSnapshot("inline", { artifacts, catalogName: "shop", databaseName: "ods", tables: [
  { name: "orders", columns: [{ name: "amount", type: "INT" }], options: { connector: "datagen", "rows-per-second": "\${rate}" } },
  { name: "shown", columns: [{ name: "amount", type: "INT" }], options: { connector: "print", "print-identifier": "\${secret:label}" } },
] });
const sql = "INSERT INTO shown SELECT ${column} FROM orders";
const common = { sql, catalog, artifacts, target: { session: { url: value } }, secrets: { label: value } };
new flink.SqlScript("unknown-places", { ...common, variables: { rate: 5 } });
new flink.SqlScript("unknown-variable", { ...common, variables: { rate: value } });`;

describe("a preview before the bucket, the cluster and a secret exist", () => {
  it("still validates the SQL, and shows the plan", async () => {
    const stack = await TestStack.create({ files: { "index.js": program("amount") } });
    assert.match(succeeded(await stack.preview("--diff")).output, /cluster\s*: \[unknown\].*Source orders/s);
    stack.write({ "index.js": program("amout") });
    assert.match(failed(await stack.preview()).output, /\(inline\):1:26: unknown-column: .*Did you mean 'amount'/);
  });
});
