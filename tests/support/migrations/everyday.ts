// Rows and oracles for the listed edits that are to be migrated.
import type { InputFile } from "../differential/bench";
import { inputOf } from "../differential/rows";
import { swap } from "../edits/edit";
import everyday from "../edits/everyday-edits.json";
import unsafe from "../edits/unsafe-edits.json";

const perPart = 12;
const timeOf = (second: number) => new Date(second * 1000).toISOString().slice(0, 19).replace("T", " ");
const indexes = (part: number) => Array.from({ length: perPart }, (_, index) => part * perPart + index);

/** Rows arrive a second apart, so those after the deploy are known by their time. */
const since = (column: string, time = "ts") => `CASE WHEN ${time} >= TIMESTAMP '${timeOf(perPart)}' THEN ${column} END`;

const eventOf = (index: number) => ({
  event_id: `e${index < perPart ? index % 5 : index % 7}`,
  user_id: index,
  kind: "buy",
  country: ["de", "fr", "jp"][index % 3],
  device: `d${index}`,
  qty: 5 - index,
  amount: 100.25 - index,
  fee: 0.1,
  ts: timeOf(index),
});

const paymentOf = (index: number) => ({
  event_id: `e${index % 6}`,
  channel: `c${index}`,
  bank: `b${index}`,
  ts: timeOf(index),
});

/** Debezium's inserts, updates and deletes of five rows. */
function changes(rowOf: (index: number, id: number) => object, part: number): object[] {
  const current = new Map<number, object>();
  const all = [0, 1].flatMap(indexes).map((index) => {
    const id = index % 5;
    const [before = null, after] = [current.get(id), rowOf(index, id)];
    if (before !== null && index % 8 === 7) return (current.delete(id), { op: "d", before, after: null });
    current.set(id, after);
    return { op: before === null ? "c" : "u", before, after };
  });
  return indexes(part).map((index) => all[index]!);
}

function filesOf(part: number): InputFile[] {
  const rows = {
    events: indexes(part).map(eventOf),
    payments: indexes(part).map(paymentOf),
    orders: changes((index, id) => ({ id, customer_id: (id + index) % 6, status: `s${index}` }), part),
    customers: changes((index, id) => ({ id, name: `n${index}`, ts: timeOf(index) }), part),
  };
  return Object.entries(rows).map(([folder, list]) => ({
    folder,
    name: `part${part}`,
    lines: list.map((row) => JSON.stringify(row)),
  }));
}

export const everydayInput: [InputFile[], InputFile[]] = [
  [...filesOf(0), ...inputOf("before")],
  [...filesOf(1), ...inputOf("after")],
];

/** By the edit's name: what counts from the deploy, and the same with its past blanked out. */
const fromDeploy: Record<string, [string, string]> = {
  "column: add through latest-row deduplication": ["kind, device FROM", `kind, ${since("device")} FROM`],
  "column: add through an interval join": ["p.bank", since("p.bank", "p.ts")],
  "metric: add to running totals": ["MAX(amount)", `MAX(${since("amount")})`],
  "metric: add to a tumbling window": ["SUM(amount)", `SUM(${since("amount")})`],
};

const listed = [
  ...everyday.filter(({ right }) => right === "migrate"),
  ...unsafe.filter(({ name }) => name.startsWith("sink-type")),
];

export const everydayMigrations = listed.map(({ name, ...edit }) => {
  const [before, after] = [edit.before, edit.after].map((sql) => sql.replaceAll("'10s'", "'100ms'")) as [
    string,
    string,
  ];
  const blanked = fromDeploy[name];
  return { name, before, after, oracle: blanked ? swap(after, ...blanked) : after, isExact: blanked === undefined };
});
