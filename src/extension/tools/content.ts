// What a server returns, as parts that a model can take.
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Part, Result } from '../chat/events.ts';

export function resultOf({
  content,
  structuredContent,
  isError,
}: Pick<CallToolResult, 'content' | 'structuredContent' | 'isError'>): Result {
  const parts = content.map(partOf);
  // Servers are told to repeat structured content as text, and most do.
  if (structuredContent !== undefined && !parts.some((part) => repeats(part, structuredContent))) {
    parts.push({ type: 'text', text: JSON.stringify(structuredContent) });
  }
  return { outcome: isError ? 'error' : 'ok', parts };
}

export function partOf(block: ContentBlock): Part {
  const text = (text: string): Part => ({ type: 'text', text });
  switch (block.type) {
    case 'text':
      return text(block.text);
    case 'image':
      return { type: 'image', mediaType: block.mimeType, data: block.data };
    case 'audio':
      return text(`[Audio (${block.mimeType}), which cannot be passed on.]`);
    case 'resource_link':
      return text(
        `[Resource link: ${block.name} <${block.uri}>] ${block.description ?? ''}`.trim(),
      );
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return text(`[Resource <${resource.uri}>]\n${resource.text}`);
      const mediaType = resource.mimeType ?? 'unknown type';
      if (mediaType.startsWith('image/')) return { type: 'image', mediaType, data: resource.blob };
      return text(`[Binary resource <${resource.uri}> (${mediaType}), which cannot be passed on.]`);
    }
  }
}

function repeats(part: Part, structured: unknown): boolean {
  if (part.type !== 'text') return false;
  // Some servers wrap a plain answer, as in `{ "result": "text" }`.
  if (isDeepStrictEqual(Object.values(structured ?? {}), [part.text])) return true;
  try {
    return isDeepStrictEqual(JSON.parse(part.text), structured);
  } catch {
    return false;
  }
}
