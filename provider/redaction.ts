const MASK = "******";
// A shorter value would match ordinary words, and the gaps would give it away.
const SHORTEST_MASKED = 4;

/** Cleans text that comes from a cluster, where a connector may have put anything into an exception. */
export function masking(secrets: (string | null)[]): (text: string) => string {
  const spellings = secrets
    .flatMap((secret) =>
      secret !== null && secret.length >= SHORTEST_MASKED ? [secret, encodeURIComponent(secret)] : [],
    )
    .sort((a, b) => b.length - a.length);
  return (text) =>
    spellings
      .reduce((masked, secret) => masked.replaceAll(secret, MASK), text)
      .replace(/((?:password|pwd|secret|token)=)(?!\$\{)("[^"]*"|'[^']*'|[^\s&;,)\]]+)/gi, `$1${MASK}`)
      .replace(/(:\/\/[^\s/:@]+:)(?!\$\{)[^\s/@]+@/g, `$1${MASK}@`);
}
