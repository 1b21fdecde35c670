// Finds arguments that a schema neither declares nor forbids. JSON Schema lets them pass, and most
// servers then drop them, so the model would believe that they had an effect.
import { dereference, type Schema } from '@cfworker/json-schema';
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { memoize } from '../../../base/memoize.ts';
import { readingsOf, withSchemaDeadline } from './validate.ts';

type Lookup = ReturnType<typeof dereference>;

const lookupOf = memoize((schema: JsonObject): Lookup => dereference(schema));

/** Returns paths such as `force` and `rows/1/colour`. It names none if the schema cannot be applied. */
export function undeclaredArguments(schema: JsonObject, args: JsonObject): string[] {
  try {
    const readings = readingsOf(schema).map((reading) => reading.schema);
    return withSchemaDeadline(schema, () =>
      readings
        .map((root) => undeclaredIn(args, [root], [], lookupOf(root)))
        .reduce((common, paths) => common.filter((path) => paths.includes(path))),
    );
  } catch {
    // The call's card already says that its arguments were not checked.
    return [];
  }
}

function undeclaredIn(
  value: unknown,
  given: unknown[],
  path: (string | number)[],
  lookup: Lookup,
): string[] {
  if (!Array.isArray(value) && !isJsonObject(value)) return [];
  const schemas = withBranches(given, lookup);
  if (Array.isArray(value))
    return value.flatMap((item, at) =>
      undeclaredIn(
        item,
        schemas.map((schema) => itemSchema(schema, at)),
        [...path, at],
        lookup,
      ),
    );

  const isRoot = path.length === 0;
  // An empty list means "no arguments" at the root, and "any object" below it.
  const listsNames =
    schemas.some((schema) => hasNames(schema) || (isRoot && schema.properties)) &&
    (isRoot || !schemas.some(isFreeObject));
  return Object.entries(value).flatMap(([name, child]) => {
    const declaring = schemas.flatMap((schema) => propertySchemas(schema, name));
    if (declaring.length > 0) return undeclaredIn(child, declaring, [...path, name], lookup);
    return listsNames ? [[...path, name].join('/')] : [];
  });
}

/** Returns every schema that may describe the same value, whichever alternative the value fits. */
function withBranches(given: unknown[], lookup: Lookup): Schema[] {
  // A set's iterator also visits what is added on the way, and only once if references form a cycle.
  const schemas = new Set<Schema>(given.filter(isJsonObject));
  for (const schema of schemas) {
    const { __absolute_ref__: ref, allOf = [], anyOf = [], oneOf = [] } = schema;
    const target = ref === undefined ? undefined : lookup[ref];
    if (ref !== undefined && target === undefined) throw new Error(`Cannot resolve ${ref}.`);
    const dependents = Object.values({ ...schema.dependentSchemas, ...schema.dependencies });
    const branches = [target, allOf, anyOf, oneOf, schema.if, schema.then, schema.else, dependents];
    for (const branch of branches.flat()) if (isJsonObject(branch)) schemas.add(branch);
  }
  return [...schemas];
}

function hasNames({ properties, patternProperties }: Schema): boolean {
  return Object.keys({ ...properties, ...patternProperties }).length > 0;
}

function isFreeObject(schema: Schema): boolean {
  const { type, $ref, allOf, anyOf, oneOf } = schema;
  return (
    [type].flat().includes('object') && !hasNames(schema) && !($ref ?? allOf ?? anyOf ?? oneOf)
  );
}

function propertySchemas(schema: Schema, name: string): unknown[] {
  const { properties = {}, patternProperties = {}, required = [] } = schema;
  const named = Object.entries(patternProperties)
    .filter(([pattern]) => new RegExp(pattern, 'u').test(name))
    .map(([, child]): unknown => child);
  if (Object.hasOwn(properties, name)) named.push(properties[name]);
  if (named.length > 0) return named;
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  return others || required.includes(name) ? [others] : [];
}

/** Before 2020-12, a list under `items` was what `prefixItems` is now. */
function itemSchema({ prefixItems, items, additionalItems }: Schema, at: number): unknown {
  return Array.isArray(items) ? (items[at] ?? additionalItems) : (prefixItems?.[at] ?? items);
}
