import type { Anthropic } from '@anthropic-ai/sdk';
import type { Block, Part } from '../chat/events.ts';
import type { Message, ToolDefinition } from './model.ts';
import { portableSchema, type Dialect } from './schema.ts';

const DIALECT: Dialect = { understands: /./, names: /^[\w.-]{1,64}$/ };

export function toolsOf(tools: readonly ToolDefinition[]): Anthropic.Tool[] {
  return tools.map(({ name, description, schema }) => ({
    name,
    description: description.toWellFormed(),
    input_schema: portableSchema(schema, DIALECT),
  }));
}

export function messagesOf(messages: readonly Message[]): Anthropic.MessageParam[] {
  return messages
    .map((message): { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] } => {
      switch (message.role) {
        case 'user':
          return { role: 'user', content: message.parts.flatMap(partOf) };
        case 'assistant':
          return { role: 'assistant', content: message.blocks.flatMap(blockOf) };
        case 'results':
          return {
            role: 'user',
            content: message.results.map(({ call, parts, isError }) => ({
              type: 'tool_result',
              tool_use_id: call,
              content: parts.flatMap(partOf),
              ...(isError && { is_error: true }),
            })),
          };
      }
    })
    .filter(({ content }) => content.length > 0);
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
