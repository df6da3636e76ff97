import { writeFileSync } from "node:fs";
import path from "node:path";
import { packageSchema } from "./package-schema";

writeFileSync(path.join(__dirname, "..", "..", "schema.json"), packageSchema());
