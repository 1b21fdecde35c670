import { APIError } from 'openai';
import * as z from 'zod';
import { parseJson, type JsonObject } from '../../../base/json.ts';
import type { Usage } from '../../chat/events.ts';
import type { Fragment } from '../../chat/live.ts';
import { callOf, jsonOf, type Reply } from '../model.ts';
import { ReplyBuffer } from '../reply-buffer.ts';
import { joinArguments } from './arguments.ts';
import { DONE } from './events.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { withWords, WordedError } from '../../../base/errors/errors.ts';

const text = z.string().nullish();
const count = z.number().nullish();

const callDelta = z.object({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
  /** Holds Gemini's thought signature. */
  extra_content: z.unknown().optional(),
});

const detail = z.looseObject({ type: text, index: count, text, summary: text });

/** Mistral's reasoning models send their content as a list. */
const piece = z.object({ text, thinking: z.array(z.object({ text })).optional() });

const delta = z.object({
  content: z.union([z.string(), z.array(piece)]).nullish(),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  reasoning_details: z.array(detail).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});

const tokens = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  cost: count.catch(undefined),
  prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
});

const chunk = z.object({
  choices: z
    .array(z.object({ delta: delta.nullish(), message: delta.nullish(), finish_reason: text }))
    .nullish(),
  usage: tokens.nullish(),
});

interface PartialCall {
  index: number | null | undefined;
  id: string;
  name: string;
  pieces: string[];
  seal?: JsonObject;
}

export async function readReply(
  stream: AsyncIterable<unknown>,
  onFragment: (fragment: Fragment) => void,
): Promise<Reply> {
  const buffer = new ReplyBuffer(onFragment);
  const partialCalls: PartialCall[] = [];
  const details: z.infer<typeof detail>[] = [];
  let field: string | undefined;
  let reason: string | undefined;
  let usage: Usage | undefined;
  let done = false;

  // Read to the end: usage, and sometimes an error, come after the finish reason.
  for await (const raw of stream) {
    done ||= raw === DONE;
    if (done) continue;
    const { choices, usage: tokenCounts } = chunk.parse(raw);
    const { message, delta = message, finish_reason } = choices?.[0] ?? {};
    if (tokenCounts) usage = usageOf(tokenCounts);
    reason ||= finish_reason ?? undefined;
    if (!delta) continue;

    const { content, reasoning, reasoning_content } = delta;
    if (reasoning_content || reasoning)
      field = reasoning_content ? 'reasoning_content' : 'reasoning';
    // A thinking model wants its field back even when it has thought nothing.
    else if (reasoning_content === '') field ??= 'reasoning_content';
    buffer.append('thinking', reasoning_content || reasoning);
    for (const part of Array.isArray(content) ? content : [{ text: content }]) {
      part.thinking?.forEach(({ text }) => buffer.append('thinking', text));
      buffer.append('text', part.text);
    }
    buffer.append('text', delta.refusal);
    delta.reasoning_details?.forEach((next) => addDetail(details, next));
    delta.tool_calls?.forEach((next) => addCall(partialCalls, next));
  }

  const seal = details.length > 0 ? { details } : field ? { field } : undefined;
  const written = partialCalls.map((call) => ({ ...call, json: joinArguments(call.pieces) }));
  const calls = written.map(({ id, name, json, seal }) => ({
    ...callOf(id, name, json),
    ...(seal && { seal }),
  }));
  // With no finish reason, only the end marker and whole arguments show that nothing was cut.
  if (done && written.every(({ json }) => parseJson(json))) reason ||= 'stop';
  return {
    blocks: [...buffer.blocks(seal), ...calls],
    finish: finishOf(reason),
    // Mistral has this reason for a full window, besides `length` for the cap.
    ...(reason === 'model_length' && { atWindowEnd: true }),
    usage,
  };
}

/** Some endpoints give no index, and some give every call the index 0. */
function addCall(
  partialCalls: PartialCall[],
  { index, id, function: call, extra_content }: z.infer<typeof callDelta>,
): void {
  const indexed = typeof index === 'number';
  let partial = indexed
    ? partialCalls.findLast((partial) => partial.index === index)
    : partialCalls.at(-1);
  const another = call?.name && partial?.name && (id ? id !== partial.id : !indexed);
  if (!partial || another) partialCalls.push((partial = { index, id: '', name: '', pieces: [] }));
  partial.id ||= id ?? '';
  partial.name ||= call?.name ?? '';
  if (call?.arguments) partial.pieces.push(jsonOf(call.arguments));
  if (extra_content) partial.seal = { extra_content };
}

/** OpenRouter streams each detail in pieces, and wants it back whole. */
function addDetail(details: z.infer<typeof detail>[], next: z.infer<typeof detail>): void {
  const last = details.at(-1);
  if (!last || last.type !== next.type || last.index !== next.index || 'data' in next) {
    details.push(next);
    return;
  }
  for (const [key, value] of Object.entries(next)) {
    const grows = key === 'text' || key === 'summary';
    if (value) last[key] = grows ? `${last[key] ?? ''}${next[key] ?? ''}` : value;
  }
}

function finishOf(reason: string | undefined): Reply['finish'] {
  if (!reason) throw new WordedError(phrase('the connection closed before the reply was finished'));
  if (reason.endsWith('length')) return 'length';
  if (reason.startsWith('content_filter')) return 'refusal';
  if (/^(stop|eos|end_turn|tool_calls|function_call)/i.test(reason)) return 'complete';
  // The reason serves as the error's code, since some reasons stand for an overload.
  const error = new APIError(undefined, { code: reason }, undefined, undefined);
  throw withWords(error, phrase('the model stopped for the reason {reason}', { reason }));
}

function usageOf(tokenCounts: z.infer<typeof tokens>): Usage {
  const { prompt_tokens, completion_tokens, prompt_tokens_details: cache, cost } = tokenCounts;
  return {
    input: prompt_tokens ?? 0,
    output: completion_tokens ?? 0,
    cacheRead: cache?.cached_tokens ?? 0,
    cacheWrite: cache?.cache_write_tokens ?? 0,
    ...(typeof cost === 'number' && { cost }),
  };
}
