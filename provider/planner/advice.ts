// The planner says what is missing. The table of connectors knows where to get it.
import { coordinatesOf, needsOf, type Need } from "../connectors";
import type { Finding } from "../finding";

export function withCoordinates(finding: Finding, flinkVersion: string): Finding {
  const { needs, complaint, remedy = "Add" } = lackIn(finding.message);
  const found = needs.map((need) => coordinatesOf(need, flinkVersion));
  if (found[0] === undefined) return finding;
  const jars = found.flatMap((coordinates) => coordinates ?? []).join(" and ");
  return { ...finding, message: `${complaint} ${remedy} ${jars}, or give "auto" as a dependency.` };
}

function lackIn(message: string): { needs: Need[]; complaint: string; remedy?: string } {
  const [complaint = "", kind, name = ""] =
    /^There is no (connector|catalog type|format) '([^']+)'\./.exec(message) ?? [];
  if (kind === "format") return { complaint, needs: needsOf({ format: name }) };
  if (name === "jdbc") {
    const dialect = "Add the module of your database, such as";
    return { complaint, needs: ["dialect postgresql", "driver postgresql"], remedy: dialect };
  }
  if (kind !== undefined) return { complaint, needs: needsOf({ connector: name }) };

  const hadoop = /^There is no class org[./]apache[./]hadoop[./](?!hive)\S+/.exec(message);
  if (hadoop !== null) return { complaint: hadoop[0], needs: ["library hadoop"] };
  const [, dialect] = /any jdbc factory that can handle url 'jdbc:(\w+):/.exec(message) ?? [];
  if (dialect !== undefined) return { complaint: `No jar has the dialect ${dialect}.`, needs: [`dialect ${dialect}`] };

  const [, twice] =
    /(?:Multiple factories for identifier|Multiple jdbc (?:dialect )?factories) '?([\w-]*)/.exec(message) ?? [];
  if (twice === undefined) return { complaint, needs: [] };
  const isJdbc = twice === "jdbc" || message.includes("Multiple jdbc");
  return {
    complaint: `Several jars have ${isJdbc ? "jdbc" : twice}.`,
    remedy: isJdbc ? "Keep only the module of your database, such as" : "Keep only one, such as",
    needs: isJdbc ? ["dialect postgresql"] : needsOf({ connector: twice, format: twice }),
  };
}
