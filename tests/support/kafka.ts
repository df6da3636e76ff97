import { writeFileSync } from "node:fs";
import path from "node:path";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { resolveMaven } from "../../provider/jvm/maven";
import { javaProgram } from "../../provider/jvm/java";
import { outputOf, startServer, temporaryFolder } from "./processes";
import { eventually, freePort } from "./wait";

const BROKER = "org.apache.kafka:kafka_2.13:4.1.0";
const CLUSTER_ID = "ZmxpbmtzcWwtdGVzdHMtMQ";

export interface KafkaBroker {
  /** For `properties.bootstrap.servers`. */
  servers: string;
  createTopics(topics: string[], partitions?: number): Promise<void>;
  /** Sends each record as JSON, and returns when the broker has them all. */
  produce(topic: string, records: unknown[]): Promise<void>;
  stop(): Promise<void>;
}

/** A real Kafka: one process that is both broker and controller. */
export async function startKafka(): Promise<KafkaBroker> {
  const folder = temporaryFolder("kafka");
  const servers = `127.0.0.1:${await freePort()}`;
  const settings = path.join(folder, "server.properties");
  writeFileSync(settings, brokerSettings(servers, `127.0.0.1:${await freePort()}`, folder));

  const classPath = (await resolveMaven([BROKER], "Kafka")).join(path.delimiter);
  const java = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath];
  await outputOf(javaProgram(), [...java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings]);
  const server = startServer(javaProgram(), [...java, "kafka.Kafka", settings], { log: path.join(folder, "log") });

  const client = new Kafka({
    brokers: [servers],
    logLevel: logLevel.NOTHING,
    retry: { retries: 8, maxRetryTime: 2000 },
  });
  const admin = client.admin();
  // Idempotent, so that a retry on a busy machine does not send a record twice.
  const producer = client.producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    idempotent: true,
    maxInFlightRequests: 1,
  });
  await server.ready(async () => {
    await admin.connect();
    await producer.connect();
    return true;
  });

  return {
    servers,
    async createTopics(topics, numPartitions = 1) {
      await admin.createTopics({ topics: topics.map((topic) => ({ topic, numPartitions })), waitForLeaders: false });
      await eventually("the topics to have leaders", () => Promise.all(topics.map(admin.fetchTopicOffsets)));
    },
    async produce(topic, records) {
      await producer.send({ topic, messages: records.map((record) => ({ value: JSON.stringify(record) })) });
    },
    async stop() {
      await Promise.all([admin.disconnect(), producer.disconnect()]);
      await server.stop();
    },
  };
}

function brokerSettings(broker: string, controller: string, folder: string): string {
  return `
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://${broker},CONTROLLER://${controller}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@${controller}
log.dirs=${path.join(folder, "data")}
log.cleaner.enable=false
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
# Flink's exactly-once sink asks for an hour.
transaction.max.timeout.ms=3600000
`;
}
