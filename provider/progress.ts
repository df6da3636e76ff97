import { AsyncLocalStorage } from "node:async_hooks";

type Listener = (line: string) => void;

const listeners = new AsyncLocalStorage<Listener>();

/** Shows the user a line now. Pulumi prints a dynamic provider's standard error under the stack. */
export function tell(line: string): void {
  (listeners.getStore() ?? console.error)(line);
}

/** Passes each line that `work` tells through `edit`. */
export function editingLines<T>(edit: (line: string) => string, work: () => T): T {
  const listener = listeners.getStore() ?? console.error;
  return listeners.run((line) => listener(edit(line)), work);
}

/** Sends what `work` tells to `listener`, for hosts that have a better place for it than standard error. */
export function tellingTo<T>(listener: Listener, work: () => T): T {
  return listeners.run(listener, work);
}
