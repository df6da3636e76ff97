// Pulumi sends a plugin each secret in a wrapper, and stores as a secret only what comes back in one.
import { type Properties, SECRET_KEYS } from "../lifecycle";

const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

export function revealed(properties: Properties): Properties {
  return reveal(properties) as Properties;
}

export function concealed(properties: Properties): Properties {
  const wrap = (value: unknown): unknown => ({ [SIGNATURE_KEY]: SECRET_SIGNATURE, value });
  return Object.fromEntries(
    Object.entries(properties).map(([key, value]) => [key, SECRET_KEYS.includes(key) ? wrap(value) : value]),
  );
}

export function holdsSecret(value: unknown): boolean {
  return isWrapper(value) || (isContainer(value) && Object.values(value).some(holdsSecret));
}

function reveal(value: unknown): unknown {
  if (isWrapper(value)) return reveal(value.value);
  if (Array.isArray(value)) return value.map(reveal);
  if (!isContainer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, reveal(entry)]));
}

function isContainer(value: unknown): value is Properties {
  return typeof value === "object" && value !== null;
}

function isWrapper(value: unknown): value is { value: unknown } {
  return isContainer(value) && value[SIGNATURE_KEY] === SECRET_SIGNATURE;
}
