// Makes a valid content block of whatever a server sent as one. What has no valid form becomes
// text, so that nothing readable is lost.
import { isSpecType, type ContentBlock } from '@modelcontextprotocol/client';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { asText, firstString } from './values.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import type { Warn } from './warnings.ts';

/** A string this long with no space in it is encoded bytes, which no model can read. */
const ENCODED = /^[\w+/=:;,.-]{500,}$/;

export function mendBlock(given: unknown, warn: Warn): ContentBlock {
  if (isSpecType.ContentBlock(given)) return given;
  if (!isJsonObject(given)) {
    warn(phrase('A content block is not an object. Send text as a block of type "text".'));
    return { type: 'text', text: asText(given) };
  }
  const type = asText(given.type ?? 'none').slice(0, 40);
  warn(
    phrase(
      'A content block of type "{type}" is not valid. Compare its fields with the specification.',
      { type },
    ),
  );
  const block = rebuilt(given);
  if (isSpecType.ContentBlock(block)) return block;
  return { type: 'text', text: `[A part of no known form, as it was sent:]\n${readable(given)}` };
}

function rebuilt(given: JsonObject): object | undefined {
  const { type = 'text', text, uri, name, description, resource } = given;
  switch (type) {
    case 'text':
      return text === undefined ? undefined : { type, text: asText(text) };
    case 'image':
    case 'image_url':
    case 'audio':
      return mediaOf(type === 'audio' ? type : 'image', given);
    case 'resource_link':
      return { type, uri, name: firstString(name, uri), description: firstString(description) };
    case 'resource':
      return { type, resource: mendContents(isJsonObject(resource) ? resource : given) };
    default:
      return undefined;
  }
}

/** Servers also write an image as Anthropic's and OpenAI's APIs take it. */
function mediaOf(type: 'image' | 'audio', given: JsonObject): object | undefined {
  const inner = [given.source, given.image_url].find(isJsonObject);
  const { data, url, image_url: address, ...labels } = { ...inner, ...given };
  const written = firstString(data, url, address) ?? '';
  if (/^https?:\/\//.test(written)) return { type: 'resource_link', uri: written, name: type };
  const bytes = bytesIn(written);
  const mimeType = bytes?.mimeType ?? mediaTypeOf(labels) ?? `${type}/unknown`;
  return bytes && { type, data: bytes.base64, mimeType };
}

/** Mends the contents of a resource, as a block embeds them and as `resources/read` returns them. */
export function mendContents(given: unknown): object {
  if (isSpecType.TextResourceContents(given) || isSpecType.BlobResourceContents(given))
    return given;
  const contents = isJsonObject(given) ? given : { text: given };
  const { uri, text, blob } = contents;
  const bytes = text === undefined && typeof blob === 'string' ? bytesIn(blob) : undefined;
  return {
    uri: asText(uri),
    mimeType: bytes?.mimeType ?? mediaTypeOf(contents),
    ...(bytes
      ? { blob: bytes.base64 }
      : { text: text === undefined ? readable(given) : asText(text) }),
  };
}

function mediaTypeOf({
  mimeType,
  mime_type,
  mediaType,
  media_type,
}: JsonObject): string | undefined {
  return firstString(mimeType, mime_type, mediaType, media_type);
}

/** Reads a `data:` URI, or base64 in either alphabet. */
function bytesIn(written: string): { base64: string; mimeType: string | undefined } | undefined {
  const [prefix = '', mimeType] =
    /^data:([^;,]+)?[^,]{0,200};base64,/i.exec(written.slice(0, 400)) ?? [];
  const encoded = written.slice(prefix.length);
  if (!encoded || /[^\w+/=\r\n-]/.test(encoded)) return undefined;
  return { base64: Buffer.from(encoded, 'base64').toString('base64'), mimeType };
}

function readable(value: unknown): string {
  return JSON.stringify(value, (_, child: unknown) =>
    typeof child === 'string' && ENCODED.test(child)
      ? `[${child.length} encoded characters, which cannot be passed on]`
      : child,
  );
}
