import type { Anthropic } from '@anthropic-ai/sdk';
import type { Block, Usage } from '../../chat/events.ts';
import type { Fragment } from '../../chat/live.ts';
import { callOf, type Reply } from '../model.ts';
import { readEvents } from './events.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const FINISHES = new Map<Anthropic.StopReason | null, Reply['finish']>([
  ['end_turn', 'complete'],
  ['tool_use', 'complete'],
  ['stop_sequence', 'complete'],
  ['max_tokens', 'length'],
  ['pause_turn', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['refusal', 'refusal'],
]);

/**
 * Builds a reply from the stream's events. The SDK's own accumulator is not used, because it turns
 * truncated arguments into plausible ones.
 */
export async function readReply(
  response: Response,
  onFragment: (fragment: Fragment) => void,
): Promise<Reply> {
  const partialBlocks = new Map<number, PartialBlock>();
  let tokens: Tokens = {};
  const end: { stop: Anthropic.StopReason | null; isFinished?: true } = { stop: null };

  await readEvents(response, (event) => {
    if (event.type === 'message_start') tokens = event.message.usage;
    if (event.type === 'message_stop') end.isFinished = true;
    if (event.type === 'content_block_start') {
      partialBlocks.set(event.index, { start: event.content_block, body: '', signature: '' });
    }
    if (event.type === 'content_block_delta') {
      const block = partialBlocks.get(event.index);
      if (block) applyDelta(block, event.delta, onFragment);
    }
    if (event.type === 'message_delta') {
      end.stop = event.delta.stop_reason;
      const counts = Object.entries(event.usage).filter(([, count]) => count !== null);
      tokens = { ...tokens, ...Object.fromEntries(counts) };
    }
  });
  const { stop, isFinished } = end;
  if (!isFinished)
    throw new WordedError(phrase('the connection closed before the reply was finished'));
  const finish = FINISHES.get(stop);
  if (!finish)
    throw new WordedError(
      phrase('the model stopped for the reason {reason}', { reason: String(stop) }),
    );
  return {
    blocks: [...partialBlocks.values()].flatMap(blockOf),
    finish,
    atWindowEnd: stop === 'model_context_window_exceeded',
    atStopSequence: stop === 'stop_sequence',
    usage: usageOf(tokens),
  };
}

interface PartialBlock {
  start: Anthropic.RawContentBlockStartEvent['content_block'];
  body: string;
  signature: string;
}

function applyDelta(
  block: PartialBlock,
  delta: Anthropic.RawContentBlockDelta,
  onFragment: (fragment: Fragment) => void,
): void {
  if (delta.type === 'signature_delta') block.signature = delta.signature;
  if (delta.type === 'input_json_delta') block.body += delta.partial_json;
  if (delta.type === 'text_delta') {
    block.body += delta.text;
    onFragment({ type: 'text', text: delta.text });
  }
  if (delta.type === 'thinking_delta') {
    block.body += delta.thinking;
    onFragment({ type: 'thinking', text: delta.thinking });
  }
}

function blockOf({ start, body, signature }: PartialBlock): Block[] {
  switch (start.type) {
    case 'text':
      return [{ type: 'text', text: start.text + body }];
    case 'thinking':
      return [
        {
          type: 'thinking',
          text: start.thinking + body,
          seal: { signature: signature || start.signature },
        },
      ];
    case 'redacted_thinking':
      return [{ type: 'thinking', text: '', seal: { redacted: start.data } }];
    case 'tool_use':
      return [callOf(start.id, start.name, body || start.input)];
    default:
      return [];
  }
}

type Tokens = Partial<Anthropic.Usage>;

function usageOf(tokens: Tokens): Usage {
  const cacheRead = tokens.cache_read_input_tokens ?? 0;
  const cacheWrite = tokens.cache_creation_input_tokens ?? 0;
  // `input_tokens` leaves out what was cached.
  const input = (tokens.input_tokens ?? 0) + cacheRead + cacheWrite;
  return { input, output: tokens.output_tokens ?? 0, cacheRead, cacheWrite };
}
