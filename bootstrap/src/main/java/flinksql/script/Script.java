package flinksql.script;

import flinksql.findings.Refusal;
import flinksql.findings.SourceText;
import flinksql.options.JobOptions;
import flinksql.options.Setting;
import flinksql.sql.Canonical;
import flinksql.sql.OptionPair;
import flinksql.sql.Splitter;
import flinksql.sql.SqlText;
import flinksql.sql.Token;
import flinksql.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A script read to its end without Flink, which must know the runtime mode before it starts. */
final class Script {
  final List<Statement> statements = new ArrayList<>();
  final JobOptions options;
  private final Session session;
  private final SourceText source;
  private final StringBuilder logic = new StringBuilder();
  private Map<String, String> inForce;
  private boolean afterWrite;

  Script(Session session) {
    this.session = session;
    this.source = session.request.script();
    this.options =
        new JobOptions(
            session.request.defaults(),
            session.request.config(),
            session.secrets,
            session.redaction,
            session.findings);
    inForce = options.resolved();
    Splitter.statementsOf(source, session.findings).forEach(this::read);
    if (!session.request.launcher()) {
      options.refuseOptionsOfDeploy();
    }
  }

  private void read(Splitter.Part part) {
    Tokens written = part.tokens;
    try {
      if (Setting.isOne(written)) {
        readSetting(written);
      } else {
        readStatement(written, part.group);
      }
    } catch (Refusal refusal) {
      refusal.findings().forEach(session.findings::add);
      statements.add(new Statement(written, part.group, null, inForce));
    }
  }

  private void readSetting(Tokens written) {
    options.apply(new Setting(written, source, session.variables), afterWrite);
    inForce = options.resolved();
    String key = written.get(1).value();
    if (key.startsWith("table.") && !key.startsWith("table.exec.resource.")) {
      logic.append(key).append('=').append(written.get(3).value()).append(';');
    }
  }

  private void readStatement(Tokens written, Token group) {
    SqlText sql = session.variables.inSql(written, source::position);
    OptionPair.allIn(sql.tokens())
        .forEach(pair -> session.redaction.notice(pair.key().value(), pair.value().value()));
    Statement statement = new Statement(written, group, sql, inForce);
    statements.add(statement);
    afterWrite |= statement.subject.is("INSERT") || statement.createsTableFromQuery();
    logic.append(Canonical.withoutOptions(written)).append(';');
  }

  /** What the statements say, apart from connections, variables' values and sizing. */
  String logic() {
    return logic.toString();
  }
}
