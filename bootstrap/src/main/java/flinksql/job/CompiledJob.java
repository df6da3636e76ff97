package flinksql.job;

import flinksql.plan.Operator;
import flinksql.plan.OperatorGraph;
import flinksql.plan.OptimizedPlan;
import flinksql.plan.PlanDescription;
import flinksql.plan.ScratchOutput;
import flinksql.plan.TemporaryOptions;
import flinksql.reflection.FlinkInternals;
import flinksql.resources.ResourcesFile;
import flinksql.resources.Sizing;
import flinksql.script.JobRequest;
import flinksql.script.LoadedScript;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.table.api.config.ExecutionConfigOptions;

/** A script that has been planned and sized, and that Flink could run. */
public final class CompiledJob {
  private final LoadedScript script;
  private final ResourcesFile resources;
  private final OperatorGraph graph;
  private final Sizing sizing;
  private PlanDescription description;

  private CompiledJob(
      LoadedScript script, ResourcesFile resources, Map<String, String> bindings, boolean willRun) {
    this.script = script;
    this.resources = resources;
    FlinkInternals.useClassLoader(script.environment(), classLoader());
    if (resources.defaultParallelism() != null) {
      parallelismOptions(resources.defaultParallelism())
          .forEach(script.tableEnvironment().getConfig()::set);
    }
    script
        .environment()
        .configure(script.tableEnvironment().getConfig().getConfiguration(), classLoader());
    // The uids of a compiled plan tell each operator's part in its node.
    try (TemporaryOptions withUids =
            new TemporaryOptions(
                script, Map.of(ExecutionConfigOptions.TABLE_EXEC_UID_GENERATION.key(), "ALWAYS"));
        ScratchOutput scratch = new ScratchOutput()) {
      OptimizedPlan plan = new OptimizedPlan(script);
      if (!willRun) {
        scratch.redirect(plan);
      }
      graph = new OperatorGraph(plan);
    }
    sizing = new Sizing(graph, resources, bindings, script.findings());
  }

  /** A job to submit. Empty if the script's findings hold an error, then or now. */
  public static Optional<CompiledJob> compile(LoadedScript script, JobRequest request) {
    return compile(script, request, true);
  }

  /** Likewise, but a job only to look at, for which nothing is prepared where it writes. */
  public static Optional<CompiledJob> preview(LoadedScript script, JobRequest request) {
    return compile(script, request, false);
  }

  private static Optional<CompiledJob> compile(
      LoadedScript script, JobRequest request, boolean willRun) {
    ResourcesFile resources = new ResourcesFile(request.resources(), script.findings());
    if (script.findings().hasErrors() || script.awaitsSecrets()) {
      return Optional.empty();
    }
    if (script.writes().isEmpty()) {
      script
          .findings()
          .error(
              "no-insert",
              "The script has no INSERT, so there is no job to run.",
              request.script().position(0));
      return Optional.empty();
    }
    return reporting(
        script, () -> new CompiledJob(script, resources, request.resourceBindings(), willRun));
  }

  public static Map<String, String> parallelismOptions(int parallelism) {
    return Map.of(
        CoreOptions.DEFAULT_PARALLELISM.key(), String.valueOf(parallelism),
        ExecutionConfigOptions.TABLE_EXEC_RESOURCE_DEFAULT_PARALLELISM.key(),
            String.valueOf(parallelism));
  }

  /** Takes the last step before a cluster, which compiles the generated code and serializes it. */
  public boolean buildsJobGraph() {
    return reporting(script, () -> graph.streamGraph().getJobGraph(classLoader(), null))
        .isPresent();
  }

  /** Gives each operator a uid; null leaves Flink to derive one. */
  public void assignUids(Function<Operator, String> uids) {
    graph.operators().forEach(operator -> graph.setUid(operator, uids.apply(operator)));
  }

  public LoadedScript script() {
    return script;
  }

  public ResourcesFile resources() {
    return resources;
  }

  public OperatorGraph graph() {
    return graph;
  }

  public Sizing sizing() {
    return sizing;
  }

  public PlanDescription description() {
    if (description == null) {
      description = new PlanDescription(graph);
    }
    return description;
  }

  public ClassLoader classLoader() {
    return FlinkInternals.userClassLoader(script.tableEnvironment().getPlanner());
  }

  private static <T> Optional<T> reporting(LoadedScript script, Supplier<T> step) {
    try {
      T result = step.get();
      return script.findings().hasErrors() ? Optional.empty() : Optional.of(result);
    } catch (Exception | AssertionError | LinkageError | StackOverflowError failure) {
      // Calcite rejects some queries with an assertion, and Scala throws checked exceptions unseen.
      script.report(failure);
      return Optional.empty();
    }
  }
}
