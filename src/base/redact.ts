// Applies a text redaction to JSON and to base64. A value that holds no secret is returned as the
// same object, and not as a copy.
import { isUtf8 } from 'node:buffer';
import { isJsonObject } from './json.ts';

export const REDACTED = '[REDACTED]';

/**
 * No secret is taken to be longer than this. Code that cuts a text reads this far past the cut, so
 * that a secret which spans the cut is still found.
 */
export const MAX_SECRET_LENGTH = 12_000;

export type Redact = (text: string) => string;

/** Redacts the first `length` characters of a text. It ends early where a secret spans the cut. */
export function redactStart(text: string, length: number, redact: Redact): string {
  const start = redact(text.slice(0, length));
  if (text.length <= length) return start;
  const further = redact(text.slice(0, length + MAX_SECRET_LENGTH));
  let agreed = 0;
  while (agreed < start.length && start[agreed] === further[agreed]) agreed++;
  return start.slice(0, agreed);
}

/** The keys under which MCP carries bytes. */
const BASE64_KEYS = ['data', 'blob'];

/** Redacts every string and key, whatever shape the data claims to have. */
export function redactJson<T>(value: T, redact: Redact): T {
  if (typeof value === 'string') return redact(value) as T;
  return mapEntries(value, (key, child) => [
    redact(key),
    BASE64_KEYS.includes(key) && typeof child === 'string' && /^[A-Za-z\d+/]+=*$/.test(child)
      ? redactEncoded(redact(child), redact)
      : redactJson(child, redact),
  ]);
}

/** Redacts a field that has to stay base64, even if it held a secret as plain text. */
export function redactBase64(data: string, redact: Redact): string {
  const plain = redact(data);
  return plain === data ? redactEncoded(data, redact) : Buffer.from(plain).toString('base64');
}

export function redactEncoded(data: string, redact: Redact): string {
  const bytes = Buffer.from(data, 'base64');
  // Latin-1 maps each byte to one character and back, so it leaves the other bytes as they are.
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  const text = bytes.toString(encoding);
  const clean = redact(text);
  return clean === text ? data : Buffer.from(clean, encoding).toString('base64');
}

/**
 * Maps the members of an object or the items of an array. Returns `value` itself if none changed.
 */
export function mapEntries<T>(
  value: T,
  change: (key: string, child: unknown) => [string, unknown],
): T {
  if (Array.isArray(value)) return mapItems(value, (item: unknown) => change('', item)[1]) as T;
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value);
  const changed = entries.map(([key, child]) => change(key, child));
  const same = changed.every(
    ([key, child], at) => key === entries[at]?.[0] && Object.is(child, entries[at][1]),
  );
  return same ? value : (Object.fromEntries(changed) as T);
}

export function mapItems<Item>(items: Item[], change: (item: Item) => Item): Item[] {
  const changed = items.map((item) => change(item));
  return changed.every((item, at) => Object.is(item, items[at])) ? items : changed;
}
