import { run } from "./commands.mjs";
import { installPackages } from "./set-up.mjs";

installPackages();
run("npx", ["eslint", "."]);
run("npx", ["prettier", "--check", "."]);
run("mvn", ["--batch-mode", "--quiet", "--file", "bootstrap/pom.xml", "spotless:check"]);
