// Converts what a server returns into parts that a model can take.
import { isDeepStrictEqual } from 'node:util';
import type {
  CallToolResult,
  ContentBlock,
  GetPromptResult,
  ReadResourceResult,
} from '@modelcontextprotocol/client';
import { isJsonObject, parseJson } from '../../base/json.ts';
import type { Part, Result } from '../chat/events.ts';

export function resultOf({
  content,
  structuredContent,
  isError,
}: Pick<CallToolResult, 'content' | 'structuredContent' | 'isError'>): Result {
  const parts = content.map(partOf);
  // Servers are told to repeat structured content as text, and most do.
  if (structuredContent !== undefined && !isRepeated(structuredContent, parts)) {
    parts.push({
      type: 'text',
      text: JSON.stringify(structuredContent),
      source: { type: 'structure' },
    });
  }
  return { outcome: isError ? 'error' : 'ok', parts };
}

export function partOf(block: ContentBlock): Part {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'image':
      return { type: 'image', mediaType: block.mimeType, data: block.data };
    case 'audio':
      return {
        type: 'text',
        text: `[Audio (${block.mimeType}), which cannot be passed on.]`,
        source: { type: 'audio', mediaType: block.mimeType, data: block.data },
      };
    case 'resource_link':
      return {
        type: 'text',
        text: `[Resource link: ${block.name} <${block.uri}>] ${block.description ?? ''}`.trim(),
        source: { type: 'link', uri: block.uri },
      };
    case 'resource':
      return partOfResource(block.resource);
  }
}

export function partOfResource(resource: ReadResourceResult['contents'][number]): Part {
  const { uri, mimeType: mediaType = 'unknown type' } = resource;
  const readable = (text: string): Part => ({
    type: 'text',
    text: `[Resource <${uri}>]\n${text}`,
    source: { type: 'resource', uri },
  });
  if ('text' in resource) return readable(resource.text);
  const { blob: data } = resource;
  if (/^text\/|[/+](json|xml|yaml)\s*(;|$)/.test(mediaType))
    return readable(Buffer.from(data, 'base64').toString());
  if (mediaType.startsWith('image/')) return { type: 'image', mediaType, data };
  return {
    type: 'text',
    text: `[Binary resource <${uri}> (${mediaType}), which cannot be passed on.]`,
    source: { type: mediaType.startsWith('audio/') ? 'audio' : 'blob', uri, mediaType, data },
  };
}

/**
 * Flattens a prompt into the parts of one user message, because a server must not be able to speak
 * as the model.
 */
export function partsOfPrompt({ messages }: GetPromptResult): Part[] {
  const dialogue = messages.some(({ role }) => role === 'assistant');
  return messages.flatMap(({ role, content }): Part[] =>
    dialogue ? [{ type: 'text', text: `[${role}]` }, partOf(content)] : [partOf(content)],
  );
}

function isRepeated(structured: unknown, parts: Part[]): boolean {
  const texts = parts.flatMap((part) => (part.type === 'text' ? [part.text] : []));
  const says = (text: string | undefined, value: unknown): boolean =>
    text === value || isDeepStrictEqual(parseJson(text ?? ''), value);
  if (texts.some((text) => says(text, structured))) return true;
  // Python's servers wrap an answer that is no object, as in `{ "result": 5 }`. They write a list as
  // one text, or as one text for each item.
  const [answer, ...others] = Object.values(isJsonObject(structured) ? structured : {});
  if (answer === undefined || others.length > 0) return false;
  const isWrapper = typeof answer === 'string' || Object.hasOwn(structured as object, 'result');
  const isItemised =
    Array.isArray(answer) && answer.length > 0 && answer.every((item, at) => says(texts[at], item));
  return isWrapper && (isItemised || texts.some((text) => says(text, answer)));
}
