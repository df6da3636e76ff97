package flinksql.script;

import flinksql.findings.Finding;
import flinksql.findings.Position;
import flinksql.findings.SourceText;
import flinksql.snapshot.Entry;
import flinksql.snapshot.Snapshot;
import flinksql.sql.Token;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A catalog that is given as DDL, turned into the snapshot that it stands for. */
final class DdlCatalog {
  /** Many jobs share one file. */
  private static DdlCatalog last;

  private static List<Object> lastInputs;

  /** Its places are those of the DDL. */
  final SourceText snapshot;

  /** Why some entries are left out: they need a jar that this job does not have. */
  final List<Finding> leftOut;

  DdlCatalog(SourceText ddl, String json, List<Statement> origins, List<Finding> leftOut) {
    this.leftOut = leftOut;
    SourceText plain = new SourceText(ddl.name(), json);
    List<Entry> entries = Snapshot.of(plain).entries();
    TreeMap<Integer, Statement> byLine = new TreeMap<>();
    for (int i = 0; i < entries.size(); i++) {
      byLine.put(entries.get(i).position().line(), origins.get(i));
    }
    snapshot =
        plain.madeFrom(
            ddl,
            offset -> {
              Map.Entry<Integer, Statement> origin =
                  byLine.floorEntry(plain.position(offset).line());
              return origin == null ? ddl.position(0) : placeOf(json, offset, origin.getValue());
            });
  }

  /** A deployment keeps the name, and holds the part of the snapshot that it uses. */
  static boolean is(SourceText file) {
    return file.name().toLowerCase(Locale.ROOT).endsWith(".sql")
        && !file.text().stripLeading().startsWith("{");
  }

  static synchronized DdlCatalog of(JobRequest request, ClassLoader loader) {
    List<Object> inputs = List.of(request.catalog().key(), request.variables(), loader);
    if (!inputs.equals(lastInputs)) {
      last = SnapshotExport.ofCatalog(request, loader);
      lastInputs = inputs;
    }
    return last;
  }

  /** Where the statement has the name or the text that the snapshot has at this offset. */
  private static Position placeOf(String json, int offset, Statement statement) {
    int start = json.lastIndexOf('"', offset) + 1;
    String text = json.substring(start, Math.max(start, json.indexOf('"', start)));
    for (Token token : statement.tokens()) {
      if (token.value().equals(text)) {
        return statement.sql.position(token);
      }
    }
    return statement.subjectPosition();
  }
}
