// JSON without loss. A number that a double cannot hold, such as the id 1234567890123456789, is
// kept as the text that it was written as, and `JSON.stringify` writes that text back.

export type JsonObject = Record<string, unknown>;

/** A number with all its digits, as `JSON.rawJSON` makes it. */
export interface ExactNumber {
  readonly rawJSON: string;
}

// TypeScript's library lacks these functions, and so does the Safari of a few years ago.
const raw = JSON as {
  rawJSON?(text: string): ExactNumber;
  isRawJSON?(value: unknown): boolean;
};

/** Matches a number with 16 digits or more, or with an exponent that may overflow. */
const LONG_NUMBER = /(?<![^\s:,[])-?(?:\d[\d.]{15,}(?:e[+-]?\d+)?|[\d.]+e[+-]?\d{3,})/gi;

export function isExactNumber(value: unknown): value is ExactNumber {
  return raw.isRawJSON?.(value) ?? false;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !isExactNumber(value);
}

/** Returns undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    // A reviver makes parsing several times slower, so it is used only where it is needed.
    return hasLongNumber(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function hasLongNumber(json: string): boolean {
  return json.match(LONG_NUMBER)?.some(isAltered) ?? false;
}

function isAltered(written: string): boolean {
  return String(Number(written)) !== written;
}

function keepDigits(_: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' && context && hasLongNumber(context.source)
    ? raw.rawJSON?.(context.source)
    : value;
}

/** Copies JSON data. `structuredClone` refuses an exact number. */
export function copyJson<T>(value: T): T {
  return parseJson(JSON.stringify(value)) as T;
}

/** Copies JSON data with each exact number as the nearest double, for code that needs doubles. */
export function withDoubles<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Unlike `isDeepStrictEqual`, this allocates nothing, which counts when hundreds of schemas are compared. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!isSameJson(a[at], b[at])) return false;
    return true;
  }
  for (const key in b) if (!Object.hasOwn(a, key)) return false;
  for (const key in a)
    if (!Object.hasOwn(b, key) || !isSameJson((a as JsonObject)[key], (b as JsonObject)[key]))
      return false;
  return true;
}

/** Recurses no deeper than `limit`, so that no input can overflow the stack. */
export function isDeeperThan(limit: number, value: unknown): boolean {
  if (!isContainer(value)) return false;
  return limit === 0 || Object.values(value).some((child) => isDeeperThan(limit - 1, child));
}
