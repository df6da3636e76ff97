// Why a deploy does not go ahead, as data. `engine/wording.ts` puts it into words.
import type { Choice } from "../verdicts/choices";
import type { StateComparison } from "../verdicts/compare";
import type { Action } from "./decide";
import type { Risk } from "./risks";

export interface NeedsApproval {
  code: "needs-approval";
  token: string;
  /** Best first. */
  choices: Choice[];
  risks: Risk[];
  comparison: StateComparison;
  /** What the deploy would do. */
  action: Action;
  /** An approval is set, for another change. */
  hasOtherApproval: boolean;
}

export type Refusal =
  | NeedsApproval
  /** It may need an approval as well. */
  | { code: "unpromoted"; release: string; also?: Refusal }
  | { code: "destroyed"; path: string }
  /** A run that no journal here knows has left state, or is live. */
  | { code: "unknown-state"; path: string }
  | { code: "unknown-copy"; jobKey: string; jobId: string; location: string }
  | { code: "being-adopted" }
  | { code: "adoption-suspended" }
  | { code: "adoption-not-running"; jobId: string; status: string; location: string }
  | { code: "adoption-other-sql"; jobId: string; missingNodes: string[] }
  | { code: "shared-key"; jobKey: string; holder: string }
  | { code: "other-owner"; jobKey: string; resource: string; stack: string; jobId?: string }
  | { code: "same-sink"; jobKey: string; twin: { resource: string; jobKey: string } };
