import type { CreateMessageRequestParams, CreateMessageResult } from '@modelcontextprotocol/client';
import { textOf, type Usage } from '../chat/events.ts';
import type { SamplingRequest } from '../chat/live.ts';
import { userSays, type Message, type Model } from '../models/model.ts';
import { partOf } from '../tools/mcp.ts';

const MAX_TOKENS = 4096;

/** What the user is shown, and, once allowed, all that the model is sent. */
export function samplingRequest(
  server: string,
  model: string,
  params: CreateMessageRequestParams,
): SamplingRequest {
  if (params.messages.length === 0) throw new Error('A sampling request needs a message.');
  return {
    server,
    model,
    maxTokens: Math.max(1, Math.min(params.maxTokens, MAX_TOKENS)),
    system: params.systemPrompt ?? '',
    messages: params.messages.map(({ role, content }) => ({
      role,
      parts: [content].flat().map((block) => {
        if (block.type === 'text' || block.type === 'image') return partOf(block);
        throw new Error(`Sampling with ${block.type} content is not supported.`);
      }),
    })),
  };
}

export async function runSampling(
  model: Model,
  request: SamplingRequest,
  stopSequences: string[] | undefined,
  signal: AbortSignal,
): Promise<{ result: CreateMessageResult; text: string; usage: Usage | undefined }> {
  const messages = request.messages.map(({ role, parts }): Message =>
    role === 'user' ? { role, parts } : { role, blocks: [{ type: 'text', text: textOf(parts) }] },
  );
  // Current models refuse to go on from their own words.
  if (messages.at(-1)?.role === 'assistant') messages.push(userSays('Continue.'));

  const sampling = { maxTokens: request.maxTokens, stopSequences };
  const { blocks, finish, usage } = await model.reply(
    { system: request.system, tools: [], messages, sampling },
    () => undefined,
    signal,
  );
  const text = textOf(blocks);
  const stopReason = { complete: 'endTurn', length: 'maxTokens', refusal: 'refusal' }[finish];
  const id = model.name.slice(model.name.indexOf('/') + 1);
  return {
    result: { role: 'assistant', content: { type: 'text', text }, model: id, stopReason },
    text,
    usage,
  };
}
