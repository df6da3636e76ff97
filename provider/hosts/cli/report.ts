import { text } from "node:stream/consumers";
import { readSource } from "../../bundle/sources";
import { UserError } from "../../errors";
import { readPreview } from "./preview";
import { writeReport } from "../../review/report";
import type { Outcome } from "./outcome";

/** Fails if the preview did, so that a pipeline needs no `pipefail`. */
export async function run([file = "-"]: string[]): Promise<Outcome> {
  if (file === "-" && process.stdin.isTTY) throw new UserError("Run it as: pulumi preview --json | flinksql report");
  const preview = readPreview(file === "-" ? await text(process.stdin) : (await readSource(file)).text);
  return { ok: !preview.failed, json: preview, text: writeReport(preview) };
}
