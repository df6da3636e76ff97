package flinksql.probe;

import java.io.IOException;
import java.util.List;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;

/** A source needs its path. A sink makes its own. */
final class FileProbe {
  private FileProbe() {}

  static Outcome of(String location, boolean isSink) {
    if (isSink) {
      return Outcome.unchecked("Only a write would show whether the folder can be written.");
    }
    Path path = new Path(location);
    try {
      return path.getFileSystem().exists(path)
          ? Outcome.of(List.of())
          : Outcome.misfit("There is nothing at " + location + ".");
    } catch (UnsupportedFileSystemSchemeException e) {
      return Outcome.unchecked("The planner has no file system for " + location + ".");
    } catch (IOException e) {
      return Outcome.unreachable(String.valueOf(e.getMessage()));
    }
  }
}
