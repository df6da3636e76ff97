import { aggregateEdits } from "./aggregates";
import type { Edit } from "./edit";
import { joinEdits } from "./joins";
import { rankEdits } from "./ranks";
import measured from "./state-edits.json";
import { structureEdits } from "./structure";
import { windowEdits } from "./windows";

const shownWrong = ["sum_a_to_b", "swap_group_keys", "tumble_10_20", "topn_desc_asc"];
const shownReset = ["add_agg", "max_par", "remove_insert"];

export const edits: Edit[] = [
  ...measured.map((edit) => ({
    ...(edit as Edit),
    // Where either verdict would do, "kept" is one more for the differential test to prove.
    ...(edit.expect === "either" && { expect: edit.name === "not_null" ? ("kept" as const) : ("lost" as const) }),
    silentlyWrong: shownWrong.includes(edit.name),
    reset: shownReset.includes(edit.name),
  })),
  ...aggregateEdits,
  ...windowEdits,
  ...joinEdits,
  ...rankEdits,
  ...structureEdits,
];
