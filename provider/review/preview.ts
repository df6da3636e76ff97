// A whole preview, as a report shows it.
import type { Review } from "../engine/review";

export interface JobPreview {
  name: string;
  /** `record` is an update that starts and stops nothing. `unknown` is one that only the update can judge. */
  change: "deploy" | "record" | "unknown" | "delete" | "refused";
  review?: Review;
  /** What a refused job would do once approved, where the preview shows it. */
  unapproved?: Review;
  errors: string[];
}

export interface Preview {
  stack?: string;
  failed: boolean;
  jobs: JobPreview[];
  /** Those of no single job. */
  errors: string[];
  warnings: string[];
  catalogs: { name: string; changes: string[] }[];
}
