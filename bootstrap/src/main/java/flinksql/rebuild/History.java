package flinksql.rebuild;

import flinksql.job.CompiledJob;
import flinksql.plan.Operator;
import flinksql.restore.CarriedState;
import flinksql.submit.LaunchException;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.SortedSet;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

/**
 * Carries out the {@code HistoryRequest} of provider/planner/manifest.ts on a job with its uids.
 */
public final class History {
  private final CompiledJob job;
  private final JsonNode request;
  private final boolean dryRun;
  private final Sources sources;

  public History(CompiledJob job, JsonNode request, boolean dryRun) {
    this.job = job;
    this.request = request;
    this.dryRun = dryRun;
    sources = new Sources(job, request);
  }

  /**
   * {@code earlier} is that list of a shadow's manifest, and {@code compiler} plans an entry of it.
   * {@code restored} is null for a start without state.
   */
  public void apply(String restored, JsonNode earlier, Function<JsonNode, CompiledJob> compiler) {
    try {
      if (dryRun) {
        tendSlots();
      }
      // A JobManager that takes over runs this program again, when history has rightly moved on.
      if (dryRun && restored == null && request.has("sources")) {
        new HistoryCheck(job, request).require(sources);
      }
      if (!dryRun && restored == null && !job.graph().isBounded()) {
        Origins origins = new Origins(job);
        sources.all.forEach(
            (it, source) -> origins.note(it.streamNode().getTransformationUID(), source));
      }
      if (request.has("gates")) {
        carrySinks();
        addGates(restored, earlier, compiler);
      } else if (request.has("sources")) {
        sources.orderFiles();
      }
    } catch (IOException e) {
      throw new LaunchException("Cannot tell what the job has read: " + e.getMessage());
    }
  }

  private void tendSlots() {
    boolean isShadow = request.has("gates") && !request.path("open").asBoolean();
    if (!isShadow && !request.has("dropSlots") && !request.has("createSlots")) {
      return;
    }
    for (Source<?, ?, ?> source : sources.all.values()) {
      if (!CdcInternals.readsPostgres(source)) {
        continue;
      }
      try (Slots slots = new Slots(source)) {
        if (isShadow) {
          slots.requireStatistics();
        } else if (request.has("dropSlots")) {
          slots.dropAll(request.get("dropSlots").asText());
        } else {
          slots.createIfMissing();
        }
      } catch (SQLException e) {
        throw new LaunchException("PostgreSQL: " + job.script().maskMessage(e.getMessage()));
      }
    }
  }

  private void carrySinks() throws IOException {
    Map<String, String> oldUids = new HashMap<>();
    for (JsonNode carries : request.get("gates").findValues("carries")) {
      carries.fieldNames().forEachRemaining(id -> oldUids.put(id, carries.get(id).asText()));
    }
    if (oldUids.isEmpty() || dryRun || !request.path("open").asBoolean()) {
      return;
    }
    try {
      CarriedState.takeFrom(request.get("snapshot").asText(), oldUids, job);
    } catch (IOException e) {
      requireRecovery(e);
    }
  }

  /**
   * When a JobManager takes over, the snapshots may be gone, and Flink recovers the job as it was.
   */
  private void requireRecovery(IOException unreadable) throws IOException {
    Configuration options = (Configuration) job.script().environment().getConfiguration();
    if (dryRun || !HighAvailabilityMode.isHighAvailabilityModeActivated(options)) {
      throw unreadable;
    }
  }

  private void addGates(String restored, JsonNode earlier, Function<JsonNode, CompiledJob> compiler)
      throws IOException {
    boolean areOpen = request.path("open").asBoolean();
    Gates gates = new Gates(job, areOpen);
    for (JsonNode gate : request.get("gates")) {
      int node = gate.get("node").asInt();
      if (gate.has("cuts")) {
        Map<Integer, Cuts> cuts = new HashMap<>();
        JsonNode uids = gate.get("cuts");
        String folder = request.path("savepoints").asText();
        for (Iterator<String> nodes = uids.fieldNames(); nodes.hasNext(); ) {
          String source = nodes.next();
          String uid = uids.get(source).asText();
          Map<String, Long> origin = areOpen ? Map.of() : new Origins(job).of(uid);
          cuts.put(Integer.valueOf(source), new Cuts(folder, uid, origin));
        }
        gates.addCut(node, cuts);
      } else if (gate.has("endColumn")) {
        ZoneId zone =
            gate.path("isLocal").asBoolean()
                ? job.script().tableEnvironment().getConfig().getLocalTimeZone()
                : ZoneId.of("UTC");
        long cut = cutOf(gate, areOpen ? restored : null);
        gates.addBehindWindows(node, gate.get("endColumn").asText(), zone, cut);
      } else {
        gates.addKeyed(
            node,
            StreamSupport.stream(earlier.spliterator(), false)
                .anyMatch(each -> sinksOf(each).containsValue(node)));
      }
    }
    for (int i = 0; i < earlier.size(); i++) {
      CompiledJob older = compiler.apply(earlier.get(i));
      gates.addEarlier(older, sinksOf(earlier.get(i)), "earlier-" + i + "-");
      if (i == 0 && request.has("resumed") && !dryRun) {
        resume(older, earlier.get(i));
      }
    }
    if (!areOpen) {
      for (JsonNode node : request.path("muted")) {
        MutedAggregate.install(Gates.lastOf(job, node.asInt(), Operator::isKeyed).streamNode());
      }
      gates.makeShadow(sources);
    } else if (!dryRun && request.has("snapshot")) {
      CheckpointNumbers.goOnFrom(request.get("snapshot").asText(), job);
    }
  }

  private void resume(CompiledJob running, JsonNode manifest) throws IOException {
    try {
      Resumption.apply(job, running, manifest, request);
    } catch (IOException e) {
      requireRecovery(e);
    }
  }

  /**
   * The old job's watermark. At the switch, {@code shadow} is the state that the job goes on from.
   */
  private long cutOf(JsonNode gate, String shadow) throws IOException {
    try {
      return request.has("snapshot") ? readCut(gate, shadow) : Long.MIN_VALUE;
    } catch (IOException e) {
      requireRecovery(e);
      return WindowGate.UNKNOWN;
    }
  }

  private long readCut(JsonNode gate, String shadow) throws IOException {
    SortedSet<Long> old = oldState().watermarksOf(gate.get("oldUid").asText());
    if (shadow == null) {
      return old.first();
    }
    if (old.size() > 1) {
      throw new LaunchException("The old job's tasks stopped at different watermarks.");
    }
    Operator windows = Gates.lastOf(job, gate.get("node").asInt(), Operator::isKeyed);
    String uid = windows.streamNode().getTransformationUID();
    if (new SavedState(shadow, job.classLoader()).watermarksOf(uid).first() < old.first()) {
      throw new LaunchException(
          "The rebuild has not reached the old job's watermark, "
              + Instant.ofEpochMilli(old.first())
              + ".");
    }
    return old.first();
  }

  private SavedState oldState() throws IOException {
    return new SavedState(request.get("snapshot").asText(), job.classLoader());
  }

  private static Map<String, Integer> sinksOf(JsonNode earlier) {
    Map<String, Integer> sinks = new HashMap<>();
    JsonNode json = earlier.path("sinks");
    json.fieldNames().forEachRemaining(table -> sinks.put(table, json.get(table).asInt()));
    return sinks;
  }
}
