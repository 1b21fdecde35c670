import { Anthropic, APIError } from '@anthropic-ai/sdk';
import type { Block, Usage } from '../chat/events.ts';
import type { Fragment } from '../chat/live.ts';
import { messagesOf, toolsOf } from './anthropic-request.ts';
import { requestFailure } from './failures.ts';
import { callOf, type Endpoint, type Model, type Reply } from './model.ts';

const MAX_OUTPUT = 32_000;
const THINKING_BUDGET = 4000;

export async function anthropicModel(
  id: string,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<Model> {
  const client = new Anthropic({
    baseURL: endpoint.baseUrl,
    // Given no key at all, the SDK would look for one in the environment and in profile files.
    apiKey: endpoint.key ?? 'none',
    defaultHeaders: endpoint.key ? {} : { authorization: null },
    fetch: endpoint.fetch,
    openTelemetry: false,
    streamIdleTimeout: null,
    timeout: 2 ** 31 - 1,
  });
  // Gateways often have no Models API, and the model is used all the same.
  const info: Partial<Anthropic.ModelInfo> | undefined = await client.models
    .retrieve(id, {}, { signal, timeout: 3000, maxRetries: 0 })
    .catch(() => undefined);
  const name = `anthropic/${id}`;
  const maxOutput = Math.min(info?.max_tokens ?? MAX_OUTPUT, MAX_OUTPUT);

  return {
    name,
    async reply({ system, tools, messages, sampling }, onFragment, signal) {
      try {
        const stream = await client.messages.create(
          {
            model: id,
            stream: true,
            max_tokens: Math.min(sampling?.maxTokens ?? maxOutput, maxOutput),
            thinking: sampling
              ? leastThinking(info?.capabilities)
              : thinkingOf(id, info?.capabilities),
            cache_control: sampling ? undefined : { type: 'ephemeral' },
            stop_sequences: sampling?.stopSequences?.filter((sequence) => sequence.trim()),
            system: system.trim() ? system.toWellFormed() : undefined,
            tools: tools.length > 0 ? toolsOf(tools) : undefined,
            messages: messagesOf(messages),
          },
          { signal },
        );
        return await readReply(stream, onFragment);
      } catch (error) {
        const said = error instanceof APIError ? error.apiMessage : null;
        throw requestFailure(error, name, endpoint.baseUrl, said ?? undefined);
      }
    },
  };
}

type Capabilities = Partial<Anthropic.ModelCapabilities> | null | undefined;

function accepts(
  capabilities: Capabilities,
  type: keyof Anthropic.ThinkingTypes,
): boolean | undefined {
  const types: Partial<Anthropic.ThinkingTypes> | undefined = capabilities?.thinking?.types;
  return types?.[type]?.supported;
}

function thinkingOf(
  id: string,
  capabilities: Capabilities,
): Anthropic.ThinkingConfigParam | undefined {
  // Undescribed models are taken to be current, unless they are named as 4.5, which needs a budget.
  if (accepts(capabilities, 'adaptive') ?? !id.includes('-4-5'))
    return { type: 'adaptive', display: 'summarized' };
  return accepts(capabilities, 'enabled') === false
    ? undefined
    : { type: 'enabled', budget_tokens: THINKING_BUDGET };
}

function leastThinking(capabilities: Capabilities): Anthropic.ThinkingConfigParam | undefined {
  const type = (['disabled', 'between_tools'] as const).find((type) => accepts(capabilities, type));
  return type && { type };
}

/** The SDK's own accumulator would turn arguments that were cut short into plausible ones. */
async function readReply(
  stream: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  onFragment: (fragment: Fragment) => void,
): Promise<Reply> {
  const drafts = new Map<number, Draft>();
  let tokens: Tokens = {};
  let stop: Anthropic.StopReason | null = null;
  let finished = false;

  for await (const event of stream) {
    if (event.type === 'message_start') tokens = event.message.usage;
    if (event.type === 'message_stop') finished = true;
    if (event.type === 'content_block_start') {
      drafts.set(event.index, { start: event.content_block, body: '', signature: '' });
    }
    if (event.type === 'content_block_delta') {
      const draft = drafts.get(event.index);
      if (draft) extend(draft, event.delta, onFragment);
    }
    if (event.type === 'message_delta') {
      stop = event.delta.stop_reason;
      const given = Object.entries(event.usage).filter(([, count]) => count !== null);
      tokens = { ...tokens, ...Object.fromEntries(given) };
    }
  }
  if (!finished) throw new Error('the connection closed before the reply was finished');
  return {
    blocks: [...drafts.values()].flatMap(blockOf),
    finish: finishOf(stop),
    usage: usageOf(tokens),
  };
}

interface Draft {
  start: Anthropic.RawContentBlockStartEvent['content_block'];
  body: string;
  signature: string;
}

function extend(
  draft: Draft,
  delta: Anthropic.RawContentBlockDelta,
  onFragment: (fragment: Fragment) => void,
): void {
  if (delta.type === 'signature_delta') draft.signature = delta.signature;
  if (delta.type === 'input_json_delta') draft.body += delta.partial_json;
  if (delta.type === 'text_delta') {
    draft.body += delta.text;
    onFragment({ type: 'text', text: delta.text });
  }
  if (delta.type === 'thinking_delta') {
    draft.body += delta.thinking;
    onFragment({ type: 'thinking', text: delta.thinking });
  }
}

function blockOf({ start, body, signature }: Draft): Block[] {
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
      return [callOf(start.id, start.name, body || JSON.stringify(start.input))];
    default:
      return [];
  }
}

function finishOf(stop: Anthropic.StopReason | null): Reply['finish'] {
  switch (stop) {
    case 'end_turn':
    case 'tool_use':
    case 'stop_sequence':
      return 'complete';
    case 'max_tokens':
    case 'pause_turn':
    case 'model_context_window_exceeded':
      return 'length';
    case 'refusal':
      return 'refusal';
    default:
      throw new Error(`the model stopped for the reason ${String(stop)}`);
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
