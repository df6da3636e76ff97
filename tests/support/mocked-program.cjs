// Runs the program in the current folder under Pulumi's mocks, and prints its resources.
// Arguments: `preview` or `up`, and as JSON the outputs that resources have already, by name.
/* eslint-disable @typescript-eslint/no-require-imports */
const pulumi = require("@pulumi/pulumi");

const preview = process.argv[2] === "preview";
const existing = JSON.parse(process.argv[3] ?? "{}");
const resources = [];
const options = {};

function call({ token, inputs }) {
  if (token !== "kubernetes:helm:template") return {};
  const crd = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
  const spec = { versions: [{ name: `of ${JSON.parse(inputs.jsonOpts).version}` }] };
  const operator = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "operator" } };
  return { result: [{ ...crd, metadata: { name: "flinkdeployments.flink.apache.org" }, spec }, operator] };
}

function newResource({ type, name, inputs }) {
  resources.push({ type, name, inputs });
  // What the engine does for an existing resource whose changes are ignored.
  if (existing[name]) return { id: name, state: { ...inputs, ...existing[name] } };
  if (preview) return { id: undefined, state: inputs };
  const id = `${name}-1234`;
  const arn = type.startsWith("aws:s3") ? `arn:aws:s3:::${id}` : `arn:aws:iam::1:policy/${id}`;
  return { id, state: { ...inputs, arn, region: "eu-west-1", metadata: { name: id, ...inputs.metadata } } };
}

async function program() {
  pulumi.runtime.registerStackTransformation(({ name, opts: { ignoreChanges, retainOnDelete } }) => {
    options[name] = { ignoreChanges, retainOnDelete };
  });
  require(`${process.cwd()}/index.ts`);
  process.once("beforeExit", () => {
    const loaded = ["aws", "kubernetes"].filter((name) => require.resolve(`@pulumi/${name}`) in require.cache);
    console.log(JSON.stringify({ resources, options, loaded }));
  });
}

pulumi.runtime
  .setMocks({ newResource, call }, "example", "dev", preview)
  .then(() => pulumi.runtime.runInPulumiStack(program));
