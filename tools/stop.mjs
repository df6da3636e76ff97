import { run } from "./commands.mjs";
import { localBackend, quickStartStack } from "./local-backend.mjs";
import { setUp } from "./set-up.mjs";

const { pulumi, stateFolder } = await setUp();
const env = { ...process.env, ...localBackend(stateFolder) };

const stacks = JSON.parse(run(pulumi, ["stack", "ls", "--json"], { env, stdio: ["ignore", "pipe", "inherit"] }));
if (stacks.some((stack) => stack.name === quickStartStack)) {
  const quietly = ["--yes", "--skip-preview", "--suppress-outputs", "--non-interactive"];
  run(pulumi, ["destroy", ...quietly, "--stack", quickStartStack], { env });
} else {
  console.log("Nothing to stop: 'npm start' has deployed nothing.");
}
