package flinksql.restore;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/** Makes the entries of one new state from those of an old one. */
interface StateRewrite {
  StoredState source();

  StateMetaInfoSnapshot target();

  /**
   * Both keys stand after their namespace, where a map's key begins. False drops the entry, though
   * all of it has been read.
   */
  boolean rewrite(
      DataInputDeserializer key,
      DataInputDeserializer value,
      DataOutputSerializer newKey,
      DataOutputSerializer newValue)
      throws IOException;

  /** Whether entries hold counts of rows, and may come out under equal keys. */
  default boolean mergesCounts() {
    return false;
  }
}
