// The model's view of a chat, derived from the log. Between two `setup` events it only grows at
// the end, which prompt caches and thinking signatures both depend on.
import { isDeepStrictEqual } from 'node:util';
import type { Chat } from '../chat/chat.ts';
import { callsOf, textOf } from '../chat/events.ts';
import type { Block, ChatEvent, EventOf, Part } from '../chat/events.ts';
import type { Message, Request, ToolResult } from '../models/model.ts';

const MAX_RESULT_CHARACTERS = 100_000;

export type Setup = Omit<EventOf<'setup'>, 'type'>;

/** Logs the model, system prompt and tools when they differ from those of the last request. */
export function declareSetup(chat: Chat, setup: Setup): void {
  const event = { type: 'setup', ...setup } as const;
  const last = chat.events.findLast(({ type }) => type === 'setup');
  if (!isDeepStrictEqual(last, event)) chat.append(event);
}

export function requestOf(events: readonly ChatEvent[]): Request {
  const since = events.findLastIndex(({ type }) => type === 'setup');
  const setup = events[since];
  if (setup?.type !== 'setup') throw new Error('A request needs a setup event.');

  const results = new Map(
    events.flatMap((event) => (event.type === 'result' ? [[event.call, event] as const] : [])),
  );
  const messages: Message[] = [];
  for (const [index, event] of events.entries()) {
    if (event.type === 'user') messages.push(userSays(event.text));
    // Current models refuse a request that ends with their own words.
    if (event.type === 'resume' && messages.at(-1)?.role === 'assistant')
      messages.push(userSays('Continue.'));
    if (event.type === 'reply') messages.push(...exchangeOf(event, index > since, results));
  }
  return { system: setup.system, tools: setup.tools, messages };
}

export function userSays(text: string): Message {
  return { role: 'user', parts: [{ type: 'text', text }] };
}

function exchangeOf(
  reply: EventOf<'reply'>,
  sameSetup: boolean,
  results: ReadonlyMap<string, EventOf<'result'>>,
): Message[] {
  // Leaving a failed reply out is what makes Retry send the same request again.
  if (reply.finish === 'failed' || reply.finish === 'refusal') return [];
  const blocks = sameSetup && reply.finish === 'complete' ? reply.blocks : unsealed(reply.blocks);
  const calls = callsOf(blocks);
  if (calls.length === 0) return textOf(blocks).trim() ? [{ role: 'assistant', blocks }] : [];

  const answers = calls.map(({ id, name }): ToolResult => {
    const result = results.get(id);
    return {
      call: id,
      name,
      parts: bounded(result?.parts ?? []),
      isError: result?.outcome !== 'ok',
    };
  });
  return [
    { role: 'assistant', blocks },
    { role: 'results', results: answers },
  ];
}

/** A seal is bound to everything before it, so it is void once any of that has changed. */
function unsealed(blocks: readonly Block[]): Block[] {
  return blocks.flatMap((block): Block[] => {
    if (block.type === 'thinking') return [];
    return [block.type === 'call' ? { ...block, seal: undefined } : block];
  });
}

function bounded(parts: Part[]): Part[] {
  const text = textOf(parts);
  const images = parts.filter(({ type }) => type === 'image');
  if (text.trim() === '' && images.length === 0) return [{ type: 'text', text: '[No output.]' }];
  if (text.length <= MAX_RESULT_CHARACTERS) return parts;
  const note = `[Only the first ${MAX_RESULT_CHARACTERS} of ${text.length} characters.]`;
  return [{ type: 'text', text: `${text.slice(0, MAX_RESULT_CHARACTERS)}\n${note}` }, ...images];
}
