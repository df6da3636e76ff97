package flinksql.restore;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.BooleanSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.DynamicCodeLoadingException;
import org.apache.flink.util.InstantiationUtil;

/**
 * Stands before the job's state backend, and hands it rewritten state to restore. The operators get
 * the real backend, so nothing is left of this one once they run.
 */
public final class MigratingBackend implements StateBackend {
  private static final long serialVersionUID = 1L;

  /** Followed by an operator's id. */
  private static final String MIGRATION_OPTION = "flinksql.migration.";

  private static final String REAL_BACKEND_OPTION = MIGRATION_OPTION + "backend";

  /** Flink names a task's operator like {@code KeyedProcessOperator_<id>_(1/3)}. */
  private static final Pattern OPERATOR_ID = Pattern.compile("_([0-9a-f]{32})_\\(\\d+/\\d+\\)");

  private final StateBackend real;
  private final Configuration options;

  private MigratingBackend(StateBackend real, Configuration options) {
    this.real = real;
    this.options = options;
  }

  /** What {@code state.backend.type} names in a job that migrates. */
  public static final class Factory implements StateBackendFactory<MigratingBackend> {
    @Override
    public MigratingBackend createFromConfig(ReadableConfig config, ClassLoader loader)
        throws IOException {
      Configuration options = new Configuration((Configuration) config);
      options.set(StateBackendOptions.STATE_BACKEND, options.getString(REAL_BACKEND_OPTION, null));
      try {
        return new MigratingBackend(
            StateBackendLoader.loadStateBackendFromConfig(options, loader, null), options);
      } catch (DynamicCodeLoadingException e) {
        throw new IOException(e);
      }
    }
  }

  static void install(StreamGraph graph, List<OperatorMigration> migrations) throws IOException {
    if (migrations.isEmpty()) {
      return;
    }
    Configuration options = graph.getJobConfiguration();
    options.setString(REAL_BACKEND_OPTION, options.get(StateBackendOptions.STATE_BACKEND));
    options.set(StateBackendOptions.STATE_BACKEND, Factory.class.getName());
    // A backend on the graph would go before the option.
    graph.setStateBackend(null);
    for (OperatorMigration migration : migrations) {
      options.setString(
          MIGRATION_OPTION + migration.stateId.toHexString(),
          Base64.getEncoder()
              .encodeToString(InstantiationUtil.serializeObjectAndCompress(migration)));
    }
  }

  @Override
  public <K> CheckpointableKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> task) throws Exception {
    OperatorMigration migration = migrationOf(task);
    if (migration == null) {
      return real.createKeyedStateBackend(task);
    }
    Collection<KeyedStateHandle> handles;
    try {
      handles = migrated(migration, task);
    } catch (Misfit misfit) {
      throw misfit.failingJob(migration);
    }
    CheckpointableKeyedStateBackend<K> backend =
        real.createKeyedStateBackend(
            new KeyedStateBackendParametersImpl<>(task).setStateHandles(handles));
    backend.getOrCreateKeyedState(
        VoidNamespaceSerializer.INSTANCE,
        new ValueStateDescriptor<>(migration.marker, BooleanSerializer.INSTANCE));
    return backend;
  }

  /** State that bears the marker was written by this job, after a rewrite. */
  private static Collection<KeyedStateHandle> migrated(
      OperatorMigration migration, KeyedStateBackendParameters<?> task) throws IOException {
    List<KeyedStateHandle> handles =
        task.getStateHandles().stream().filter(Objects::nonNull).collect(Collectors.toList());
    if (handles.isEmpty()) {
      return handles;
    }
    ClassLoader loader = loaderOf(task);
    StateHeader first = new StateHeader(handles.get(0), loader);
    if (first.hasState(migration.marker)) {
      return handles;
    }
    long time = task.getTtlTimeProvider().currentTimestamp();
    if (new HandleRewrite(migration, first, time).movesKeys()) {
      handles = new Savepoint(migration.savepoint, loader).keyedStateOf(migration.stateId);
    }
    List<KeyedStateHandle> rewritten = new ArrayList<>();
    for (KeyedStateHandle handle : handles) {
      rewritten.add(
          new RewrittenState(migration, new StateHeader(handle, loader), task, time).asHandle());
    }
    return rewritten;
  }

  /** Null for an operator whose state goes on as it is. */
  private OperatorMigration migrationOf(KeyedStateBackendParameters<?> task) throws Exception {
    Matcher id = OPERATOR_ID.matcher(task.getOperatorIdentifier());
    if (!id.find()) {
      throw new IllegalStateException("No operator's id is in " + task.getOperatorIdentifier());
    }
    String encoded = options.getString(MIGRATION_OPTION + id.group(1), null);
    return encoded == null
        ? null
        : InstantiationUtil.decompressAndDeserializeObject(
            Base64.getDecoder().decode(encoded), loaderOf(task));
  }

  private static ClassLoader loaderOf(KeyedStateBackendParameters<?> task) {
    return task.getEnv().getUserCodeClassLoader().asClassLoader();
  }

  @Override
  public <K> AsyncKeyedStateBackend createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> task) throws Exception {
    OperatorMigration migration = migrationOf(task);
    if (migration != null) {
      throw new Misfit("it is asynchronous state").failingJob(migration);
    }
    return real.createAsyncKeyedStateBackend(task);
  }

  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return real.supportsAsyncKeyedStateBackend();
  }

  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters task)
      throws Exception {
    return real.createOperatorStateBackend(task);
  }

  @Override
  public String getName() {
    return real.getName();
  }

  @Override
  public boolean useManagedMemory() {
    return real.useManagedMemory();
  }

  @Override
  public boolean supportsNoClaimRestoreMode() {
    return real.supportsNoClaimRestoreMode();
  }

  @Override
  public boolean supportsSavepointFormat(SavepointFormatType format) {
    return real.supportsSavepointFormat(format);
  }
}
