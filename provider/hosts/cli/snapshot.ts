import { readSource } from "../../bundle/sources";
import { openPlanner } from "../../planner";
import { jsonFile, type Options, type Outcome } from "./outcome";
import { requestFor } from "./requests";

export async function run([file = ""]: string[], options: Options): Promise<Outcome> {
  const request = await requestFor(await readSource(file), options);
  return jsonFile(await openPlanner(options.flinkVersion).ask("snapshot", request));
}
