package flinksql.script;

/** What becomes of the statements that change an external catalog, and of {@code CALL}. */
public enum Mode {
  /** They take effect in an overlay, or are only resolved. */
  PREVIEW,
  /** They run. */
  APPLY,
  /** They are skipped, since they have run. */
  DEPLOYED
}
