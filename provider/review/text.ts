import { oneLine } from "./columns";
import { markedTitle, MARKS, type Box, type Drawing } from "./drawing";

/** A column of the gutter: it runs down from a box until that box's last reader. */
type Lane = { box: string; readersLeft: number } | undefined;

/** One box to a row, inputs above their readers, joined by lines in a gutter as in `git log --graph`. */
export function drawText(drawing: Drawing): string {
  const inputs = new Map(drawing.boxes.map(({ id }) => [id, new Set<string>()]));
  for (const { from, to } of drawing.arrows) inputs.get(to)?.add(from);
  const readers = (id: string): number => [...inputs.values()].filter((each) => each.has(id)).length;

  const lanes: Lane[] = [];
  const rows: [gutter: string, text: string][] = [];
  for (const box of inputsFirst(drawing.boxes, inputs)) {
    rows.push([place(box, inputs.get(box.id) ?? new Set(), readers(box.id), lanes), markedTitle(box)]);
    const gutter = lanes.map((lane) => (lane ? "│" : " ")).join(" ");
    for (const detail of [...box.details, ...rewiring(box, drawing)]) rows.push([gutter, `    ${detail}`]);
  }
  return rows.map(([gutter, text]) => `${gutter.padEnd(lanes.length * 2)} ${oneLine(text)}`.trimEnd()).join("\n");
}

/** Gives the box a lane, ends the lanes that it is the last to read, and returns its row of the gutter. */
function place(box: Box, inputs: Set<string>, readers: number, lanes: Lane[]): string {
  const joined = lanes.flatMap((lane, at) => (lane && inputs.has(lane.box) ? [at] : []));
  for (const at of joined) if (lanes[at] && --lanes[at].readersLeft === 0) lanes[at] = undefined;
  const own = joined.find((at) => !lanes[at]) ?? [...lanes, undefined].indexOf(undefined);
  lanes[own] = readers === 0 ? undefined : { box: box.id, readersLeft: readers };

  const [left, right] = [Math.min(own, ...joined), Math.max(own, ...joined)];
  const cell = (lane: Lane, at: number): string => {
    if (at === own) return box.kind === "table" ? "○" : "●";
    if (joined.includes(at)) return (lane ? "├┼┤" : "╰┴╯").charAt(at === left ? 0 : at === right ? 2 : 1);
    return lane ? "│" : at > left && at < right ? "─" : " ";
  };
  return lanes.map((lane, at) => cell(lane, at) + (at >= left && at < right ? "─" : " ")).join("");
}

/** Lines cannot be coloured here, so arrows that came or went between boxes that stay are put in words. */
function rewiring(box: Box, { boxes, arrows }: Drawing): string[] {
  const stays = (each: Box | undefined): each is Box => each?.change === "changed" || (!!each && !each.change);
  return arrows.flatMap(({ from, to, change }) => {
    const input = to === box.id && change !== undefined ? boxes.find(({ id }) => id === from) : undefined;
    return change !== undefined && stays(box) && stays(input) ? [`${MARKS[change]} input from ${input.title}`] : [];
  });
}

/** Each output with all that feeds it, so that a chain stays together. */
function inputsFirst(boxes: Box[], inputs: Map<string, Set<string>>): Box[] {
  const waiting = new Map(boxes.map((box) => [box.id, box]));
  const ordered: Box[] = [];
  const visit = (id: string): void => {
    const box = waiting.get(id);
    if (box === undefined) return;
    waiting.delete(id);
    inputs.get(id)?.forEach(visit);
    ordered.push(box);
  };
  const read = new Set([...inputs.values()].flatMap((each) => [...each]));
  for (const { id } of [...boxes.filter((box) => !read.has(box.id)), ...boxes]) visit(id);
  return ordered;
}
