export const OLDEST_FLINK = "1.20.3";
export const NEWEST_FLINK = "2.3.0";

/** Those two, or the versions that `npm run test:versions` names. */
export const VERSIONS = process.env.FLINKSQL_TEST_VERSIONS?.split(",") ?? [OLDEST_FLINK, NEWEST_FLINK];
