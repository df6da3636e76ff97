import { plainUrl } from "../addresses";
import { isSource, type Connector } from "../connector";
import { naming } from "../judgements";
import { locatedBy } from "./unknown";

export const kinesis: Connector = {
  names: ["kinesis", "kinesis-legacy", "firehose"],
  datasets: locatedBy,
  rules: [
    naming(/^(stream|stream\.arn|delivery-stream|aws\.region)$/),
    { keys: /^aws\.endpoint$/, locates: true, plain: plainUrl, effect: "unverified" },
    { keys: /^(source\.init\.position|scan\.stream\.initpos)$/, when: isSource, effect: "start", fallback: "LATEST" },
    { keys: /^(source\.init\.|scan\.stream\.initpos-)/, when: isSource, effect: "start" },
  ],
  start: "the latest records",
  holdsPendingWrites: true,
};
