import type { Anthropic } from '@anthropic-ai/sdk';
import { memoize } from '../../../base/memoize.ts';
import { GrowingBuffer } from '../../../base/text/growing-buffer.ts';
import { textOf, type Block, type Part } from '../../chat/events.ts';
import type { Message, Request, ToolDefinition, ToolResult } from '../model.ts';
import { portableSchema, type Dialect } from '../compat/schema.ts';

const DIALECT: Dialect = { understands: /./, names: /^[\w.-]{1,64}$/ };

const END = ']}';

const schemaOf = memoize((schema: ToolDefinition['schema']) => portableSchema(schema, DIALECT));

export function toolsOf(tools: readonly ToolDefinition[]): Anthropic.Tool[] {
  return tools.map(({ name, description, schema, foundBy }) => ({
    name,
    description: description.toWellFormed(),
    input_schema: schemaOf(schema),
    ...(foundBy !== undefined && { defer_loading: true }),
  }));
}

/**
 * Encodes the bodies of one conversation. It keeps the bytes that a request shares with the one before,
 * since encoding the history again would be most of a step's work.
 */
export class BodyEncoder {
  private readonly body = new GrowingBuffer();
  private setup = '';
  private readonly encoded: { message: Message; end: number }[] = [];

  /** The bytes hold only until the next call. */
  encode(params: object, { messages, tools }: Request): Buffer<ArrayBuffer> {
    const { body, encoded } = this;
    const deferredTools = tools.filter(({ foundBy }) => foundBy !== undefined);
    const head = JSON.stringify({ ...params, messages: [] }).slice(0, -END.length);
    const setup = head + deferredTools.map(({ foundBy }) => foundBy).join();
    const changed = encoded.findIndex(({ message }, at) => message !== messages[at]);
    if (setup !== this.setup) encoded.length = 0;
    else if (changed >= 0) encoded.length = changed;
    this.setup = setup;

    body.length = encoded.at(-1)?.end ?? 0;
    if (body.length === 0) body.append(head);
    const headLength = Buffer.byteLength(head);
    for (const message of messages.slice(encoded.length)) {
      const param = paramOf(message, deferredTools);
      const comma = body.length > headLength ? ',' : '';
      if (param.content.length > 0) body.append(comma + JSON.stringify(param));
      encoded.push({ message, end: body.length });
    }
    body.append(END);
    return body.bytes;
  }
}

function paramOf(
  message: Message,
  deferredTools: readonly ToolDefinition[],
): Anthropic.MessageParam {
  const role = message.role === 'assistant' ? 'assistant' : 'user';
  return { role, content: contentOf(message, deferredTools) };
}

function contentOf(
  message: Message,
  deferredTools: readonly ToolDefinition[],
): Anthropic.ContentBlockParam[] {
  switch (message.role) {
    case 'user':
      return message.parts.flatMap(partOf);
    case 'assistant':
      return message.blocks.flatMap(blockOf);
    case 'results': {
      // A failed result may hold only text, so its images follow the results.
      const errorImages = message.results.flatMap(({ parts, isError }) =>
        isError ? parts.filter(({ type }) => type === 'image') : [],
      );
      return [
        ...message.results.map((result) => resultOf(result, deferredTools)),
        ...errorImages.flatMap(partOf),
      ];
    }
  }
}

function resultOf(
  { call, parts, isError }: ToolResult,
  deferredTools: readonly ToolDefinition[],
): Anthropic.ToolResultBlockParam {
  const result = { type: 'tool_result', tool_use_id: call } as const;
  if (isError) {
    const text = textOf(parts).trim() || '[The tool failed.]';
    return { ...result, content: partOf({ type: 'text', text }), is_error: true };
  }
  // The API puts each tool's definition in the place of its reference.
  const references = deferredTools
    .filter(({ foundBy }) => foundBy === call)
    .map(({ name }) => ({ type: 'tool_reference', tool_name: name }) as const);
  return { ...result, content: references.length > 0 ? references : parts.flatMap(partOf) };
}

function partOf(part: Part): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  // The API rejects blank text, and half of a surrogate pair.
  if (part.type === 'text')
    return part.text.trim() ? [{ type: 'text', text: part.text.toWellFormed() }] : [];
  const media_type = part.mediaType as Anthropic.Base64ImageSource['media_type'];
  return [{ type: 'image', source: { type: 'base64', media_type, data: part.data } }];
}

function blockOf(block: Block): Anthropic.ContentBlockParam[] {
  switch (block.type) {
    case 'text':
      return partOf(block);
    case 'call':
      return [{ type: 'tool_use', id: block.id, name: block.name, input: block.args }];
    case 'thinking': {
      const { signature, redacted } = block.seal ?? {};
      if (typeof redacted === 'string') return [{ type: 'redacted_thinking', data: redacted }];
      return typeof signature === 'string'
        ? [{ type: 'thinking', thinking: block.text, signature }]
        : [];
    }
  }
}
