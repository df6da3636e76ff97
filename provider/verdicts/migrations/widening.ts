const integers = ["TINYINT", "SMALLINT", "INT", "BIGINT"];

/** Whether the jar can turn stored values of one SQL type into the other. To NOT NULL, a stored null fails it. */
export function widens(was: string, now: string): boolean {
  const [from, to] = [withoutNotNull(was), withoutNotNull(now)];
  if (from === to) return true;
  if (integers.includes(from)) return integers.indexOf(to) > integers.indexOf(from);
  const [before, after] = [sizesOf(from), sizesOf(to)];
  if (before === undefined || before.name !== after?.name) return false;
  return after.scale >= before.scale && after.length - after.scale >= before.length - before.scale;
}

export function withoutNotNull(type: string): string {
  return type.replace(/ NOT NULL$/, "");
}

const unbounded: Record<string, string> = { STRING: "VARCHAR(2147483647)", BYTES: "VARBINARY(2147483647)" };

function sizesOf(type: string): { name: string; length: number; scale: number } | undefined {
  const [, name, length, scale = 0] =
    /^(DECIMAL|VARCHAR|VARBINARY)\((\d+)(?:, ?(\d+))?\)$/.exec(unbounded[type] ?? type) ?? [];
  return name === undefined ? undefined : { name, length: Number(length), scale: Number(scale) };
}
