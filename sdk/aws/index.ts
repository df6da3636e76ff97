import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { onceCreated } from "../once-created";
import { deployerPolicy, jobPolicy, type PolicyDocument, tlsOnlyPolicy } from "./policies";

export interface ArtifactBucketArgs {
  /** Default: the component's name and a random suffix. Changing it makes a new, empty bucket. */
  bucketName?: pulumi.Input<string>;
  /** A KMS key to encrypt with. Default: S3's own keys. */
  kmsKeyArn?: pulumi.Input<string>;
  /** The names of the IAM roles that run Pulumi, each under a label that stays the same: `{ ci: role.name }`. */
  deployerRoles?: Record<string, pulumi.Input<string>>;
  /** The names of the IAM roles that Flink runs as, labelled likewise. */
  jobRoles?: Record<string, pulumi.Input<string>>;
  tags?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** A private, encrypted bucket for artifacts, the journal and state. It outlives the stack, as its savepoints must. */
export class ArtifactBucket extends pulumi.ComponentResource {
  readonly bucket: aws.s3.Bucket;
  readonly deployerPolicy: aws.iam.Policy;
  readonly jobPolicy: aws.iam.Policy;
  /** For a job's `artifacts`. */
  readonly artifacts: pulumi.Output<{ uri: string; s3: { region: string } }>;

  constructor(name: string, args: ArtifactBucketArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("flinksql:aws:ArtifactBucket", name, {}, opts);
    const { bucketName, kmsKeyArn, deployerRoles = {}, jobRoles = {}, tags } = args;
    const child = { parent: this };
    // A bucket that stays has to keep its protections too.
    const retained = { ...child, retainOnDelete: true };

    this.bucket = new aws.s3.Bucket(name, { bucket: bucketName, tags }, retained);
    const bucket = this.bucket.id;
    const json = (write: (bucketArn: string, keyArn?: string) => PolicyDocument): pulumi.Output<string> =>
      pulumi.all([this.bucket.arn, kmsKeyArn]).apply(([bucketArn, keyArn]) => JSON.stringify(write(bucketArn, keyArn)));

    const blocks = {
      blockPublicAcls: true,
      blockPublicPolicy: true,
      ignorePublicAcls: true,
      restrictPublicBuckets: true,
    };
    const encryption =
      kmsKeyArn === undefined
        ? { applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } }
        : {
            applyServerSideEncryptionByDefault: { sseAlgorithm: "aws:kms", kmsMasterKeyId: kmsKeyArn },
            // Otherwise each file of each checkpoint is a call to KMS.
            bucketKeyEnabled: true,
          };
    const protections = [
      new aws.s3.BucketPublicAccessBlock(name, { bucket, ...blocks }, retained),
      new aws.s3.BucketServerSideEncryptionConfiguration(name, { bucket, rules: [encryption] }, retained),
      new aws.s3.BucketPolicy(name, { bucket, policy: json(tlsOnlyPolicy) }, retained),
    ];

    this.deployerPolicy = new aws.iam.Policy(`${name}-deployer`, { policy: json(deployerPolicy), tags }, child);
    this.jobPolicy = new aws.iam.Policy(`${name}-job`, { policy: json(jobPolicy), tags }, child);
    const attach = (kind: string, { arn }: aws.iam.Policy, roles: typeof jobRoles): pulumi.CustomResource[] =>
      Object.entries(roles).map(
        ([label, role]) =>
          new aws.iam.RolePolicyAttachment(`${name}-${kind}-${label}`, { role, policyArn: arn }, child),
      );
    const grants = [
      ...attach("deployer", this.deployerPolicy, deployerRoles),
      ...attach("job", this.jobPolicy, jobRoles),
    ];

    this.artifacts = onceCreated([...protections, ...grants], {
      uri: pulumi.interpolate`s3://${bucket}`,
      s3: { region: this.bucket.region },
    });
    this.registerOutputs({ artifacts: this.artifacts });
  }
}
