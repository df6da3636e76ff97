import { compiledJar } from "./compiled-jar";

const scalar = (name: string, members: string) =>
  `public class ${name} extends org.apache.flink.table.functions.ScalarFunction { ${members} }`;

const built = new Map<string, Promise<string>>();

function jarOf(name: string, members: string): Promise<string> {
  if (!built.has(name)) {
    built.set(
      name,
      compiledJar(`${name.toLowerCase()}.jar`, { [name]: scalar(name, members) }).then((jar) => jar.path),
    );
  }
  return built.get(name)!;
}

/** `Trim(text)`. */
export const trimJar = () => jarOf("Trim", "public String eval(String text) { return text.trim(); }");

/** `Shout(text)`. */
export const shoutJar = () => jarOf("Shout", "public String eval(String text) { return text.toUpperCase(); }");

/** `Passes(id)` is true. It throws, also as its task starts, while the job parameter `breaker` names a file that exists. */
export const passesJar = () =>
  jarOf(
    "Passes",
    `private transient java.io.File breaker;
     public void open(org.apache.flink.table.functions.FunctionContext context) {
       breaker = new java.io.File(context.getJobParameter("breaker", ""));
       eval(0L);
     }
     public boolean eval(Long id) {
       if (breaker.exists()) throw new IllegalStateException("the breaker is open");
       return true;
     }`,
  );

/** Declares `Passes`. */
export function passesHeader(breaker: string): string {
  return `SET 'pipeline.global-job-parameters' = 'breaker:${breaker}';\nCREATE TEMPORARY FUNCTION Passes AS 'Passes';\n`;
}
