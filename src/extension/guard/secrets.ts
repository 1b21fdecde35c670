import { secretSpans, type Span } from './formats.ts';

export const REDACTED = '[REDACTED]';

/** A shorter value would be found all over ordinary text. */
const MIN_LENGTH = 4;
/** Every secret that is known by its shape has this many characters in a row. */
const LONG_WORD = /[!-~]{16}/;
const BINARY = new Set<unknown>(['image', 'audio', 'blob']);

/** Keeps secrets out of whatever is shown, stored or sent to the model. */
export class Secrets {
  private readonly known = new Set<string>();

  /** A value that the host has handed to a server, which may echo it in several spellings. */
  add(value: string): void {
    if (value.length < MIN_LENGTH) return;
    const base64 = Buffer.from(value).toString('base64').replace(/=+$/, '');
    for (const spelling of [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
      base64,
    ])
      this.known.add(spelling);
  }

  redact(text: string): string {
    const spans: Span[] = LONG_WORD.test(text) ? secretSpans(text) : [];
    for (const value of this.known) {
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
        spans.push([at, at + value.length]);
    }
    let [redacted, done] = ['', 0];
    for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
      if (start >= done) redacted += text.slice(done, start) + REDACTED;
      done = Math.max(done, end);
    }
    return redacted + text.slice(done);
  }

  /** Redacts every string in JSON data, except media and signatures. What has no secret keeps its identity. */
  redactAll<T>(value: T): T {
    if (typeof value === 'string') return this.redact(value) as T;
    if (typeof value !== 'object' || value === null) return value;
    const binary = 'type' in value && BINARY.has(value.type);
    const signed = 'type' in value && (value.type === 'thinking' || value.type === 'call');
    const entries = Object.entries<unknown>(value as Record<string, unknown>);
    const clean = entries.map(
      ([key, child]) =>
        [
          key,
          (signed && key === 'seal') || (binary && key === 'data') ? child : this.redactAll(child),
        ] as const,
    );
    if (clean.every(([, child], index) => child === entries[index]?.[1])) return value;
    return (
      Array.isArray(value) ? clean.map(([, child]) => child) : Object.fromEntries(clean)
    ) as T;
  }
}
