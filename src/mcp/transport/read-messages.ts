// Reads JSON-RPC as servers really write it. The SDK's reader drops a message for any flaw in its
// envelope, which leaves its call waiting, and rounds long numbers.
import { ProtocolErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { isJsonObject, parseJson, type JsonObject } from '../../base/json.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import type { Warn } from '../mend/warnings.ts';

/** Returns no message for any other text, such as a banner or a line of a JSON log. */
export function messagesIn(text: string, warn: Warn): JSONRPCMessage[] {
  // `trimStart` also removes a byte order mark.
  const json = text.trimStart();
  if (!/^[[{]/.test(json)) return [];
  if (text.startsWith('\ufeff'))
    warn(phrase('A message begins with a byte order mark. Write UTF-8 without one.'));
  return [parseJson(json)].flat().flatMap((value) => {
    const message = asMessage(value);
    const keys = message ? mendedKeys(value as JsonObject, message).join(', ') : '';
    if (keys) warn(phrase('A message breaks JSON-RPC 2.0. Correct or leave out: {keys}', { keys }));
    return message ?? [];
  });
}

function mendedKeys(given: JsonObject, mended: JsonObject): string[] {
  const differs = (key: string): boolean => {
    const [before, after] = [given[key], mended[key]];
    if (!isJsonObject(before) || !isJsonObject(after)) return before !== after;
    return key === 'error' && (before.code !== after.code || before.message !== after.message);
  };
  // JSON-RPC gives a null id to an error about a request whose id could not be read.
  return Object.keys(given).filter((key) => differs(key) && !(key === 'id' && mended.error));
}

function asMessage(value: unknown): JSONRPCMessage | undefined {
  if (!isJsonObject(value) || !value.jsonrpc) return undefined;
  const { id, method, params, result, error } = value;
  const hasId = typeof id === 'string' || Number.isSafeInteger(id);
  const envelope = { jsonrpc: '2.0', ...(hasId && { id }) };
  const answers = 'result' in value || Boolean(error);
  if (typeof method === 'string' && method && !(hasId && answers)) {
    const given = isJsonObject(params) && { params: withValidMeta(params) };
    return { ...envelope, method, ...given } as JSONRPCMessage;
  }
  // Serialisers that write every field give `"error": null` beside a result, and the reverse.
  if (error) return { ...envelope, error: errorOf(error) } as JSONRPCMessage;
  return hasId && answers
    ? ({ ...envelope, result: resultOf(result) } as JSONRPCMessage)
    : undefined;
}

/** A tool's bare answer becomes the content of a result, which is mended later. */
function resultOf(result: unknown): JsonObject {
  if (isJsonObject(result)) return withValidMeta(result);
  return result === null ? {} : { content: result };
}

function errorOf(error: unknown): JsonObject {
  const { code, message, data }: JsonObject = isJsonObject(error) ? error : { message: error };
  return {
    code: Number.isSafeInteger(Number(code ?? NaN))
      ? Number(code)
      : ProtocolErrorCode.InternalError,
    message: typeof message === 'string' ? message : JSON.stringify(error),
    ...(data !== undefined && { data }),
  };
}

function withValidMeta({ _meta, ...rest }: JsonObject): JsonObject {
  if (!isJsonObject(_meta)) return rest;
  const entries = Object.entries(_meta).filter(([, value]) => value !== null);
  return { ...rest, _meta: Object.fromEntries(entries) };
}
