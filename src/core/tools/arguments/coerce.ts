import {
  copyJson,
  isExactNumber,
  isJsonObject,
  parseJson,
  type JsonObject,
} from '../../../base/json.ts';
import { errorsOf } from './validate.ts';
import { undeclaredArguments } from './undeclared.ts';

/** Each round can uncover a deeper mistake, as when a list was written as text. */
const MAX_ROUNDS = 4;
const ABSENT = Symbol();

/**
 * Converts arguments to the types that their schema asks for, wherever nothing is lost: "40.71"
 * becomes a number, and "007" does not. Arguments that need no change come back as the same object.
 */
export function coerceArguments(schema: JsonObject, given: JsonObject): JsonObject {
  let args = withDeclaredNames(schema, given);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const mistyped = errorsOf(schema, args).filter(({ keyword }) => keyword === 'type');
    if (mistyped.length === 0) break;
    // Each alternative of an `anyOf` reports the type that it expects by itself.
    const expected = new Map<string, string>();
    for (const { instanceLocation: at, error } of mistyped)
      expected.set(at, (expected.get(at) ?? '') + (/Expected (.*)/.exec(error)?.[1] ?? ''));
    const copy = copyJson(args);
    if (![...expected].map(([at, types]) => convertAt(copy, at, types)).includes(true)) break;
    args = copy;
  }
  return args;
}

/**
 * Renames an argument that the schema lacks to the one missing argument that it can stand for, as
 * `oldText` for `old_text`. Only a required one is also recognised by a part of its name, as `lat`
 * for `latitude`, or by `file_path` for `path`.
 */
function withDeclaredNames(schema: JsonObject, args: JsonObject): JsonObject {
  const { properties } = schema;
  if (!isJsonObject(properties)) return args;
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  const plain = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
  const unknown = Object.keys(args).filter((key) => !Object.hasOwn(properties, key));
  if (unknown.length === 0) return args;
  const undeclared = undeclaredArguments(schema, args);
  const fits = (written: string, name: string): boolean =>
    required.includes(name)
      ? plain(written) === plain(name) ||
        (written.length >= 3 && name.startsWith(written)) ||
        written === `file_${name}`
      : plain(written) === plain(name) && undeclared.includes(written);
  const missing = [...new Set([...required, ...Object.keys(properties)])].filter(
    (name) => !Object.hasOwn(args, name),
  );
  const pairs = unknown.flatMap((key) =>
    missing.filter((name) => fits(key, name)).map((name) => [key, name] as const),
  );
  const renamed = new Map(
    pairs.filter(
      ([key, name]) => pairs.filter((other) => other[0] === key || other[1] === name).length === 1,
    ),
  );
  if (renamed.size === 0) return args;
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => [renamed.get(key) ?? key, value]),
  );
}

function convertAt(args: JsonObject, pointer: string, expected: string): boolean {
  const steps = pointer
    .split('/')
    .slice(1)
    .map((step) => decodeURI(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const key = steps.pop();
  const parent = steps.reduce<unknown>(
    (node, step) => (node as JsonObject | undefined)?.[step],
    args,
  );
  if (key === undefined || typeof parent !== 'object' || !parent || !Object.hasOwn(parent, key))
    return false;

  const value = conversionOf((parent as JsonObject)[key], (type) => expected.includes(`"${type}"`));
  if (value === ABSENT) return !Array.isArray(parent) && Reflect.deleteProperty(parent, key);
  return value !== undefined && Reflect.set(parent, key, value);
}

function conversionOf(value: unknown, wants: (type: string) => boolean): unknown {
  // Models write null for an argument that they do not mean to give.
  if (value === null) return wants('null') ? undefined : ABSENT;
  const isLiteral = typeof value === 'boolean' || Number.isInteger(value) || isExactNumber(value);
  if (wants('string') && isLiteral && !JSON.stringify(value).includes('e+'))
    return JSON.stringify(value);
  if (typeof value !== 'string')
    return wants('array') && !Array.isArray(value) ? [value] : undefined;

  const word = value.normalize('NFKC').trim().toLowerCase();
  if (word === 'none' && wants('null') && !wants('array')) return null;
  if (word === 'null') return wants('null') ? null : ABSENT;
  if (wants('boolean') && /^(true|false)$/.test(word)) return word === 'true';
  const digits = plainNumber(
    value.trim().replace(/[０-９．－]/g, (wide) => wide.normalize('NFKC')),
  );
  if (digits && (wants('number') || (wants('integer') && !/\.|e-/.test(digits))))
    return parseJson(digits);
  if (/^\s*[[{]/.test(value)) return structureIn(value, wants);
  // Text with a comma or a line break is not wrapped in a list, because "a, b" might be one item or
  // two.
  return wants('array') && /^[^,、\n]+$/.test(value) ? [value] : undefined;
}

/** Returns a number as JSON writes it, unless its form says something more, as "007" does. */
function plainNumber(text: string): string | undefined {
  const plain = /^-?\d+\.\d+$/.test(text) ? text.replace(/\.?0+$/, '') : text;
  const isExponent = /\de/.test(plain) && String(Number(plain)) === plain;
  return isExponent || /^(?!-0$)-?(0|[1-9]\d*)(\.\d+)?$/.test(plain) ? plain : undefined;
}

function structureIn(text: string, wants: (type: string) => boolean): unknown {
  const value = parseJson(text);
  return wants(Array.isArray(value) ? 'array' : 'object') ? value : undefined;
}
