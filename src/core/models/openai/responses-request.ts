// A request to OpenAI's Responses API, which its newer models need to reason and use tools at once.
import type { OpenAI } from 'openai';
import { isJsonObject } from '../../../base/json.ts';
import { textOf, type Block, type Part } from '../../chat/events.ts';
import { functionOf, PLAIN_DIALECT } from '../compat/schema.ts';
import type { Message, Request } from '../model.ts';

type Item = OpenAI.Responses.ResponseInputItem;
type Content = OpenAI.Responses.ResponseInputText | OpenAI.Responses.ResponseInputImage;

/** The API refuses a lower cap. */
const MIN_OUTPUT = 16;

export function responsesBodyOf(
  model: string,
  { system, tools, messages, sampling, abilities }: Request,
): OpenAI.Responses.ResponseCreateParamsStreaming {
  return {
    model,
    stream: true,
    // The chat's log is the only history, so the reasoning comes back encrypted to be sent again.
    store: false,
    ...(abilities?.reasoningOutput !== false && {
      include: ['reasoning.encrypted_content'],
      reasoning: sampling ? undefined : { summary: 'auto' },
    }),
    instructions: system.toWellFormed() || undefined,
    max_output_tokens: sampling && Math.max(sampling.maxTokens, MIN_OUTPUT),
    ...(tools.length > 0 && {
      // Strict mode is the default here, and would make every optional argument required.
      tools: tools.map((tool) => ({
        type: 'function',
        ...functionOf(tool, PLAIN_DIALECT).function,
        strict: false,
      })),
      tool_choice: sampling?.toolChoice,
    }),
    input: messages.flatMap(itemsOf),
  };
}

function itemsOf(message: Message): Item[] {
  switch (message.role) {
    case 'user':
      return [{ role: 'user', content: contentOf(message.parts) }];
    case 'assistant':
      return message.blocks.flatMap((block, at) => itemOf(block, message.blocks[at - 1]));
    case 'results':
      return message.results.map(({ call, parts }) => ({
        type: 'function_call_output',
        call_id: call,
        output: contentOf(parts),
      }));
  }
}

function contentOf(parts: Part[]): string | Content[] {
  if (parts.every(({ type }) => type === 'text')) return textOf(parts).toWellFormed();
  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text.toWellFormed() }
      : {
          type: 'input_image',
          detail: 'auto',
          image_url: `data:${part.mediaType};base64,${part.data}`,
        },
  );
}

function itemOf(block: Block, before: Block | undefined): Item[] {
  switch (block.type) {
    case 'text': {
      const phase = before?.type === 'thinking' ? before.seal?.phase : undefined;
      return [{ role: 'assistant', content: block.text.toWellFormed(), phase } as Item];
    }
    case 'call': {
      const { id, name, args } = block;
      return [{ type: 'function_call', call_id: id, name, arguments: JSON.stringify(args) }];
    }
    case 'thinking': {
      const reasoning = block.seal?.reasoning;
      return isJsonObject(reasoning)
        ? [{ ...reasoning, type: 'reasoning', summary: [] } as unknown as Item]
        : [];
    }
  }
}
