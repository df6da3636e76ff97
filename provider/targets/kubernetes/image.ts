// What the stock Flink image can do, and what it has to be told. Pure.
import { UserError } from "../../errors";
import type { KubernetesSettings } from "./settings";

const PLUGINS = "ENABLE_BUILT_IN_PLUGINS";

export function imageOf(flinkVersion: string, { image }: KubernetesSettings): string {
  if (image === undefined) return `flink:${flinkVersion}-java17`;
  const tagged = stockVersion(image);
  if (tagged !== undefined && !`${flinkVersion}.`.startsWith(`${tagged}.`)) {
    throw new UserError(`The image ${image} holds Flink ${tagged}, but the job is planned for ${flinkVersion}.`);
  }
  return image;
}

/** The version in the tag of the stock image or of a mirror of it: `1.20` or `1.20.3`. */
export function stockVersion(image: string): string | undefined {
  return /(?:^|\/)flink:(\d+\.\d+(?:\.\d+)?)(?:-scala_[\d.]+)?(?:-java\d+)?(?:@.+)?$/.exec(image)?.[1];
}

export function checkStore(storeUri: string, { image, podTemplate }: KubernetesSettings): void {
  if (storeUri.startsWith("file:")) {
    throw new UserError(
      `Pods cannot read artifacts from the folder ${storeUri}. Set 'artifacts' to an s3:// or hdfs:// URI.`,
    );
  }
  const isStock = podTemplate === undefined && (image === undefined || stockVersion(image) !== undefined);
  if (storeUri.startsWith("hdfs:") && isStock) {
    throw new UserError(
      `The stock Flink image has no Hadoop libraries to read ${storeUri} with. ` +
        "Add them through the target's 'image' or 'podTemplate', or keep the artifacts in S3.",
    );
  }
}

/** The stock image has the S3 file system, switched off. It exits if asked for a file name that it lacks. */
export function imageOptions(
  flinkVersion: string,
  uris: string[],
  settings: KubernetesSettings,
): Record<string, string> {
  const usesS3 = uris.some((uri) => /^s3a?:\/\//.test(uri));
  const fileIsKnown = stockVersion(imageOf(flinkVersion, settings)) === flinkVersion;
  if (!usesS3 || !fileIsKnown || JSON.stringify(settings.podTemplate ?? {}).includes(PLUGINS)) return {};
  const plugin = `flink-s3-fs-hadoop-${flinkVersion}.jar`;
  return { [`containerized.master.env.${PLUGINS}`]: plugin, [`containerized.taskmanager.env.${PLUGINS}`]: plugin };
}
