package flinksql.catalog;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.FileUtils;

/** Temporary warehouses, which take what a lake would write in a preview. */
public final class ScratchFolders implements AutoCloseable {
  private Path root;
  private int count;

  /** As a URI. */
  String next() {
    try {
      if (root == null) {
        root = Files.createTempDirectory("flinksql-preview-");
      }
      return "file:" + root.resolve(String.valueOf(++count));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** One that exists. */
  String nextMade() {
    String uri = next();
    try {
      Files.createDirectory(root.resolve(String.valueOf(count)));
      return uri;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean anyUsed() {
    return root != null;
  }

  @Override
  public void close() {
    if (root != null) {
      FileUtils.deleteDirectoryQuietly(root.toFile());
    }
  }
}
