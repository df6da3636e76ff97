import { AsyncLocalStorage } from "node:async_hooks";

type Listener = (line: string) => void;

const listeners = new AsyncLocalStorage<Listener>();

/** Shows the user a line now. Pulumi prints a dynamic provider's standard error under the stack. */
export function log(line: string): void {
  (listeners.getStore() ?? console.error)(line);
}

/** Puts a resource's name before each line that `work` logs. */
export function loggingAs<T>(name: string, work: () => T): T {
  const listener = listeners.getStore() ?? console.error;
  return listeners.run((line) => listener(`${name}: ${line}`), work);
}

/** Sends what `work` logs to `listener`, for hosts that have a better place for it than standard error. */
export function loggingTo<T>(listener: Listener, work: () => T): T {
  return listeners.run(listener, work);
}
