import { isExactNumber, isJsonObject, withDoubles } from '../../base/json.ts';
import { mapEntries } from '../../base/redact.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import type { Warn } from './warnings.ts';

/** What these keys hold is the server's own data, in which null and every digit have a meaning. */
const DATA = /^(structured_?content|input|data|(requested|input|output)_?Schema|_meta|text)$/i;
/** The specification allows null for these keys. */
const NULLABLE = /^(ttl|ttlMs|data)$/;

/**
 * Removes each null from the protocol's own fields, which is how many serialisers write a field
 * that is not set, and makes each of their numbers a double.
 */
export function withoutNulls<T>(value: T, warn: Warn): T {
  if (isExactNumber(value)) return withDoubles(value);
  const nulls = Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, child]) =>
    child === null && !NULLABLE.test(key) ? key : [],
  );
  const present = nulls.length > 0 ? { ...value } : value;
  for (const key of nulls) {
    warn(phrase('"{key}" is null. Leave out a field that has no value.', { key }));
    Reflect.deleteProperty(present as object, key);
  }
  return mapEntries(present, (key, child) => [
    key,
    DATA.test(key) ? child : withoutNulls(child, warn),
  ]);
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value);
}

export function firstString(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === 'string');
}
