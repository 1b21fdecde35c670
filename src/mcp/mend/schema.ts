// Rewrites a schema from the dialects that servers really use into one that the validator reads as
// its author meant it. A constraint that cannot be rewritten is left out, and reported.
import { isJsonObject, withDoubles, type JsonObject } from '../../base/json.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { isDeepStrictEqual } from 'node:util';
import type { Reading } from './patterns/character-sets.ts';
import { translatePattern } from './patterns/translate.ts';

const HOLDS_SCHEMAS =
  /^((any|one|all)Of|not|if|then|else|contains|propertyNames|(prefix|additional|unevaluated)?[iI]tems|(additional|unevaluated)Properties)$/;
const NAMES_SCHEMAS = /^((pattern)?[pP]roperties|\$defs|definitions|dependentSchemas)$/;
const REWRITTEN = ['type', 'pattern', 'required', 'exclusiveMinimum', 'exclusiveMaximum'];
const TYPE = /^(object|array|string|number|integer|boolean|null)$/;

export interface MendedSchema {
  schema: JsonObject;
  /** The constraints that were left out, in words. */
  skipped: Words[];
  /** A sentence for the server's author about each thing that was rewritten or left out. */
  warnings: Words[];
}

/** With no `reading`, patterns are read as JavaScript's, which is what JSON Schema prescribes. */
export function mendSchema(given: JsonObject, reading?: Reading): MendedSchema {
  const skipped: Words[] = [];
  const warnings: Words[] = [];

  function mend(node: unknown): void {
    if (Array.isArray(node)) return node.forEach(mend);
    if (!isJsonObject(node)) return;
    for (const [keyword, value] of Object.entries(node)) {
      const skippedBefore = skipped.length;
      // Go writes null for an empty list or map.
      if (value === null && keyword !== 'const') Reflect.deleteProperty(node, keyword);
      else if (HOLDS_SCHEMAS.test(keyword)) mend(value);
      else if (NAMES_SCHEMAS.test(keyword) && isJsonObject(value)) mend(Object.values(value));
      if (skipped.length > skippedBefore) loosen(node, keyword);
    }
    const written = { ...node };
    skipped.push(...mendType(node), ...mendPatterns(node, reading));
    mendOldDrafts(node);
    for (const keyword of REWRITTEN.filter(
      (key) => !isDeepStrictEqual([written[key]].flat(), [node[key]].flat()),
    )) {
      const value = JSON.stringify(written[keyword]);
      warnings.push(
        phrase('Its schema has "{keyword}": {value}, which is not valid in JSON Schema 2020-12.', {
          keyword,
          value,
        }),
      );
    }
    if (node.nullable !== true) return;
    warnings.push(
      phrase(
        'Its schema has "nullable", which JSON Schema lacks. Add "null" to the "type" instead.',
      ),
    );
    allowNull(node);
  }

  const schema = withDoubles(given);
  mend(schema);
  return { schema, skipped, warnings };
}

function mendType(node: JsonObject): Words[] {
  if (node.type === undefined) return [];
  const written = JSON.stringify(node.type);
  // Google's APIs write types in capitals.
  const types = [node.type].flat().map((type) => JSON.stringify(type).toLowerCase().slice(1, -1));
  if (types.every((type) => TYPE.test(type))) {
    node.type = types.length === 1 ? types[0] : types;
    return [];
  }
  delete node.type;
  return [phrase('the type {type}', { type: written })];
}

function mendPatterns(node: JsonObject, reading: Reading | undefined): Words[] {
  const unreadable: string[] = [];
  const translate = (pattern: string): string | undefined => {
    const translated = translatePattern(pattern, reading);
    if (translated === undefined) unreadable.push(pattern);
    return translated;
  };
  if (typeof node.pattern === 'string') node.pattern = translate(node.pattern);
  if (isJsonObject(node.patternProperties)) {
    const given = Object.entries(node.patternProperties);
    const entries = given.flatMap(([pattern, schema]) => {
      const translated = translate(pattern);
      return translated === undefined ? [] : [[translated, schema] as const];
    });
    node.patternProperties = Object.fromEntries(entries);
    // Any name may be one that the pattern which is left out would have allowed.
    if (entries.length < given.length) node.additionalProperties = true;
  }
  // The validator would compile such an argument itself, whereas it is meant for the server's engine.
  if (node.format === 'regex') delete node.format;
  return unreadable.map((pattern) =>
    phrase('the pattern {pattern}', { pattern: JSON.stringify(pattern) }),
  );
}

/**
 * A subschema that has lost a constraint matches more than it should. Under these keywords that
 * would refuse valid arguments, so they are loosened as well.
 */
function loosen(node: JsonObject, keyword: string): void {
  if (keyword === 'oneOf') node.anyOf ??= node.oneOf;
  if (['not', 'if', 'oneOf'].includes(keyword)) Reflect.deleteProperty(node, keyword);
}

/** Drafts 3 and 4, and OpenAPI 3.0, have booleans where later drafts have a list or a number. */
function mendOldDrafts(node: JsonObject): void {
  if (!Array.isArray(node.required)) delete node.required;
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof node[flag] === 'boolean') node[flag] = node[flag] ? node[bound] : undefined;
  }
}

/** OpenAPI 3.0 has no null type, and says `nullable: true` instead. */
function allowNull(node: JsonObject): void {
  if (node.type) node.type = [node.type, 'null'].flat();
  if (Array.isArray(node.enum)) node.enum.push(null);
  const { $ref, allOf, anyOf, oneOf } = node;
  if (!($ref ?? allOf ?? anyOf ?? oneOf)) return;
  Object.assign(node, { $ref: undefined, allOf: undefined, oneOf: undefined });
  node.anyOf = [{ $ref, allOf, anyOf, oneOf }, { type: 'null' }];
}
