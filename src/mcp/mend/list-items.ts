// Mends the items of a server's lists, so that an item is left out only if it has no name.
import { isJsonObject, parseJson, type JsonObject } from '../../base/json.ts';
import { asText, withoutNulls } from './values.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { mendSchema } from './schema.ts';
import { warnAbout, type Warn } from './warnings.ts';

/**
 * Returns an item with every field that is valid beside its `required` ones. Returns undefined
 * if those cannot be mended.
 */
export function mendItem(
  given: unknown,
  { fits, required }: ItemKind,
  warnOfList: Warn,
): JsonObject | undefined {
  const warn = warnAbout(asText(isJsonObject(given) ? (given.name ?? given.uri) : '?'), warnOfList);
  const item = withoutNulls(given, warn);
  if (!isJsonObject(item)) return undefined;
  const core = required(item, warn);
  if (fits({ ...item, ...core })) return { ...item, ...core };
  if (!fits(core)) return undefined;
  const valid = Object.entries(item).filter(([key, value]) => {
    if (key in core || fits({ ...core, [key]: value })) return true;
    warn(
      phrase('Its "{key}" is not valid, and is ignored. Compare it with the specification.', {
        key,
      }),
    );
    return false;
  });
  return { ...Object.fromEntries(valid), ...core };
}

export interface ItemKind {
  fits: (item: unknown) => boolean;
  /** Returns the fields that an item cannot do without, mended as far as they can be. */
  required: (item: JsonObject, warn: Warn) => JsonObject;
}

export function toolFields(
  { name, input_schema, parameters, inputSchema }: JsonObject,
  warn: Warn,
): JsonObject {
  const written = inputSchema ?? input_schema ?? parameters;
  const schema = typeof written === 'string' ? parseJson(written) : written;
  const mended: JsonObject = { ...(isJsonObject(schema) && schema), type: 'object' };
  if (!isJsonObject(mended.properties)) delete mended.properties;
  if (!Array.isArray(mended.required)) delete mended.required;
  if (!isJsonObject(inputSchema) || inputSchema.type !== 'object')
    warn(phrase('It has no valid "inputSchema". Give it one whose "type" is "object".'));
  for (const warning of mendSchema(isJsonObject(schema) ? schema : {}).warnings) warn(warning);
  return { name, inputSchema: mended };
}
