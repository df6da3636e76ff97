import assert from "node:assert/strict";
import path from "node:path";
import { findScripts } from "../../../provider/warehouse/folder";
import { folderWith } from "../../support/flinksql";

const emptyFiles = (...names: string[]) => folderWith(Object.fromEntries(names.map((name) => [name, ""])));

describe("a warehouse's folder", () => {
  it("gives each script the stack's resources file, else the common one", () => {
    const folder = emptyFiles(
      "a.sql",
      "a.resources.json",
      "a.prod.resources.json",
      "dws/b.SQL",
      ".#a.sql",
      "a.test.yaml",
    );
    const found = (stack: string) =>
      findScripts(folder, stack).map(({ name, resources }) => [name, resources && path.basename(resources)]);
    assert.deepEqual(found("dev"), [
      ["a", "a.resources.json"],
      ["b", undefined],
    ]);
    assert.deepEqual(found("prod"), [
      ["a", "a.prod.resources.json"],
      ["b", undefined],
    ]);
  });

  it("refuses two scripts of one name, an empty folder and a missing one", () => {
    assert.throws(
      () => findScripts(emptyFiles("x/a.sql", "y/a.sql")),
      /x\/a\.sql and .*y\/a\.sql would both be the job 'a'/,
    );
    assert.throws(() => findScripts(emptyFiles("notes.txt")), /There is no \.sql file in/);
    assert.throws(() => findScripts(path.join(emptyFiles(), "gone")), /Cannot read the folder .*gone/);
  });
});
