import assert from "node:assert/strict";
import fc from "fast-check";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { alignColumns, wrap } from "../../../provider/review/columns";
import type { Box, Drawing } from "../../../provider/review/drawing";
import { code, codeBlock, table } from "../../../provider/review/markdown";
import { drawMermaid } from "../../../provider/review/mermaid";
import { drawSvg } from "../../../provider/review/svg";
import { drawText } from "../../../provider/review/text";

const box = (id: string, more: Partial<Box> = {}): Box => ({ id, kind: "step", title: id, details: [], ...more });

const join: Drawing = {
  title: "join",
  boxes: [
    box("orders", { kind: "table" }),
    box("users", { kind: "table" }),
    box("Join", { change: "changed", details: ["parallelism: 2 => 4"] }),
    box("Filter", { change: "removed" }),
    box("copy", { kind: "table" }),
  ],
  arrows: [
    { from: "orders", to: "Join", label: "hash" },
    { from: "users", to: "Join" },
    { from: "orders", to: "Filter", change: "removed" },
    { from: "Filter", to: "copy", change: "removed" },
    { from: "orders", to: "copy", change: "added" },
  ],
};

const awkward = fc
  .array(
    fc.oneof(
      fc.constantFrom('"', "<b>", "]", "`", "$$", "%%", "&lt;", "\n", "\0", "|", "订", "__proto__"),
      fc.string(),
    ),
  )
  .map((parts) => parts.join(""));
const titled = (text: string): Drawing => ({
  title: text,
  boxes: [box(text, { details: [text] }), box(`${text}2`)],
  arrows: [{ from: text, to: `${text}2`, label: text }],
});

describe("drawings", () => {
  it("joins and forks lanes in text", () => {
    assert.deepEqual(drawText(join).split("\n"), [
      "○    orders",
      "│ ○  users",
      "├─●  ~ Join",
      "│        parallelism: 2 => 4",
      "├─●  - Filter",
      "○─╯  copy",
      "         + input from orders",
    ]);
  });

  it("colours what changes in Mermaid", () => {
    const text = drawMermaid(join);
    assert.match(text, /^ {2}n2\["<b>#126; Join<\/b><br\/>parallelism#58; 2 =#62; 4"\]:::changed$/m);
    assert.match(text, /^ {2}n0 -\.-> n3$/m);
    assert.match(text, /^ {2}linkStyle 4 stroke:#1a7f37$/m);
    assert.match(text, /^ {2}classDef removed fill:#ffebe9/m);
  });

  it("puts each SVG box below its inputs and inside the picture", () => {
    const { svg } = new XMLParser({
      ignoreAttributes: false,
      attributeNamePrefix: "",
      parseAttributeValue: true,
    }).parse(drawSvg(join));
    const rectOf = (id: string) => svg.g[join.boxes.findIndex((each) => each.id === id)].rect;
    for (const { from, to } of join.arrows) assert.ok(rectOf(from).y + rectOf(from).height < rectOf(to).y);
    for (const { rect } of svg.g)
      assert.ok(rect.x >= 0 && rect.x + rect.width <= svg.width && rect.y + rect.height <= svg.height);
  });

  it("keeps any text as text", () => {
    const property = fc.property(awkward, (text) => {
      const svg = drawSvg(titled(text));
      assert.equal(XMLValidator.validate(svg), true);
      assert.doesNotMatch(svg, /<b>|\0|NaN/);
      for (const line of drawMermaid(titled(text)).split("\n").slice(2, 5)) {
        const bare = line.replace(/<\/?b>|<br\/>|#\d+;/g, "");
        assert.match(bare, /^ {2}n\d(\["[^"<>`$%&#|\]]*"\]:::step| -->(\|"[^"<>`$%&#|\]]*"\|)? n1)$/);
        assert.doesNotMatch(line, /#36;#36;/);
      }
      assert.equal(drawText(titled(text)).split("\n").length, 3);
    });
    fc.assert(property, { seed: 7 });
  });

  it("keeps text inside Markdown's code and cells", () => {
    assert.equal(code("a`b\n@c"), "`` a`b @c ``");
    assert.equal(codeBlock("text", ["```", "# x"]), "````text\n```\n# x\n````");
    assert.equal(table(["a"], [[code("x|y")]]), "| a |\n| --- |\n| `x\\|y` |");
  });

  it("counts a wide character as two columns", () => {
    assert.deepEqual(
      alignColumns([
        ["北京", "1"],
        ["Oslo!", "2"],
      ]),
      ["北京   1", "Oslo!  2"],
    );
    assert.deepEqual(wrap("北京北京北京北", 4, 2), ["北京", "北京…"]);
  });
});
