import { Anthropic } from '@anthropic-ai/sdk';
import { readReply } from './reply.ts';
import { BodyEncoder, toolsOf } from './request.ts';
import { unlessRefused, withProbeTimeout } from '../model.ts';
import type { Endpoint, Provider, Request, Traits } from '../model.ts';

const API_VERSION = '2023-06-01';
const MAX_OUTPUT = 32_000;
const THINKING_BUDGET = 4000;

type Info = Partial<Anthropic.ModelInfo> | undefined;

export function anthropic(endpoint: Endpoint): Provider {
  const headers = { 'anthropic-version': API_VERSION, ...endpoint.headers };
  const client = new Anthropic({
    baseURL: endpoint.baseUrl,
    // Given no key, the SDK would look for one in the environment and in profile files.
    apiKey: 'replaced',
    // The SDK's headers are replaced, because it adds some from the environment that are meant for
    // one particular endpoint.
    fetch: (url, init) => endpoint.fetch(url, { ...init, headers }),
    openTelemetry: false,
    // The SDK would log a reply that it cannot parse, including any secrets in it.
    logLevel: 'off',
    // Retries are made in retry.ts, which shows them to the user.
    maxRetries: 0,
  });
  return {
    async list(signal) {
      const { data } = await client.models.list({ limit: 1000 }, { signal });
      return data.map((info) => ({ id: info.id, ...traitsOf(info) }));
    },
    async open(id, _, signal) {
      // Gateways often have no Models API.
      const retrieve = (): Promise<Info> =>
        client.models.retrieve(id, {}, { signal: withProbeTimeout(signal) }).catch(unlessRefused);
      const info = await endpoint.remember(id, retrieve).catch(() => undefined);
      // An encoder is out of this list while its bytes may be on their way.
      const idleEncoders: BodyEncoder[] = [];
      return {
        ...traitsOf(info),
        // A gateway may not support deferred tools. Only Anthropic's own API lists capabilities, so
        // their presence rules out a gateway.
        defers: Boolean(info?.capabilities),
        async reply(request, onFragment, signal) {
          const encoder = idleEncoders.pop() ?? new BodyEncoder();
          const body = encoder.encode(paramsOf(id, info, request), request);
          const init = { method: 'POST', headers, body, signal };
          const response = await endpoint.fetch(`${endpoint.baseUrl}/v1/messages`, init);
          const reply = await readReply(response, onFragment);
          idleEncoders.push(encoder);
          return reply;
        },
      };
    },
  };
}

function traitsOf(info: Info): Partial<Traits> {
  const images = (info?.capabilities as Capabilities)?.image_input?.supported;
  return { window: info?.max_input_tokens ?? undefined, tools: true, images };
}

/** A temperature and a forced tool choice are left out, because current models reject them. */
function paramsOf(
  id: string,
  info: Info,
  { system, tools, sampling }: Request,
): Omit<Anthropic.MessageCreateParamsStreaming, 'messages'> {
  const maxOutput = Math.min(info?.max_tokens ?? MAX_OUTPUT, MAX_OUTPUT);
  return {
    model: id,
    stream: true,
    max_tokens: Math.min(sampling?.maxTokens ?? maxOutput, maxOutput),
    thinking: sampling ? leastThinking(info?.capabilities) : thinkingOf(id, info?.capabilities),
    output_config: sampling && leastEffort(info?.capabilities),
    cache_control: sampling ? undefined : { type: 'ephemeral' },
    stop_sequences: sampling?.stopSequences?.filter((sequence) => sequence.trim()),
    system: system.trim() ? system.toWellFormed() : undefined,
    ...(tools.length > 0 && {
      tools: toolsOf(tools),
      tool_choice: sampling?.toolChoice === 'none' ? { type: 'none' } : undefined,
    }),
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
  // A model that the API does not describe is assumed to support adaptive thinking, unless its name
  // says 4.5, which needs a thinking budget.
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

/** Asks for low effort from a model whose thinking cannot be turned off. */
function leastEffort(capabilities: Capabilities): Anthropic.OutputConfig | undefined {
  return !leastThinking(capabilities) && capabilities?.effort?.low.supported
    ? { effort: 'low' }
    : undefined;
}
