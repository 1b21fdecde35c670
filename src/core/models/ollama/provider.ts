// Ollama's native API. Its OpenAI-compatible one ignores the window and swallows errors.
import { Ollama, type ChatRequest, type Message as Sent } from 'ollama/browser';
import * as z from 'zod';
import { callsOf, textOf, type Part } from '../../chat/events.ts';
import { ASSUMED_WINDOW, isCloudModel, withProbeTimeout } from '../model.ts';
import type { Endpoint, Message, Provider, Request, Traits } from '../model.ts';
import { streamChat } from './stream.ts';
import { readReply } from './reply.ts';
import { functionOf } from '../compat/schema.ts';

/**
 * Memory use grows with the window, so a model gets its full window only when that is asked for.
 */
const DEFAULT_WINDOW = 32_768;

/**
 * These are llama.cpp's defaults. Ollama's own penalise the words that a call has to copy from the
 * question, and let through unlikely tokens, with which a model that is not trained for tools loses its way.
 */
const FOR_PROMPTED_CALLS = { repeat_penalty: 1, min_p: 0.05 };

const showResponse = z.object({
  capabilities: z.array(z.string()).optional(),
  model_info: z.record(z.string(), z.unknown()).catch({}),
  parameters: z.string().catch(''),
});

function hostOf(baseUrl: string): string {
  return baseUrl.replace(/\/(api|v1)$/, '');
}

/** The package has no signal per request, so each request gets a client of its own. */
function clientOf({ baseUrl, headers, fetch }: Endpoint, signal: AbortSignal): Ollama {
  return new Ollama({
    host: hostOf(baseUrl),
    fetch: (url, init) => fetch(url, { ...init, headers, signal }),
  });
}

export function ollama(endpoint: Endpoint): Provider {
  return {
    async list(signal) {
      const client = clientOf(endpoint, signal);
      const { models } = await client.list();
      const described = await Promise.all(
        models.map(async ({ name }) => {
          const { parameters, ...traits } = await describe(client, name);
          return { id: name, ...traits };
        }),
      );
      return described.filter(({ chats }) => chats !== false);
    },
    async open(id, chosen, signal) {
      const client = clientOf(endpoint, withProbeTimeout(signal));
      const [{ parameters = '', ...traits }, loaded] = await Promise.all([
        describe(client, id),
        isLoaded(client, id),
      ]);
      const window = chosen ?? traits.window ?? ASSUMED_WINDOW;
      const unset = Object.entries(FOR_PROMPTED_CALLS).filter(
        ([name]) => !new RegExp(`^${name}\\s`, 'm').test(parameters),
      );
      return {
        ...traits,
        window,
        loaded,
        async reply(request, onFragment, signal) {
          const isPrompted = request.abilities?.tools === false && !request.sampling;
          const options = { num_ctx: window, ...(isPrompted && Object.fromEntries(unset)) };
          const body = JSON.stringify(bodyOf(id, options, request));
          const init = { method: 'POST', headers: endpoint.headers, body, signal };
          const response = await endpoint.fetch(`${hostOf(endpoint.baseUrl)}/api/chat`, init);
          return readReply(streamChat(response), onFragment);
        },
      };
    },
  };
}

/** Downloads a model, and reports the bytes of all its layers together. */
export async function pull(
  endpoint: Endpoint,
  model: string,
  onProgress: (done: number, total: number) => void,
  signal: AbortSignal,
): Promise<void> {
  const layers = new Map<string, { completed?: number; total: number }>();
  for await (const line of await clientOf(endpoint, signal).pull({ model, stream: true })) {
    if (!line.total) continue;
    const all = [...layers.set(line.digest, line).values()];
    onProgress(
      all.reduce((sum, { completed = 0 }) => sum + completed, 0),
      all.reduce((sum, { total }) => sum + total, 0),
    );
  }
}

async function describe(
  client: Ollama,
  model: string,
): Promise<Partial<Traits> & { chats?: boolean; parameters?: string }> {
  const { data } = showResponse.safeParse(await client.show({ model }).catch(() => undefined));
  if (!data) return {};
  const { capabilities, model_info: info, parameters } = data;
  const trained = Number(info[`${String(info['general.architecture'])}.context_length`]);
  const set = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);
  const usual = !trained ? ASSUMED_WINDOW : isCloudModel(model) ? trained : DEFAULT_WINDOW;
  return {
    window: Math.min(trained || Infinity, set || usual),
    tools: capabilities?.includes('tools'),
    images: capabilities?.includes('vision'),
    chats: capabilities?.includes('completion'),
    parameters,
  };
}

function isLoaded(client: Ollama, id: string): Promise<boolean | undefined> {
  return client
    .ps()
    .then(({ models }) => models.some(({ name }) => name === id || name === `${id}:latest`))
    .catch(() => undefined);
}

function bodyOf(
  model: string,
  options: ChatRequest['options'],
  { system, tools, messages, sampling }: Request,
): ChatRequest & { stream: true; truncate: false; shift: false } {
  const offered = sampling?.toolChoice === 'none' ? [] : tools;
  return {
    model,
    stream: true,
    // Without these two options, a prompt that overflows loses its beginning, and with it the
    // user's task.
    truncate: false,
    shift: false,
    // With `think` unset, a model thinks if it can. gpt-oss always thinks, and accepts only a
    // level.
    think: sampling && (model.includes('gpt-oss') ? 'low' : false),
    options: {
      ...options,
      num_predict: sampling?.maxTokens,
      // Every text contains an empty sequence, which would end the reply at once.
      stop: sampling?.stopSequences?.filter(Boolean),
      temperature: sampling?.temperature,
    },
    tools: offered.map((tool) => functionOf(tool, { understands: /^$/ })),
    messages: [
      ...(system ? [{ role: 'system', content: system }] : []),
      ...messages.flatMap(toOllamaMessages),
    ],
  };
}

function toOllamaMessages(message: Message): (Sent & { tool_call_id?: string })[] {
  const contentOf = (parts: Part[]): Pick<Sent, 'content' | 'images'> => {
    const images = parts.flatMap((part) => (part.type === 'image' ? [part.data] : []));
    return { content: textOf(parts), ...(images.length > 0 && { images }) };
  };
  switch (message.role) {
    case 'user':
      return [{ role: 'user', ...contentOf(message.parts) }];
    case 'results':
      return message.results.map(({ call, name, parts }) => ({
        role: 'tool',
        tool_name: name,
        tool_call_id: call,
        ...contentOf(parts),
      }));
    case 'assistant': {
      const { blocks } = message;
      const calls = callsOf(blocks).map(({ id, name, args }) => ({
        id,
        function: { name, arguments: args },
      }));
      const thinking = blocks.find((block) => block.type === 'thinking')?.text;
      return [
        {
          role: 'assistant',
          content: textOf(blocks),
          thinking,
          ...(calls.length > 0 && { tool_calls: calls }),
        },
      ];
    }
  }
}
