import { aggregateEdits } from "./aggregates";
import type { Edit } from "./edit";
import { joinEdits } from "./joins";
import { migrationEdits } from "./migrations";
import { rankEdits } from "./ranks";
import measured from "./state-edits.json";
import { structureEdits } from "./structure";
import { finishedEdits, tableEdits } from "./tables";
import { windowEdits } from "./windows";

const shownWrong = ["sum_a_to_b", "swap_group_keys", "tumble_10_20", "topn_desc_asc"];
const shownReset = ["add_agg", "max_par", "remove_insert"];

/** Where the measured outcome leaves room: state that is kept may still need approval, and lost state may be migrated. */
const refined: Record<string, Edit["expect"]> = {
  add_where: "asks",
  filter_const: "asks",
  proj_after: "asks",
  not_null: "kept",
  add_agg: "migrated",
  int_bigint: "migrated",
  join_add_col: "migrated",
  key_varchar_widen: "migrated",
  ttl_0_1h: "migrated",
  ttl_1h_0: "migrated",
};

export const edits: Edit[] = [
  ...measured.map((edit) => ({
    ...(edit as Edit),
    expect: refined[edit.name] ?? (edit.expect === "kept" ? "kept" : "lost"),
    silentlyWrong: shownWrong.includes(edit.name),
    reset: shownReset.includes(edit.name),
  })),
  ...aggregateEdits,
  ...windowEdits,
  ...joinEdits,
  ...rankEdits,
  ...structureEdits,
  ...tableEdits,
  ...finishedEdits,
  ...migrationEdits,
];
