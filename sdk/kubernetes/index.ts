export * from "./operator";
export * from "./session-cluster";
