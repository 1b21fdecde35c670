// Converts tool schemas to what providers accept. A keyword that a provider would reject or
// silently drop is written into the description instead, so the model still reads it. The gate
// checks arguments against the original schema.
import { isExactNumber, isJsonObject, type JsonObject } from '../../../base/json.ts';
import { follow, objectSchema } from './schema-root.ts';

export interface Dialect {
  /**
   * Matches the keywords that the provider supports, among `default` and those in `CONSTRAINTS`.
   */
  understands: RegExp;
  /** Matches the argument names that the provider accepts. */
  names?: RegExp;
}

/**
 * The dialect for an unknown endpoint. It is minimal because llama.cpp, for one, fails on many
 * patterns and on large length bounds.
 */
export const PLAIN_DIALECT: Dialect = {
  understands: /^(minimum|maximum|default|additionalProperties)$/,
};

/**
 * The type that each simple constraint's value must have. Draft 4 uses booleans for some keywords
 * that now take numbers.
 */
const CONSTRAINTS = new Map(
  Object.entries({
    number:
      'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems',
    string: 'format',
    boolean: 'uniqueItems additionalProperties',
  }).flatMap(([type, names]) => names.split(' ').map((name) => [name, type] as const)),
);
const TYPES = new Set<unknown>([
  'object',
  'array',
  'string',
  'number',
  'integer',
  'boolean',
  'null',
]);
const NOISE = /^(\$.*|x-.*|title|definitions)$/;

/** Inlining references can multiply a schema's size, so only so many are followed. */
const MAX_REFERENCES = 200;
const MAX_DEPTH = 32;

export function portableSchema(
  schema: JsonObject,
  { understands, names }: Dialect,
): JsonObject & { type: 'object' } {
  let references = 0;

  function resolve(node: JsonObject, trail: unknown[]): JsonObject {
    const { $ref, allOf, ...own } = node;
    const parts = Array.isArray(allOf) ? allOf.filter(isJsonObject) : [];
    if (typeof $ref === 'string') {
      if (trail.includes($ref) || ++references > MAX_REFERENCES) {
        return { ...own, shape: `as for ${$ref.split('/').at(-1) ?? ''} above` };
      }
      trail.push($ref);
      parts.unshift(follow({ $ref }, schema));
    }
    return [...parts.map((part) => resolve(part, trail)), own].reduce(merge);
  }

  function adapt(subschema: unknown, above: readonly unknown[], depth: number): JsonObject {
    if (!isJsonObject(subschema) || depth > MAX_DEPTH) return {};
    const trail = [...above];
    const {
      type,
      description,
      properties,
      required,
      items,
      oneOf,
      anyOf = oneOf,
      ...rest
    } = resolve(subschema, trail);
    const { enum: values = 'const' in rest ? [rest.const] : undefined, const: _, ...others } = rest;
    const below = (child: unknown): JsonObject => adapt(child, trail, depth + 1);
    const types = [type].flat().filter((name) => TYPES.has(name));
    const node: JsonObject = {};
    const notes: string[] = [];

    if (types.length > 0) node.type = types.length === 1 ? types[0] : [...new Set(types)];
    if (Array.isArray(values) && values.length > 0) node.enum = values;
    if (Array.isArray(anyOf) && anyOf.length > 0) node.anyOf = anyOf.map(below);
    // OpenAI rejects an array without `items`, and a list there is an old way to write a tuple.
    if (types.includes('array') || items) node.items = below(items);
    if (Array.isArray(items)) others.prefixItems = items;

    const accepted = (name: string): boolean => depth > 0 || !names || names.test(name);
    const members = Object.entries(isJsonObject(properties) ? properties : {})
      .filter(([, child]) => child !== false)
      .map(([name, child]) => [name, below(child)] as const);
    const needed = new Set(Array.isArray(required) ? required : []);
    const listed = members.filter(([name]) => accepted(name));
    if (listed.length > 0) node.properties = Object.fromEntries(listed);
    const listedNeeded = listed.map(([name]) => name).filter((name) => needed.delete(name));
    if (listedNeeded.length > 0) node.required = listedNeeded;
    for (const [name, child] of members.filter(([name]) => !accepted(name))) {
      notes.push(`also takes ${JSON.stringify(name)}: ${JSON.stringify(child)}`);
      delete others.additionalProperties;
    }
    if (needed.size > 0) others.required = [...needed];

    for (const [keyword, value] of Object.entries(others)) {
      if (NOISE.test(keyword)) continue;
      const plain =
        !isExactNumber(value) &&
        (keyword === 'default' || CONSTRAINTS.get(keyword) === typeof value);
      if (plain && understands.test(keyword)) node[keyword] = value;
      else if (keyword === 'additionalProperties') {
        if (isJsonObject(value)) notes.push(`other keys: ${JSON.stringify(below(value))}`);
        if (value && understands.test(keyword)) node[keyword] = true;
      } else notes.push(`${keyword}: ${JSON.stringify(value)}`);
    }
    const text = [
      typeof description === 'string' && description,
      notes.length > 0 && `(${notes.join('; ')})`,
    ];
    if (text.some(Boolean)) node.description = text.filter(Boolean).join(' ').toWellFormed();
    return node;
  }

  // LM Studio needs `properties` even when there are none.
  return { properties: {}, ...adapt(objectSchema(schema), [], 0), type: 'object' };
}

function merge(first: JsonObject, second: JsonObject): JsonObject {
  const merged = { ...first, ...second };
  if (isJsonObject(first.properties) && isJsonObject(second.properties)) {
    merged.properties = { ...first.properties, ...second.properties };
  }
  if (Array.isArray(first.required) && Array.isArray(second.required)) {
    merged.required = [first.required, second.required].flat();
  }
  return merged;
}

/** Returns a tool in the shape that Ollama and OpenAI-compatible endpoints share. */
export function functionOf(
  { name, description, schema }: { name: string; description: string; schema: JsonObject },
  dialect: Dialect,
): { type: 'function'; function: { name: string; description: string; parameters: JsonObject } } {
  const parameters = portableSchema(schema, dialect);
  // Ollama drops the description at the schema's root, so that text is added to the tool's own.
  const { description: about, ...rest } = parameters;
  const text = [description, about].filter((text) => typeof text === 'string' && text).join(' ');
  return {
    type: 'function',
    function: { name, description: text.toWellFormed(), parameters: rest },
  };
}
