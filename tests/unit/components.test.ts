import assert from "node:assert/strict";
import path from "node:path";
import { deployerRules } from "../../provider/targets/kubernetes/permissions";
import { sessionSpec } from "../../provider/targets/kubernetes/session-spec";
import { deployerPolicy, jobPolicy } from "../../sdk/aws/policies";
import { root } from "../../tools/commands.mjs";
import { outputOf } from "../support/processes";

const UNKNOWN = { __pulumiUnknown: true };

/** In a process of its own, since mocks replace Pulumi's engine for good. */
async function underMocks(example: string, mode: "preview" | "up", config: Record<string, string> = {}, existing = {}) {
  const settings = Object.fromEntries(Object.entries(config).map(([key, value]) => [`example:${key}`, value]));
  const printed = await outputOf(
    process.execPath,
    ["--require", "tsx/cjs", path.join(root, "tests/support/mocked-program.cjs"), mode, JSON.stringify(existing)],
    { cwd: path.join(root, "examples", example), env: { PULUMI_CONFIG: JSON.stringify(settings) } },
  );
  const { resources, options, loaded } = JSON.parse(printed);
  const inputsOf = (type: string, name?: string) =>
    resources.find((each: any) => each.type.endsWith(`:${type}`) && (name ?? each.name) === each.name).inputs;
  return { resources, inputsOf, options, loaded };
}

describe("the aws example, under mocks", () => {
  const config = { flinkUrl: "http://flink:8081", flinkRole: "flink" };

  it("gives the job a private, encrypted bucket that the cluster's role may use", async () => {
    const { inputsOf, loaded } = await underMocks("aws", "up", config);
    assert.deepEqual(inputsOf("SqlScript").artifacts, { uri: "s3://lake-1234", s3: { region: "eu-west-1" } });
    const { bucket, ...blocks } = inputsOf("BucketPublicAccessBlock");
    assert.deepEqual([bucket, ...Object.values(blocks)], ["lake-1234", true, true, true, true]);
    const [rule] = inputsOf("BucketServerSideEncryptionConfiguration").rules;
    assert.equal(rule.applyServerSideEncryptionByDefault.sseAlgorithm, "AES256");
    assert.match(inputsOf("BucketPolicy").policy, /"Deny".*"aws:SecureTransport":"false"/);
    assert.deepEqual(JSON.parse(inputsOf("Policy", "lake-job").policy), jobPolicy("arn:aws:s3:::lake-1234"));
    assert.deepEqual(inputsOf("RolePolicyAttachment"), {
      role: "flink",
      policyArn: "arn:aws:iam::1:policy/lake-job-1234",
    });
    assert.deepEqual(loaded, ["aws"]);
  });

  it("leaves the store unknown in a first preview", async () => {
    const job = (await underMocks("aws", "preview", config)).inputsOf("SqlScript");
    assert.deepEqual([job.file, job.artifacts], ["clicks.sql", UNKNOWN]);
  });

  it("lets both policies use the bucket's key, if it has one", () => {
    for (const policy of [deployerPolicy, jobPolicy]) {
      assert.deepEqual(policy("bucket", "key").Statement.at(-1)!.Resource, ["key"]);
      assert.doesNotMatch(JSON.stringify(policy("bucket")), /kms/);
    }
  });
});

describe("the kubernetes example, under mocks", () => {
  const config = { bucket: "s3://lake", podRoleArn: "arn:aws:iam::1:role/flink" };

  it("installs the operator for one namespace, and points each job at its cluster", async () => {
    const { resources, inputsOf, options: optionsOf, loaded } = await underMocks("kubernetes", "up", config);
    const { namespace, values } = inputsOf("Release");
    assert.deepEqual([namespace, values.watchNamespaces], ["flink-operator", ["flink"]]);
    assert.deepEqual(values.jobServiceAccount.annotations, { "eks.amazonaws.com/role-arn": config.podRoleArn });
    assert.deepEqual(inputsOf("Role").rules, deployerRules());
    assert.equal(inputsOf("RoleBinding").roleRef.name, "flink-deployer-1234");

    const crd = inputsOf("CustomResourceDefinitionPatch");
    assert.deepEqual(crd.spec.versions, [{ name: `of ${inputsOf("Release").version}` }]);
    assert.equal(crd.metadata.annotations["pulumi.com/patchForce"], "true");
    assert.equal(optionsOf["flink-flinkdeployments.flink.apache.org"].retainOnDelete, true);
    assert.ok(!resources.some(({ type }: any) => /:(Deployment|CustomResourceDefinition)$/.test(type)));

    assert.deepEqual(inputsOf("ConfigMap").data, { line: "1.20" });
    assert.deepEqual(optionsOf["shared-release-line"].ignoreChanges, ["data"]);
    const options = inputsOf("FlinkDeployment").spec.flinkConfiguration;
    assert.equal(options["high-availability.storageDir"], "s3://lake/state/checkpoints/ha");
    assert.equal(options["containerized.master.env.ENABLE_BUILT_IN_PLUGINS"], "flink-s3-fs-hadoop-1.20.3.jar");
    assert.deepEqual(inputsOf("SqlScript", "clicks").target, {
      kubernetes: { namespace: "flink", serviceAccount: "flink" },
    });
    assert.deepEqual(inputsOf("SqlScript", "shared-clicks").target, {
      session: { url: "http://shared-rest.flink:8081" },
    });
    assert.deepEqual(loaded, ["kubernetes"]);
  });

  it("leaves the targets unknown in a first preview, though their names are known", async () => {
    const { inputsOf } = await underMocks("kubernetes", "preview", config);
    for (const job of ["clicks", "shared-clicks"]) assert.deepEqual(inputsOf("SqlScript", job).target, UNKNOWN);
  });

  it("refuses to restart a session cluster on another release line of Flink", async () => {
    await assert.rejects(
      underMocks("kubernetes", "up", config, { "shared-release-line": { data: { line: "2.2" } } }),
      /'shared' runs Flink 2.2, .* restart on 1.20. .* add a second SessionCluster/,
    );
  });

  it("refuses a session cluster's name that the operator would", () => {
    assert.throws(() => sessionSpec("Shared_1", { stateDir: "s3://lake", serviceAccount: "flink" }), /name: must be/);
  });
});

describe("the package's main entry", () => {
  it("loads neither @pulumi/aws nor @pulumi/kubernetes", async () => {
    assert.deepEqual((await underMocks("word-count", "preview")).loaded, []);
  });
});
