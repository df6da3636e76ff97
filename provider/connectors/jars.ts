// The jars of each connector, format and driver, by Flink's release line.
import type { Options } from "./table";

/** Such as `connector kafka`, `format avro`, `dialect mysql`, `driver mysql` or `library hadoop`. */
export type Need = `${"connector" | "format" | "dialect" | "driver" | "library"} ${string}`;

/** Coordinates for each line. `*` is every line. A jar serves later lines of its major version only if it ends in `+`. */
type Releases = Record<string, string[]>;

const flink = (artifact: string, versions: Record<string, string>): Releases =>
  Object.fromEntries(
    Object.entries(versions).map(([line, version]) => [line, [`org.apache.flink:${artifact}:${version}`]]),
  );

/** Released with Flink. The line's first release stands for all, so that a patch of Flink changes no jar. */
const ofFlink = (artifact: string): Releases => flink(artifact, { "*": "{line}.0" });

const kafka = flink("flink-connector-kafka", { "1.20": "3.4.0-1.20", "2.0+": "4.0.1-2.0", "2.2+": "5.0.0-2.2" });
const jdbc = (part: string): Releases =>
  flink(`flink-connector-jdbc-${part}`, { "1.20": "3.3.0-1.20", "2.0+": "4.0.0-2.0" });
const cdc = (database: string): Releases => flink(`flink-sql-connector-${database}-cdc`, { "1.20": "3.3.0" });

const jars: Record<Need, Releases> = {
  "connector kafka": kafka,
  "connector upsert-kafka": kafka,
  "connector jdbc": jdbc("core"),
  "connector mysql-cdc": cdc("mysql"),
  "connector postgres-cdc": cdc("postgres"),
  "connector sqlserver-cdc": cdc("sqlserver"),
  "connector mongodb-cdc": cdc("mongodb"),
  "connector paimon": {
    "1.20": ["org.apache.paimon:paimon-flink-1.20:1.3.1"],
  },
  "connector iceberg": {
    "1.20": ["org.apache.iceberg:iceberg-flink-runtime-1.20:1.9.2"],
    "2.0": ["org.apache.iceberg:iceberg-flink-runtime-2.0:1.10.0"],
  },
  "connector kinesis": flink("flink-sql-connector-aws-kinesis-streams", { "1.20": "5.0.0-1.20" }),
  "connector elasticsearch-7": flink("flink-sql-connector-elasticsearch7", {
    "1.20": "3.1.0-1.20",
    "2.0+": "4.0.0-2.0",
  }),
  "format avro": ofFlink("flink-sql-avro"),
  "format avro-confluent": ofFlink("flink-sql-avro-confluent-registry"),
  "format debezium-avro-confluent": ofFlink("flink-sql-avro-confluent-registry"),
  "format parquet": ofFlink("flink-sql-parquet"),
  "format orc": ofFlink("flink-sql-orc"),
  "format protobuf": ofFlink("flink-sql-protobuf"),
  "dialect mysql": jdbc("mysql"),
  "dialect postgresql": jdbc("postgres"),
  "dialect sqlserver": jdbc("sqlserver"),
  "dialect oracle": jdbc("oracle"),
  "driver mysql": { "*": ["com.mysql:mysql-connector-j:8.4.0"] },
  "driver postgresql": { "*": ["org.postgresql:postgresql:42.7.7"] },
  "driver sqlserver": { "*": ["com.microsoft.sqlserver:mssql-jdbc:12.8.1.jre11"] },
  "driver oracle": { "*": ["com.oracle.database.jdbc:ojdbc11:21.9.0.0"] },
  "library hadoop": {
    "*": ["org.apache.hadoop:hadoop-client-api:3.4.1", "org.apache.hadoop:hadoop-client-runtime:3.4.1"],
  },
};

/** As `dependencies` takes them. Absent if none is known for that Flink. */
export function coordinatesOf(need: Need, flinkVersion: string): string[] | undefined {
  const [major, minor] = flinkVersion.split(".");
  const fits = (line: string): boolean => {
    const [, ownMajor, ownMinor, orLater] = /^(\d+)\.(\d+)(\+)?$/.exec(line) ?? [];
    return line === "*" || (ownMajor === major && (orLater ? Number(ownMinor) <= Number(minor) : ownMinor === minor));
  };
  const [, coordinates] = Object.entries(jars[need] ?? {}).findLast(([line]) => fits(line)) ?? [];
  return coordinates?.map((coordinate) => `maven:${coordinate.replace("{line}", `${major}.${minor}`)}`);
}

/** What the options of a table or a catalog need beyond Flink, as far as it is known here. */
export function needsOf(options: Options): Need[] {
  const connector = options.connector ?? options.type?.replace(/-generic$/, "");
  const isLake = connector === "paimon" || connector === "iceberg";
  const formats = isLake ? [] : ["format", "key.format", "value.format"].flatMap((key) => options[key] ?? []);
  const url = options.url ?? options["base-url"] ?? options.uri;
  const dialect = /^jdbc:(\w+):/.exec(url ?? "")?.[1];
  // The jars must not depend on a secret's value.
  const dialects = dialect === undefined ? (connector === "jdbc" && url ? ["mysql", "postgresql"] : []) : [dialect];
  const needs: Need[] = [
    `connector ${connector}`,
    ...formats.map((name): Need => `format ${name}`),
    ...(connector === "jdbc" ? dialects.map((name): Need => `dialect ${name}`) : []),
    ...(connector === "jdbc" || isLake ? dialects.map((name): Need => `driver ${name}`) : []),
    ...(connector === "mysql-cdc" ? (["driver mysql"] as const) : []),
    ...(isLake || formats.some((name) => /^(parquet|orc)$/.test(name)) ? (["library hadoop"] as const) : []),
  ];
  return needs.filter((need) => need in jars);
}
