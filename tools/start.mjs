import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, run } from "./commands.mjs";
import { localBackend, quickStartStack } from "./local-backend.mjs";
import { setUp } from "./set-up.mjs";

const rowsToShow = 10;
const patienceMs = 60_000;

const { pulumi, stateFolder } = await setUp();
const env = { ...process.env, ...localBackend(stateFolder) };
const onStack = ["--stack", quickStartStack, "--non-interactive"];

await forgetStoppedJob();
run(pulumi, ["stack", "select", "--create", ...onStack], { env });
run(pulumi, ["preview", "--diff", "--suppress-outputs", ...onStack], { env });
run(pulumi, ["up", "--yes", "--skip-preview", "--suppress-outputs", ...onStack], { env });
const { webUrl, outputFile } = JSON.parse(
  run(pulumi, ["stack", "output", "--json", ...onStack], { env, stdio: ["ignore", "pipe", "inherit"] }),
);

const rows = await firstRows(outputFile);
if (rows.length === 0) fail(`The job is deployed, but has written no row to ${outputFile}. Look at it in ${webUrl}.`);
console.log(`
The word count is running: ${webUrl}

Its first rows, from ${outputFile}:
${rows.map((row) => `  ${row}`).join("\n")}

Edit the SQL in examples/word-count, then run 'npm run pulumi -- preview --diff'. 'npm stop' tears it down.`);

/** A deploy asks what to do with a destroyed job's savepoint. The word count just starts afresh. */
async function forgetStoppedJob() {
  const { dataFolder } = await import("../dist/provider/folders.js");
  const { folderOf, Journal } = await import("../dist/provider/journal/journal.js");
  const { defaultStore, openStore } = await import("../dist/provider/stores/open.js");
  const [store, jobKey] = [openStore(defaultStore()), `word-count/${quickStartStack}/word-count`];
  if ((await Journal.open(store, jobKey)).state?.current?.phase !== "destroyed") return;
  rmSync(dataFolder("state", folderOf(jobKey)), { recursive: true, force: true });
  await store.remove(`jobs/${folderOf(jobKey)}`);
}

async function firstRows(file) {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const rows = existsSync(file)
      ? readFileSync(file, "utf8")
          .split("\n", rowsToShow + 1)
          .slice(0, -1)
      : [];
    if (rows.length === rowsToShow || Date.now() > deadline) return rows;
    await sleep(200);
  }
}
