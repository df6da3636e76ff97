/** The oldest and the newest Flink, or those that `npm run test:versions` names. */
export const VERSIONS = process.env.FLINKSQL_TEST_VERSIONS?.split(",") ?? ["1.20.3", "2.3.0"];
