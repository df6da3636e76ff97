import { newJobId } from "../../../provider/targets/job-id";
import type { Artifact, Launch } from "../../../provider/targets/target";

function artifact(name: string): Artifact {
  return {
    name,
    digest: "0",
    uri: `s3://lake/artifacts/0/${name}`,
    read: () => Promise.reject(new Error("Only pods read it")),
  };
}

/** A launch whose artifacts do not exist, for tests in which no pod starts. */
export function paperLaunch(changes: Partial<Launch> = {}): Launch {
  const jobKey = changes.jobKey ?? "shop/prod/orders";
  return {
    jobKey,
    jobId: newJobId(jobKey, changes.slot),
    flinkVersion: "1.20.3",
    bootstrap: artifact("bootstrap.jar"),
    manifest: artifact("manifest.json"),
    dependencies: [],
    arguments: [],
    secrets: {},
    slots: [{ count: 1 }],
    ...changes,
    config: { "execution.checkpointing.dir": "s3://lake/checkpoints", ...changes.config },
  };
}
