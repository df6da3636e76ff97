import { readSource } from "../../bundle/sources";
import { judgeChain, type Edit } from "../../engine/chain";
import type { Finding } from "../../finding";
import { openPlanner } from "../../planner";
import type { Options } from "./outcome";
import { bundleOf, distinct, obstacles } from "./requests";

export type { Edit };

/** Judges the last script as a deploy would, had the others been deployed first. Gives the errors of invalid ones. */
export async function judgeEdit(files: string[], options: Options): Promise<Edit | Finding[]> {
  const { oldCatalog: catalog = options.catalog, oldResources: resources = options.resources } = options;
  const bundles = [];
  for (const [index, file] of files.entries()) {
    const isLast = index === files.length - 1;
    bundles.push(await bundleOf(await readSource(file), isLast ? options : { ...options, catalog, resources }));
  }
  const edit = await judgeChain(openPlanner(options.flinkVersion), bundles);
  if (!Array.isArray(edit)) return edit;
  return distinct(edit.flatMap(({ bundle, findings }) => obstacles(findings, bundle.script.name)));
}
