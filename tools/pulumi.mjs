import { run } from "./commands.mjs";
import { localBackend } from "./local-backend.mjs";
import { setUp } from "./set-up.mjs";

const { pulumi, stateFolder } = await setUp();
run(pulumi, process.argv.slice(2), {
  cwd: process.env.INIT_CWD ?? process.cwd(),
  env: { ...localBackend(stateFolder), ...process.env },
});
