import { wrap } from "./columns";
import { COLOURS, markedTitle, type Box, type Drawing } from "./drawing";

export function drawMermaid({ boxes, arrows }: Drawing): string {
  const names = new Map(boxes.map(({ id }, index) => [id, `n${index}`]));
  const styles = new Set(boxes.map((box) => box.change ?? box.kind));
  return [
    "flowchart TD",
    // The labels are wrapped already.
    '  %%{init: {"flowchart": {"wrappingWidth": 420}}}%%',
    ...boxes.map((box, index) => `  n${index}${shape(box)}:::${box.change ?? box.kind}`),
    ...arrows.map(({ from, to, label, change }) => {
      const text = label ? `|"${wrap(label, 30, 2).map(escape).join("<br/>")}"|` : "";
      return `  ${names.get(from)} ${change === "removed" ? "-.->" : "-->"}${text} ${names.get(to)}`;
    }),
    ...arrows.flatMap(({ change }, index) => (change ? [`  linkStyle ${index} stroke:${COLOURS[change].stroke}`] : [])),
    ...[...styles].map((style) => {
      return `  classDef ${style} fill:${COLOURS[style].fill},stroke:${COLOURS[style].stroke},color:${COLOURS.ink}`;
    }),
  ].join("\n");
}

function shape(box: Box): string {
  const title = wrap(markedTitle(box), 40, 2).map((line) => `<b>${escape(line)}</b>`);
  const label = [...title, ...box.details.flatMap((detail) => wrap(detail, 44, 3)).map(escape)].join("<br/>");
  return box.kind === "table" ? `("${label}")` : `["${label}"]`;
}

/** Mermaid reads HTML, Markdown, icon names, formulas and its own directives in a label, so few signs are left bare. */
function escape(text: string): string {
  // It finds a formula's $$ even when that is escaped, but not across a space of no width.
  const parted = text.replace(/\$(?=\$)/g, "$&\u200b");
  // An underscore within a word is no emphasis.
  const signs = /[^\p{L}\p{N} ,.=()/'…_]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
  return parted.replace(signs, (sign) => `#${sign.codePointAt(0)};`);
}
