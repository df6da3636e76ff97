package flinksql.restore;

import java.io.Serializable;
import org.apache.flink.table.runtime.keyselector.RowDataKeySelector;

/** Rows are filed under a unique key or, without one, each is a map key beside its count. */
final class RowFiling implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Null without one. */
  final RowDataKeySelector uniqueKey;

  /** The state's own key holds the unique key, so there is one row and no map. */
  final boolean isSingle;

  RowFiling(RowDataKeySelector uniqueKey, boolean isSingle) {
    this.uniqueKey = uniqueKey;
    this.isSingle = isSingle;
  }
}
