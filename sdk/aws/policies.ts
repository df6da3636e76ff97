export interface PolicyStatement {
  Sid: string;
  Effect: "Allow" | "Deny";
  Action: string[];
  Resource: string[];
  Principal?: "*";
  Condition?: Record<string, Record<string, string>>;
}

export interface PolicyDocument {
  Version: "2012-10-17";
  Statement: PolicyStatement[];
}

/** Whoever runs Pulumi adds artifacts and journal entries, looks for checkpoints, and can delete no state. */
export function deployerPolicy(bucketArn: string, keyArn?: string): PolicyDocument {
  const written = ["artifacts", "jobs", "stacks"].map((folder) => `${bucketArn}/${folder}/*`);
  return policy(keyArn, [
    // Without the right to list, S3 answers 403 for a key that is merely missing.
    allow("List", ["s3:ListBucket"], [bucketArn]),
    allow("Read", ["s3:GetObject"], [`${bucketArn}/*`]),
    allow("Publish", ["s3:PutObject", "s3:AbortMultipartUpload"], written),
    // The job graph of an ended run holds its secrets.
    allow("ClearHighAvailability", ["s3:DeleteObject"], [`${bucketArn}/state/*/ha/*`]),
  ]);
}

/** A job reads artifacts and owns the state. It can neither change an artifact nor see the journal. */
export function jobPolicy(bucketArn: string, keyArn?: string): PolicyDocument {
  const onState = ["GetObject", "PutObject", "DeleteObject", "AbortMultipartUpload", "ListMultipartUploadParts"];
  return policy(keyArn, [
    allow("List", ["s3:ListBucket", "s3:GetBucketLocation"], [bucketArn]),
    allow("ReadArtifacts", ["s3:GetObject"], [`${bucketArn}/artifacts/*`]),
    allow(
      "KeepState",
      onState.map((action) => `s3:${action}`),
      [`${bucketArn}/state/*`],
    ),
  ]);
}

export function tlsOnlyPolicy(bucketArn: string): PolicyDocument {
  const withoutTls = { Bool: { "aws:SecureTransport": "false" } };
  const Resource = [bucketArn, `${bucketArn}/*`];
  return policy(undefined, [
    { Sid: "RequireTls", Effect: "Deny", Principal: "*", Action: ["s3:*"], Resource, Condition: withoutTls },
  ]);
}

function allow(Sid: string, Action: string[], Resource: string[]): PolicyStatement {
  return { Sid, Effect: "Allow", Action, Resource };
}

function policy(keyArn: string | undefined, statements: PolicyStatement[]): PolicyDocument {
  const onKey = keyArn === undefined ? [] : [allow("UseKey", ["kms:Decrypt", "kms:GenerateDataKey"], [keyArn])];
  return { Version: "2012-10-17", Statement: [...statements, ...onKey] };
}
