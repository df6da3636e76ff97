import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { packageFile } from "../../provider/folders";

import { packageSchema } from "../../tools/schema/package-schema";
import { resources } from "../../tools/schema/resources";

describe("schema.json", () => {
  it("is what the zod definitions give", () => {
    assert.equal(readFileSync(packageFile("schema.json"), "utf8"), packageSchema(), "Run 'npm run schema'.");
  });

  it("describes every argument and output, and has examples that are valid", () => {
    for (const { inputProperties, properties } of Object.values<any>(JSON.parse(packageSchema()).resources)) {
      const all = [...Object.entries<any>(inputProperties), ...Object.entries<any>(properties)];
      assert.deepEqual(
        all.filter(([, { description }]) => !description),
        [],
      );
    }
    for (const { inputs, example } of Object.values(resources)) inputs.parse(example);
  });

  it("gives a job the outputs that it has in TypeScript", () => {
    const declared = readFileSync(packageFile("sdk/sql-script.ts"), "utf8").match(/(?<=declare readonly )\w+/g);
    assert.deepEqual(Object.keys(resources.SqlScript.outputs.shape), declared);
  });
});
