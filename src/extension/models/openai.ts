// Any endpoint that speaks OpenAI's Chat Completions, and LM Studio, which describes its models better.
import { OpenAI } from 'openai';
import { briefly, type Description, type Endpoint, type Provider } from './model.ts';
import { compatibleModels, lmStudioModels, type Get } from './openai-models.ts';
import { readReply } from './openai-reply.ts';
import { bodyOf } from './openai-request.ts';

export function openai(endpoint: Endpoint): Provider {
  return compatible(endpoint, compatibleModels);
}

export function lmstudio(endpoint: Endpoint): Provider {
  // Releases before 0.4 have only the compatible list.
  return compatible(endpoint, (get) => lmStudioModels(get).catch(() => compatibleModels(get)));
}

function compatible(
  { baseUrl, key, fetch }: Endpoint,
  models: (get: Get) => Promise<Description[]>,
): Provider {
  const { origin, hostname, pathname } = new URL(baseUrl);
  const baseURL = origin + (pathname.replace(/\/(chat\/completions)?$/, '') || '/v1');
  const headers = {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const client = new OpenAI({
    baseURL,
    // The SDK insists on a key, and adds headers from the environment that are meant for OpenAI.
    apiKey: 'replaced',
    fetch: (url, init) => fetch(url, { ...init, headers }),
    logLevel: 'off',
    timeout: 2 ** 31 - 1,
  });
  const list = (signal: AbortSignal): Promise<Description[]> =>
    models((path) => client.get(new URL(path, `${baseURL}/`).href, { signal, maxRetries: 0 }));

  return {
    list,
    async open(id, _, signal) {
      const listed = await list(briefly(signal)).catch(() => []);
      // llama.cpp answers to any name with the one model that it has.
      const described =
        listed.find((model) => model.id === id) ?? (listed.length === 1 ? listed[0] : undefined);
      return {
        ...described,
        async reply(request, onFragment, signal) {
          // Not the `stream()` helper, which throws on calls without an index and loses reasoning.
          const stream = await client.chat.completions.create(bodyOf(id, hostname, request), {
            signal,
          });
          return readReply(stream, onFragment);
        },
      };
    },
  };
}
