/** What a job needs to use a Paimon catalog on Flink 1.20. Paimon loads Hadoop's classes even for a local folder. */
export const PAIMON_DEPENDENCIES = [
  "maven:org.apache.paimon:paimon-flink-1.20:1.3.1",
  "maven:org.apache.hadoop:hadoop-client-api:3.4.1",
  "maven:org.apache.hadoop:hadoop-client-runtime:3.4.1",
];
