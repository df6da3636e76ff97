import { messageOf } from "../../errors";
import type { HadoopConfiguration } from "../../hadoop/configuration";
import { requireSuccess } from "../../hadoop/service";
import { log } from "../../progress";
import { parseRemoteAddress } from "../../stores/address";
import { webHdfs } from "../../stores/hdfs";
import type { Application } from "./resource-manager";
import { APPLICATION_ID, type YarnSettings } from "./settings";

/** Removes what was shipped for an application that crashed or was killed. It holds the keytab and the secrets. */
export async function removeShippedFiles(
  { id, user }: Application,
  stagingDirectory: string | undefined,
  hadoop: HadoopConfiguration,
  settings: YarnSettings,
): Promise<void> {
  const root = stagingDirectory ?? `/user/${user.replace(/[/@].*/, "")}`;
  const folder = `${root.startsWith("/") ? "hdfs://" : ""}${root}/.flink/${id}`;
  if (!folder.startsWith("hdfs:") || !APPLICATION_ID.test(id)) return;
  try {
    const { authority, folders } = parseRemoteAddress(folder);
    const path = `/webhdfs/v1/${folders.map(encodeURIComponent).join("/")}`;
    const query = { op: "DELETE", recursive: "true" };
    requireSuccess(await webHdfs(hadoop.nameNodeUrls(authority), settings).call({ method: "DELETE", path, query }));
  } catch (error) {
    log(`Could not remove ${folder}, which ${id} no longer needs: ${messageOf(error)}`);
  }
}
