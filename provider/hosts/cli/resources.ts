import { openPlanner } from "../../planner";
import { jsonFile, type Options, type Outcome } from "./outcome";
import { requestFor } from "./requests";

export async function run([file = ""]: string[], options: Options): Promise<Outcome> {
  return jsonFile(await openPlanner(options.flinkVersion).ask("resourcesTemplate", await requestFor(file, options)));
}
