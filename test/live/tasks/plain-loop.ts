// The baseline: the same tools through the endpoint's own tool calling, and no system prompt.
import { OpenAI } from 'openai';
import { httpFetch } from '../../../src/base/http-fetch.ts';
import { isJsonObject, parseJson } from '../../../src/base/json.ts';
import { buildCatalog } from '../../../src/core/agent/toolbox.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { offeredTools } from '../../../src/core/tools/catalog.ts';
import { SEARCH_TOOLS } from '../../../src/core/tools/tool-search/search-tools.ts';
import type { Host } from '../../support/host.ts';

export interface Attempt {
  /** Undefined when the turn ended without one. */
  answer: string | undefined;
  succeeded: string[];
  transcript: unknown;
}

export async function plainLoop(
  host: Host,
  { baseUrl, model }: { baseUrl: string; model: string },
  question: string,
  signal: AbortSignal,
): Promise<Attempt> {
  const client = new OpenAI({ baseURL: baseUrl, apiKey: 'dummy', fetch: httpFetch, maxRetries: 0 });
  const tools = offeredTools(buildCatalog(host.agent, 'model'), [])
    .filter(({ name }) => name !== SEARCH_TOOLS)
    .map(({ name, description, schema }) => ({
      type: 'function' as const,
      function: { name, description, parameters: schema },
    }));
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: 'user', content: question }];
  const succeeded: string[] = [];

  async function resultOf({ name, arguments: json }: { name: string; arguments: string }) {
    const args = parseJson(json);
    if (!isJsonObject(args) || !tools.some((tool) => tool.function.name === name))
      return 'Error: no such tool, or its arguments are not JSON.';
    await host.run(name, args);
    const { outcome, parts } = host.events('result').at(-1)!;
    if (outcome === 'ok') succeeded.push(name);
    return textOf(parts);
  }

  for (let step = 0; step < host.settings.maxSteps; step++) {
    const reply = await client.chat.completions
      .create({ model, messages, tools }, { signal })
      .catch((error: unknown) => {
        // llama.cpp answers with an error when the model has written a call that it cannot parse.
        if (!signal.aborted && !/Failed to parse/.test(String(error))) throw error;
      });
    const [choice] = reply?.choices ?? [];
    if (!choice) break;
    messages.push(choice.message);
    const calls = choice.message.tool_calls?.filter((call) => call.type === 'function') ?? [];
    if (calls.length === 0)
      return { answer: choice.message.content ?? '', succeeded, transcript: messages };
    for (const call of calls)
      messages.push({
        role: 'tool',
        tool_call_id: call.id,
        content: await resultOf(call.function),
      });
  }
  return { answer: undefined, succeeded, transcript: messages };
}
