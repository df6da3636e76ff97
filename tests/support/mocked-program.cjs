// Runs the program in the current folder under Pulumi's mocks, and prints its resources. Argument: `preview` or `up`.
/* eslint-disable @typescript-eslint/no-require-imports */
const pulumi = require("@pulumi/pulumi");

const preview = process.argv[2] === "preview";
const resources = [];

function newResource({ type, name, inputs }) {
  resources.push({ type, name, inputs });
  if (preview) return { id: undefined, state: inputs };
  const id = `${name}-1234`;
  const arn = type.startsWith("aws:s3") ? `arn:aws:s3:::${id}` : `arn:aws:iam::1:policy/${id}`;
  return { id, state: { ...inputs, arn, region: "eu-west-1", metadata: { name: id, ...inputs.metadata } } };
}

pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "example", "dev", preview).then(() => {
  require(`${process.cwd()}/index.ts`);
  process.once("beforeExit", () => {
    const loaded = ["aws", "kubernetes"].filter((name) => require.resolve(`@pulumi/${name}`) in require.cache);
    console.log(JSON.stringify({ resources, loaded }));
  });
});
