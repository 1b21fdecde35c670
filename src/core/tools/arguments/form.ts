// Turns a tool's argument schema into a form, for running the tool by hand.
import type { JsonObject } from '../../../base/json.ts';
import {
  fieldsOf,
  jsonField,
  valuesOf,
  type Answer,
  type Field,
} from '../../../mcp/elicitation/form.ts';

/**
 * The key of the single JSON field that is used when a schema is not a plain list of properties.
 */
const WHOLE_SCHEMA_KEY = '';

export function fieldsFor(schema: JsonObject): Field[] {
  if (['oneOf', 'anyOf', 'allOf', '$ref'].some((key) => key in schema))
    return [jsonField(WHOLE_SCHEMA_KEY, { title: 'Arguments' }, true)];
  return fieldsOf(schema).map((field) => ({ ...field, secret: false }));
}

export function argumentsFrom(
  fields: readonly Field[],
  answers: Record<string, Answer>,
): JsonObject {
  const args = valuesOf(fields, answers);
  return WHOLE_SCHEMA_KEY in args ? { ...(args[WHOLE_SCHEMA_KEY] as object) } : args;
}
