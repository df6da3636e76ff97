import assert from "node:assert/strict";
import fc from "fast-check";
import { contrast, inLines } from "../../../provider/plan/long-text";

describe("long text", () => {
  const columns = fc.array(fc.stringMatching(/^[a-c]{1,12},$/), { maxLength: 80, size: "max" });

  it("keeps an edit in view wherever it stands", () => {
    fc.assert(
      fc.property(columns, columns, (head, tail) => {
        const [was, now] = contrast([...head, ...tail].join(" "), [...head, "added,", ...tail].join(" "));
        assert.ok(now.includes("added,") && !was.includes("added") && now.length <= 120, now);
      }),
      { seed: 1 },
    );
  });

  it("is broken between columns and conditions, but not inside a call or a literal", () => {
    const lines = ["select (a,", `CONCAT(b, UPPER(c), 'x') AS ${"d".repeat(100)},`, "'e, f AND (g')", "AND h"];
    assert.deepEqual(inLines(lines.join(" ")).split("\n"), lines);
    assert.equal(inLines("select a, b"), "select a, b");
  });
});
