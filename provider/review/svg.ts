import { graphlib, layout, type Edge, type GraphEdge, type Node } from "@dagrejs/dagre";
import stringWidth from "string-width";
import { oneLine, wrap } from "./columns";
import { COLOURS, markedTitle, type Arrow, type Box, type Drawing } from "./drawing";

// A monospaced font lets text be measured without a browser.
const FONT = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const FONT_SIZE = 12;
const COLUMN = 7.3;
const LINE = 16;
const HALO = 'stroke="#ffffff" stroke-width="6" paint-order="stroke"';
const PADDING = { x: 14, y: 8 };

export function drawSvg({ title, boxes, arrows }: Drawing): string {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 36, marginx: 16, marginy: 16 });
  // The layout keeps nodes in plain objects, so users' names are kept out of their keys.
  const names = new Map(boxes.map(({ id }, index) => [id, `n${index}`]));
  const edgeOf = ({ from, to }: Arrow, index: number): Edge => ({
    v: `${names.get(from)}`,
    w: `${names.get(to)}`,
    name: `e${index}`,
  });
  boxes.forEach((box, index) => graph.setNode(`n${index}`, sizeOf(linesOf(box).flat(), PADDING)));
  arrows.forEach((arrow, index) =>
    graph.setEdge(edgeOf(arrow, index), { ...sizeOf(labelOf(arrow), { x: 0, y: 0 }), labelpos: "c" }),
  );
  layout(graph);

  const [width, height] = [graph.graph().width, graph.graph().height].map((size) => Math.ceil(Math.max(size ?? 0, 1)));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ` +
      `role="img" font-family="${FONT}" font-size="${FONT_SIZE}" text-anchor="middle">`,
    `<title>${escape(title)}</title>`,
    `<defs>${[...new Set(arrows.map(({ change }) => change ?? "step"))].map(arrowHead).join("")}</defs>`,
    `<rect width="100%" height="100%" rx="6" fill="#ffffff"/>`,
    ...arrows.map((arrow, index) => drawArrow(arrow, graph.edge(edgeOf(arrow, index)))),
    ...boxes.map((box, index) => drawBox(box, graph.node(`n${index}`))),
    "</svg>",
  ].join("\n");
}

function linesOf(box: Box): [title: string[], details: string[]] {
  return [wrap(markedTitle(box), 44, 2), box.details.flatMap((detail) => wrap(detail, 44, 3))];
}

function labelOf({ label }: Arrow): string[] {
  return wrap(label ?? "", 30, 2);
}

function sizeOf(lines: string[], padding: typeof PADDING): { width: number; height: number } {
  const columns = Math.max(0, ...lines.map((line) => stringWidth(line)));
  return { width: Math.ceil(columns * COLUMN) + 2 * padding.x, height: lines.length * LINE + 2 * padding.y };
}

function drawBox(box: Box, { x, y, width, height }: Node): string {
  const { fill, stroke } = COLOURS[box.change ?? box.kind];
  const [title, details] = linesOf(box);
  const top = y - height / 2;
  return (
    `<g><title>${escape([box.title, ...box.details].join("; "))}</title>` +
    `<rect x="${round(x - width / 2)}" y="${round(top)}" width="${width}" height="${height}" ` +
    `rx="${box.kind === "table" ? 16 : 3}" fill="${fill}" stroke="${stroke}"${dashes(box)}/>` +
    drawLines(title, x, top + PADDING.y, `fill="${COLOURS.ink}" font-weight="bold"`) +
    drawLines(details, x, top + PADDING.y + title.length * LINE, `fill="${COLOURS.ink}"`) +
    "</g>"
  );
}

function drawArrow(arrow: Arrow, { points, x, y }: GraphEdge): string {
  const style = arrow.change ?? "step";
  const { stroke } = COLOURS[style];
  const label = labelOf(arrow);
  // Each inner point bends a curve that ends half way to the next one.
  const path = points.map((point, index) => {
    const next = points[index + 1];
    const here = `${round(point.x)},${round(point.y)}`;
    if (index === 0 || next === undefined) return `${index === 0 ? "M" : "L"}${here}`;
    return `Q${here} ${round((point.x + next.x) / 2)},${round((point.y + next.y) / 2)}`;
  });
  return (
    `<path d="${path.join(" ")}" fill="none" stroke="${stroke}"${dashes(arrow)} marker-end="url(#${style})"/>` +
    drawLines(label, Number(x), Number(y) - (label.length * LINE) / 2, `fill="${stroke}" ${HALO}`)
  );
}

function arrowHead(style: "step" | NonNullable<Arrow["change"]>): string {
  return (
    `<marker id="${style}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">` +
    `<path d="M0,0 L8,4 L0,8 z" fill="${COLOURS[style].stroke}"/></marker>`
  );
}

function drawLines(lines: string[], x: number, top: number, style: string): string {
  const baseline = (index: number): number => round(top + index * LINE + FONT_SIZE);
  return lines
    .map((line, index) => `<text x="${round(x)}" y="${baseline(index)}" ${style}>${escape(line)}</text>`)
    .join("");
}

function dashes({ change }: Box | Arrow): string {
  return change === "removed" ? ' stroke-dasharray="5 3"' : "";
}

function round(coordinate: number): number {
  return Math.round(coordinate * 10) / 10;
}

function escape(text: string): string {
  return oneLine(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
