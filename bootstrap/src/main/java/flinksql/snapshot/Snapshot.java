package flinksql.snapshot;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Refusal;
import flinksql.findings.SourceText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A catalog snapshot's file. Only its outline is read here; each entry is read when it is used. */
public final class Snapshot {
  private static final int REMEMBERED_FILES = 4;
  private static final Set<String> FIELDS =
      Set.of(
          "version",
          "snapshotId",
          "catalogName",
          "databaseName",
          "databases",
          "tables",
          "views",
          "udfs",
          "flinkVersion",
          "createdAt");

  /** Many jobs share one large file. */
  private static final Map<List<String>, Snapshot> RECENT =
      new LinkedHashMap<>(REMEMBERED_FILES, 1, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<List<String>, Snapshot> eldest) {
          return size() > REMEMBERED_FILES;
        }
      };

  private final LocatedJson json;
  private final List<Entry> entries = new ArrayList<>();

  private Snapshot(LocatedJson json) {
    this.json = json;
    LocatedJson version = json.get("version");
    if (!version.isAbsent() && version.number() != 1) {
      throw new Refusal(
          "unsupported-version",
          "Only version 1 of a catalog snapshot is known.",
          version.position());
    }
    json.get("tables").elements().forEach(each -> entries.add(new TableEntry(each)));
    json.get("views").elements().forEach(each -> entries.add(new ViewEntry(each)));
    json.get("udfs").elements().forEach(each -> entries.add(new FunctionEntry(each)));
  }

  public static synchronized Snapshot of(SourceText file) {
    return RECENT.computeIfAbsent(file.key(), key -> new Snapshot(LocatedJson.parse(file)));
  }

  LocatedJson json() {
    return json;
  }

  public List<Entry> entries() {
    return entries;
  }

  public void warnOfUnknownFields(Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
  }
}
