import { APIError } from 'openai';
import * as z from 'zod';
import type { Block, Usage } from '../../chat/events.ts';
import type { Fragment } from '../../chat/live.ts';
import { callOf, type Reply } from '../model.ts';
import { DONE } from './events.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const text = z.string().nullish();
const count = z.number().catch(0);
const pieces = z.array(z.object({ text, refusal: text })).nullish();

const item = z.object({
  type: z.string(),
  id: text,
  call_id: text,
  name: text,
  arguments: z.unknown().optional(),
  content: pieces,
  summary: pieces,
  phase: text,
  encrypted_content: text,
});

const response = z.object({
  status: text,
  output: z.array(item).nullish(),
  error: z.looseObject({}).nullish(),
  incomplete_details: z.object({ reason: text }).nullish(),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
    })
    .nullish(),
});

const event = z.looseObject({ type: z.string().catch(''), delta: text.catch(undefined) });

const FRAGMENTS: Record<string, Fragment['type'] | undefined> = {
  'response.output_text.delta': 'text',
  'response.refusal.delta': 'text',
  'response.reasoning_summary_text.delta': 'thinking',
  'response.reasoning_text.delta': 'thinking',
};

/** Deltas are only shown. The reply is built from whole items, once the response has ended. */
export async function readResponse(
  stream: AsyncIterable<unknown>,
  onFragment: (fragment: Fragment) => void,
): Promise<Reply> {
  const items: z.infer<typeof item>[] = [];
  let last: z.infer<typeof response> | undefined;
  for await (const raw of stream) {
    if (raw === DONE) continue;
    const { type, delta, ...rest } = event.parse(raw);
    const kind = FRAGMENTS[type];
    if (kind && delta) onFragment({ type: kind, text: delta });
    if (type === 'error') throw new APIError(undefined, rest, undefined, undefined);
    if (type === 'response.output_item.done') items.push(item.parse(rest.item));
    if (/^response\.(completed|incomplete|failed)$/.test(type))
      last = { ...response.parse(rest.response), status: type.slice('response.'.length) };
    if (rest.object === 'response') last = response.parse(rest);
  }
  if (!last) throw new WordedError(phrase('the connection closed before the reply was finished'));
  if (last.error) throw new APIError(undefined, last.error, undefined, undefined);
  const output = last.output?.length ? last.output : items;
  return { blocks: output.flatMap(blocksOf), finish: finishOf(last), usage: usageOf(last) };
}

function blocksOf(given: z.infer<typeof item>): Block[] {
  const { type, id, call_id, name, content, summary, phase, encrypted_content } = given;
  const said = [...(summary ?? []), ...(content ?? [])].map((piece) => piece.text ?? piece.refusal);
  const text = said.join(type === 'reasoning' ? '\n\n' : '');
  if (type === 'function_call') return [callOf(call_id ?? '', name ?? '', given.arguments)];
  if (type === 'reasoning') {
    const seal = encrypted_content ? { reasoning: { id, encrypted_content } } : undefined;
    return text || seal ? [{ type: 'thinking', text, seal }] : [];
  }
  if (type !== 'message' || !text) return [];
  // Newer models want each message's phase back, and only a thinking block has a seal to hold it.
  const marker: Block[] = phase ? [{ type: 'thinking', text: '', seal: { phase } }] : [];
  return [...marker, { type: 'text', text }];
}

function finishOf({
  status,
  incomplete_details: details,
}: z.infer<typeof response>): Reply['finish'] {
  if (status === 'completed') return 'complete';
  if (status === 'incomplete') return details?.reason === 'content_filter' ? 'refusal' : 'length';
  throw new WordedError(phrase('the response ended as {state}', { state: String(status) }));
}

function usageOf({ usage }: z.infer<typeof response>): Usage | undefined {
  if (!usage) return undefined;
  const { input_tokens: input, output_tokens: output, input_tokens_details: cache } = usage;
  return {
    input,
    output,
    cacheRead: cache?.cached_tokens ?? 0,
    cacheWrite: cache?.cache_write_tokens ?? 0,
  };
}
