package flinksql.plan;

import flinksql.reflection.FlinkInternals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import org.apache.flink.util.FileUtils;

/**
 * Flink makes a staging folder in each file sink of a batch job as it plans it. For a job that will
 * not run, this points those sinks at a temporary folder, and removes that again.
 */
public final class ScratchOutput implements AutoCloseable {
  private Path folder;

  public void redirect(OptimizedPlan plan, Collection<PlanNode> except) {
    for (PlanNode node : plan.nodes()) {
      if (plan.isBatch() && node.isSink() && !node.isLegacy() && !except.contains(node)) {
        FlinkInternals.redirectFileSink(node.execNode, this::folder);
      }
    }
  }

  private Path folder() {
    try {
      folder = folder != null ? folder : Files.createTempDirectory("flinksql-");
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (folder != null) {
      FileUtils.deleteDirectoryQuietly(folder.toFile());
    }
  }
}
