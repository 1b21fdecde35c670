import { isJsonObject, type JsonObject } from '../../../base/json.ts';

/**
 * Returns a schema whose root is a plain object, which every provider demands. Alternatives at the
 * root become one set of properties and a sentence in the description. The gate still checks
 * arguments against the original schema.
 */
export function objectSchema(schema: JsonObject): JsonObject & { type: 'object' } {
  const { $schema, oneOf, anyOf, allOf, $ref, ...root } = schema;
  const branches = (list: unknown): JsonObject[] =>
    (Array.isArray(list) ? list : []).filter(isJsonObject).map((branch) => follow(branch, schema));
  const always = [root, ...branches($ref ? [{ $ref }] : []), ...branches(allOf)];
  const alternatives = [...branches(oneOf), ...branches(anyOf)];

  const required = new Set(always.flatMap(requiredOf));
  for (const name of alternatives.flatMap(requiredOf)) {
    if (alternatives.every((branch) => requiredOf(branch).includes(name))) required.add(name);
  }
  const description = [root.description, describe(alternatives)]
    .filter((text) => typeof text === 'string')
    .join(' ');
  return {
    ...root,
    type: 'object',
    properties: { ...unionOf(alternatives), ...Object.fromEntries(always.flatMap(propertiesOf)) },
    ...(required.size > 0 && { required: [...required] }),
    ...(description && { description }),
  };
}

/** Resolves a local `$ref`. Keywords beside the `$ref` override those of its target. */
export function follow({ $ref, ...rest }: JsonObject, root: JsonObject): JsonObject {
  if (typeof $ref !== 'string' || !$ref.startsWith('#')) return rest;
  let target: unknown = root;
  for (const step of $ref.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    target = typeof target === 'object' && target ? (target as JsonObject)[key] : undefined;
  }
  return isJsonObject(target) ? { ...target, ...rest } : rest;
}

function propertiesOf({ properties }: JsonObject): [string, unknown][] {
  return isJsonObject(properties) ? Object.entries(properties) : [];
}

function requiredOf({ required }: JsonObject): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

function unionOf(alternatives: JsonObject[]): JsonObject {
  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of alternatives.flatMap(propertiesOf)) {
    const schemas = variants.get(name) ?? new Map<string, unknown>();
    variants.set(name, schemas.set(JSON.stringify(schema), schema));
  }
  return Object.fromEntries(
    [...variants].map(([name, schemas]) => {
      const anyOf = [...schemas.values()];
      return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }];
    }),
  );
}

function describe(alternatives: JsonObject[]): string | undefined {
  if (alternatives.length < 2) return undefined;
  const forms = alternatives.map((branch) => {
    const properties = new Map(propertiesOf(branch));
    const names = [...new Set([...properties.keys(), ...requiredOf(branch)])].map((name) => {
      const schema = properties.get(name);
      if (isJsonObject(schema) && 'const' in schema)
        return `${name}=${JSON.stringify(schema.const)}`;
      return requiredOf(branch).includes(name) ? name : `${name}?`;
    });
    return `(${names.join(', ')})`;
  });
  return `Give one of these sets of arguments: ${forms.join(' or ')}.`;
}
